/** Origins survive the passes, so traps lead to their lines. */
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { optimizeWith } from '#src/optimize.js';
import { mapOfOffsets } from '../support/origins.js';
import {
  assertSameLines,
  blamedLine,
  lineFinder,
  offsetsIn,
  symbolicated,
  TRAP_PROGRAMS,
  tracesOf,
  trapProgram,
} from '../support/traps.js';
import { wat } from '../support/wat.js';

const mapped = (bytes, inputSourceMap) =>
  optimizeWith(bytes, { inputSourceMap, outputSourceMap: true, fallbacks: false, jobs: 1 });

for (const name of TRAP_PROGRAMS) {
  test(`the traps of ${name} lead to their lines, by the map and by symbolicate`, async (t) => {
    const { bytes, map } = trapProgram(name);
    const output = await mapped(bytes, map);
    const [before, after] = [tracesOf(bytes), tracesOf(output.bytes)];
    const frameCount = (traces) => traces.flatMap(offsetsIn).length;
    assert.ok(frameCount(after) < frameCount(before), 'some traps should be in inlined code');
    const framesBefore = before.map((trace) => symbolicated(map ?? bytes, trace));
    const framesAfter = after.map((trace) => symbolicated(output.sourceMap, trace));
    const byMap = after.map((trace) => offsetsIn(trace).map(lineFinder(output.sourceMap)));
    t.diagnostic(`map: ${assertSameLines(framesBefore.map(blamedLine), byMap.map(blamedLine))}`);
    t.diagnostic(`symbolicate: ${assertSameLines(framesBefore.map(blamedLine), framesAfter.map(blamedLine))}`);
    const places = (frames) => frames.flatMap((frame) => /[^/(]+:\d+:\d+/.exec(frame) ?? []).join();
    t.diagnostic(`whole traces: ${assertSameLines(framesBefore.map(places), framesAfter.map(places))}`);
  });
}

const work = `(call $note (i32.div_u (i32.const 1000) (local.get 0)))${'(call $note (local.get 0))'.repeat(30)}`;
for (const [kind, functions] of Object.entries({
  functions: `(func $a (param i32) ${work}) (func $b (param i32) ${work})
    (func (export "trap") (param i32 i32)
      (call $a (local.get 1)) (call $b (local.get 1)) (call $a (local.get 0)) (call $b (local.get 0)))`,
  tails: `(func (export "trap") (param i32 i32)
    (if (local.get 1) (then (call $note (i32.const 1)) ${work}) (else (drop (memory.grow (i32.const 0))) ${work})))`,
})) {
  test(`a trap in merged ${kind} says so`, async () => {
    const input = await wat(`(module (import "env" "note" (func $note (param i32))) (memory (export "memory") 1)
      (func (export "count") (result i32) (i32.const 1)) ${functions})`);
    const { bytes, sourceMap } = await mapped(input, mapOfOffsets(input));
    assert.match(symbolicated(sourceMap, tracesOf(bytes)[0])[0], /input:\d+:1\) \[merged with identical code/);
  });
}
