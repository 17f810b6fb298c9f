/** What other tools make of the maps and line tables. On Debian: llvm, libmozjs-102-dev, libjavascriptcoregtk-4.0-bin. */

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { test } from 'node:test';
import { layoutOf } from '#src/debug/layout.js';
import { optimizeWith } from '#src/optimize.js';
import { decodeModule } from '#src/wasm/decode-module.js';
import { folderWith } from '../support/scratch.js';
import {
  assertSameLines,
  blamedLine,
  FAR,
  offsetsIn,
  symbolicated,
  TRAP_PROGRAMS,
  tracesOf,
  trapProgram,
} from '../support/traps.js';

const saved = (content: Uint8Array | string) => join(folderWith({ file: content }), 'file');
const print = (program: string, ...args: string[]) => execFileSync(program, args, { encoding: 'utf8' });

/** For each trap, its frames by `llvm-symbolizer`. */
function llvmFrames(bytes: Uint8Array): string[][] {
  const path = saved(bytes);
  const { code } = layoutOf(decodeModule(bytes), bytes);
  return tracesOf(bytes).map((trace) => {
    const addresses = offsetsIn(trace).map((offset) => String(offset - code.offset));
    return print('llvm-symbolizer', `--obj=${path}`, ...addresses).split('\n');
  });
}

for (const name of TRAP_PROGRAMS) {
  test(`LLVM verifies the line tables of ${name}, and finds the lines of its traps`, async (t) => {
    const { bytes, map } = trapProgram(name);
    const output = await optimizeWith(bytes, { inputSourceMap: map, debugLines: true, fallbacks: false });
    assert.doesNotMatch(print('llvm-dwarfdump', '--verify', saved(output.bytes)), /warning|error:/);
    const before = map ? tracesOf(bytes).map((trace) => symbolicated(map, trace)) : llvmFrames(bytes);
    t.diagnostic(assertSameLines(before.map(blamedLine), llvmFrames(output.bytes).map(blamedLine)));
  });
}

for (const [shell, expected] of [
  [process.env.SPIDERMONKEY ?? 'js102', /^depth@\/project\/traps\.c:56:\d+$/],
  [process.env.JAVASCRIPTCORE ?? 'jsc', /^depth@/],
]) {
  test(`a trace that ${shell} gives of a stripped module is symbolicated`, async () => {
    const options = { outputSourceMap: true, strip: true, fallbacks: false };
    const { bytes, sourceMap } = await optimizeWith(trapProgram('c-O2').bytes, options);
    const script = `const module = new WebAssembly.Module(Uint8Array.from([${bytes}]));
      try { new WebAssembly.Instance(module, { env: { note() {} } }).exports.trap(28, 0, ${FAR}); }
      catch (error) { print(error.stack); }`;
    assert.match(symbolicated(sourceMap, print(shell, saved(script)))[0], expected);
  });
}
