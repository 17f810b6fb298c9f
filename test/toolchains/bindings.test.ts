/** What must come through both the real wasm-opt and our stages. */
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { runWasmOptFirst } from '#src/cli/wasm-opt/run-first.js';
import { customSectionsOf } from '#src/debug/layout.js';
import { decodeModule } from '#src/wasm/decode-module.js';
import { NameKind, readNames } from '#src/wasm/names.js';
import { O } from '#src/wasm/ops.js';
import { Reader } from '#src/wasm/reader.js';
import { wasmfold } from '../support/cli.js';
import { fault } from '../support/fixtures.js';
import { exportsOf } from '../support/modules.js';
import { folderWith } from '../support/scratch.js';
import { run, STAND_IN } from '../support/wasm-opt.js';
import { wat } from '../support/wat.js';

/** As `run`, for an output that need not be readable. */
async function standIn(input, line) {
  const folder = folderWith({ 'in.wasm': input });
  const args = ['in.wasm', '-o', 'out.wasm', ...line.split(' ')];
  const { status, stderr } = await wasmfold(folder, args, { launcher: STAND_IN });
  assert.equal(status, 0, stderr);
  const bytes = readFileSync(join(folder, 'out.wasm'));
  return { bytes, stderr, sections: customSectionsOf(bytes) };
}

describe('under the stand-in', { concurrency: 2 }, () => {
  test('a function that wasm-opt may not inline stays a function', async () => {
    const input = await fault('inline_limits');
    const bodies = async (line) => (await run(input, line, { launcher: STAND_IN })).module.bodies.length;
    const lines = ['-O3', '-O3 --skip-pass=inlining-optimizing', '-O3 -aimfs 0 -ocimfs 0 -fimfs 0', '-O3 -imcbs 1'];
    assert.deepEqual(await Promise.all(lines.map(bodies)), [1, 2, 2, 2]);
  });

  test("Kotlin's flags change no rounding, under either name", async () => {
    for (const launcher of [STAND_IN, undefined]) {
      const { bytes } = await run(await fault('fast_math_division'), '--closed-world -ffm -O3', { launcher });
      assert.deepEqual([exportsOf(bytes).tenth(3), exportsOf(bytes).rows(49)], [0.3, 1]);
    }
  });

  test('a section that a pass makes is kept', async () => {
    const line = '--enable-gc --enable-reference-types --enable-strings --string-lifting --string-lowering -Oz';
    const { sections } = await standIn(await fault('string_consts_section'), line);
    const strings = JSON.parse(Buffer.from(sections.get('string.consts')).toString());
    assert.deepEqual(strings, ['good morning', 'good night']);
  });

  test("the input's sections are kept when a pass brings in an unknown proposal", async () => {
    const input = await wat(`(module (import "'" "a" (global (ref extern))) (@custom "mine" "x")
      (func (export "f") (result externref) (global.get 0)))`);
    const { sections, stderr } = await standIn(input, '--enable-strings --string-lifting -Oz');
    assert.deepEqual([...sections.keys()], ['mine']);
    assert.match(stderr, /stringref/);
  });

  test('wasm-opt optimizes a proposal that only it knows, and names and DWARF go in any case', async () => {
    const input = await wat(`(module (memory 1 (pagesize 1)) (func $dead (call $dead) (call $dead))
      (func $private (export "f") (result i32) (memory.size)) (@custom ".debug_str" "private.c"))`);
    const lines = ['-Oz', '--enable-custom-page-sizes -Oz', '--enable-custom-page-sizes -Oz --vacuum --strip-debug'];
    const [alone, ...optimized] = await Promise.all(lines.map((line) => standIn(input, line)));
    assert.match(alone.stderr, /warning: wasm-opt failed/);
    for (const { sections } of [alone, ...optimized]) assert.deepEqual([...sections.keys()], []);
    for (const { bytes } of optimized) assert.ok(bytes.length < alone.bytes.length);
  });

  test('--emit-module-names keeps that name alone', async () => {
    const input = await wat('(module $app (func $private (export "f")))');
    const { direct, others } = readNames((await run(input, '-Oz --emit-module-names', { launcher: STAND_IN })).module);
    assert.deepEqual([direct.size, new Reader(others.get(NameKind.module)).name()], [0, 'app']);
  });
});

test('our stages get the annotations as wasm-opt moved them, and none that it left stale', async () => {
  const input = await wat(`(module (import "e" "f" (func $f)) (func $dead)
    (@custom "metadata.code.other" (before code) "\\01\\02\\01\\01\\00")
    (func (export "f") (param i32) nop nop (local.get 0) (@metadata.code.branch_hint "\\00") if (call $f) end))`);
  const warnings = [];
  const args = ['--remove-unused-module-elements', '--vacuum'];
  const first = { args, options: {}, stdout: process.stdout, warn: (text) => warnings.push(text) };
  const { bytes } = await runWasmOptFirst({ bytes: input }, first);
  const sections = customSectionsOf(bytes);
  assert.deepEqual([...sections.keys()].sort(), ['metadata.code.branch_hint', 'name']);
  const [, func, , offset] = sections.get('metadata.code.branch_hint');
  assert.deepEqual([func, decodeModule(bytes).bodies[0][offset]], [1, O.if.code]);
  assert.match(warnings.join(), /removed the annotations in metadata\.code\.other/);
});
