/** The flags that go to the real wasm-opt, and what they mean for our own stages. */

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { decodeBody } from '#src/wasm/decode-code.js';
import { featuresOf } from '#src/wasm/features.js';
import { NameKind, readNames } from '#src/wasm/names.js';
import { wasmfold } from '../support/cli.js';
import { fault, fixtureBytes } from '../support/fixtures.js';
import { exportsOf, functionNames, sectionNames } from '../support/modules.js';
import { folderWith } from '../support/scratch.js';
import { plain, REAL, run, STAND_IN } from '../support/wasm-opt.js';
import { wat } from '../support/wat.js';

describe('flags that we do not own', () => {
  test('--no-inline keeps both bodies, also when their names are to go', async () => {
    const input = await fault('no_inline');
    const line = '--no-inline=cold_a --no-inline=*_b -Oz';
    assert.deepEqual(functionNames((await run(input, line)).module), ['cold_a', 'cold_b', 'log', 'main']);
    const { module } = await run(input, line, { launcher: STAND_IN });
    assert.deepEqual([module.bodies.length, sectionNames(module)], [3, []]);
  });

  test('lowered features stay out, and the data count section goes with bulk memory', async () => {
    const input = await wat(`(module (memory (export "m") 1) (data (i32.const 0) "abc")
      (func (export "ext") (param i32) (result i32) (i32.extend8_s (local.get 0)))
      (func (export "int") (param f32) (result i32) (i32.trunc_sat_f32_s (local.get 0)))
      (func (export "fill") (param i32) (memory.fill (i32.const 0) (i32.const 1) (local.get 0))))`);
    const lowerings = '--signext-lowering --llvm-nontrapping-fptoint-lowering --llvm-memory-copy-fill-lowering';
    const { module, bytes } = await run(input, `--enable-bulk-memory -Os ${lowerings}`);
    assert.deepEqual([...featuresOf(module)], []);
    assert.equal(exportsOf(bytes).ext(200), -56);
  });

  test('a feature that a pass brings in is optimized like any other', async () => {
    const { module, stdout } = await run(await fault('translate_to_exnref'), '--translate-to-exnref -Oz --json');
    assert.deepEqual(JSON.parse(stdout).fallbacks, []);
    assert.ok(module.bodies.some((body) => decodeBody(body).code.some(({ op }) => op.name === 'try_table')));
    const second = await run(plain, '--asyncify --pass-arg=asyncify-in-secondary-memory -Oz --json');
    const { fallbacks, functions } = JSON.parse(second.stdout);
    const faults = fallbacks.filter(({ reason }) => !reason.includes('larger than the input'));
    assert.deepEqual([faults, functions.lifted, second.module.memories.length], [[], functions.total, 2]);
  });

  test("wasm-opt's refusal names its cause", async () => {
    const folder = folderWith({ 'in.wasm': await fault('asyncify_externref') });
    const { status, stderr } = await wasmfold(folder, ['in.wasm', '--asyncify', '-Oz', '-o', 'out.wasm']);
    assert.equal(status, 2);
    assert.match(stderr, /^wasmfold: in\.wasm: wasm-opt failed: .*Asyncify.*references.*\n$/);
  });

  test('a list is read from its file, and warnings are in the report', async () => {
    const line = '--asyncify --pass-arg=asyncify-onlylist@@list.txt --json';
    const { bytes, stdout } = await run(plain, line, { files: { 'list.txt': 'f\nmissing\n' } });
    assert.ok(exportsOf(bytes, { e: { pause() {} } }).asyncify_start_unwind);
    assert.match(JSON.parse(stdout).warnings.join(), /^wasm-opt: .*missing/);
  });

  test('a lowered instruction that belongs to no feature stays out too', async () => {
    const input = await wat(
      '(module (func (export "f") (param i32) (result i32) (i32.rotl (local.get 0) (i32.const 5))))',
    );
    const { bytes, module, stderr } = await run(input, '--remove-non-js-ops -Oz');
    assert.ok(!module.bodies.some((body) => decodeBody(body).code.some(({ op }) => op.name.includes('rot'))));
    assert.equal(exportsOf(bytes).f(0x10000001), 34);
    assert.match(stderr, /left out the folds, which could undo --remove-non-js-ops/);
  });

  test('data is cut into no more segments than --limit-segments says', async () => {
    const data = `\\01${'\\00'.repeat(31)}`.repeat(200);
    const input = await wat(`(module (memory (export "m") 1) (data (i32.const 0) "${data}"))`);
    const { module, bytes } = await run(input, '--limit-segments=10 --goal raw');
    assert.equal(module.data.length, 10);
    assert.deepEqual(exportsOf(bytes).m.buffer, exportsOf(input).m.buffer);
  });

  test("a component's modules each go through wasm-opt, in a file that is its own output", async () => {
    const input = fixtureBytes('faults/component_sections.wasm');
    const folder = folderWith({ 'my part.wasm': input });
    const { status, stderr } = await wasmfold(folder, [
      'my part.wasm',
      '-o=my part.wasm',
      '--log-execution',
      '-ol',
      '1',
    ]);
    assert.equal(status, 0, stderr);
    const output = readFileSync(join(folder, 'my part.wasm'));
    assert.deepEqual(output.subarray(0, 8), input.subarray(0, 8));
    assert.deepEqual([input.includes('log_execution'), output.includes('log_execution')], [false, true]);
  });
});

describe("under wasm-opt's name", () => {
  test('a line that asks for no optimization does just what wasm-opt does', async () => {
    const [ours, theirs] = await Promise.all(
      [STAND_IN, REAL].map((launcher) => run(plain, '--strip-debug --print', { launcher })),
    );
    assert.deepEqual([ours.bytes, ours.stdout], [theirs.bytes, theirs.stdout]);
    assert.match(ours.stdout, /\$dead/);
  });

  test('a printed map of functions describes the final bytes', async () => {
    const { stdout, module } = await run(plain, '-Oz -g --print-function-map', { launcher: STAND_IN });
    assert.equal(
      stdout,
      [...readNames(module).direct.get(NameKind.func)].map(([at, name]) => `${at}:${name}\n`).join(''),
    );
  });

  test("a line that is wasm-opt's alone fails with its message and its status", async () => {
    const { status, stderr } = await wasmfold(folderWith({}), ['missing.wasm', '--print'], { launcher: STAND_IN });
    assert.equal(status, 1);
    assert.match(stderr, /Failed opening.*missing\.wasm/);
  });

  test('-g keeps the line tables of DWARF and says so, and without it DWARF goes in silence', async () => {
    const input = fixtureBytes('traps/c-O2.wasm');
    const kept = await run(input, '-O2 -g -q --effort fast --vacuum', { launcher: STAND_IN });
    assert.ok(sectionNames(kept.module).includes('.debug_line'));
    assert.match(kept.stderr, /kept the line tables of its DWARF, but not its variables/);
    const { module, stderr } = await run(input, '-O2 -q --effort fast', { launcher: STAND_IN });
    assert.deepEqual([sectionNames(module).filter((name) => name.includes('debug')), stderr], [[], '']);
  });

  test('the link to a source map stays when only the files are named', async () => {
    const input = await wat('(module (func (export "f") nop) (@custom "sourceMappingURL" "\\05a.map"))');
    const files = { 'a.map': '{"version":3,"sources":[],"names":[],"mappings":""}' };
    const { bytes } = await run(input, '-O2 --input-source-map=a.map --output-source-map=a.map', {
      launcher: STAND_IN,
      files,
    });
    assert.ok(Buffer.from(bytes).includes('sourceMappingURL\x05a.map'));
  });
});
