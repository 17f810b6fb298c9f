/** What the user gets when Binaryen throws, cannot load, or has something to print. */
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { loadBinaryen } from '#lowering/binaryen/load.js';
import { optimizeWith } from '#src/optimize.js';
import { preloading, wasmfold } from '../support/cli.js';
import { exportsOf } from '../support/modules.js';
import { folderWith } from '../support/scratch.js';
import { times, wat } from '../support/wat.js';

const sum = (name, type) => `(func (export "${name}") (param ${type}) (result ${type})
  (${type}.add (${type}.add (local.get 0) (${type}.const 1)) (${type}.const 2)))`;
const input = await wat(`(module ${sum('a', 'i32')} ${sum('b', 'i64')} ${sum('c', 'f32')})`);

describe('Binaryen', { concurrency: 2 }, () => {
  test('throws for one function, and only that one keeps its earlier code', async (t) => {
    const binaryen = await loadBinaryen();
    const { Module } = binaryen;
    t.mock.method(binaryen, 'Module', function refusing() {
      const module = new Module();
      module.i64.add = () => assert.fail('planted');
      return module;
    });
    const { bytes, report } = await optimizeWith(input, { jobs: 1 });
    assert.deepEqual([report.functions.lifted, report.functions.unlifted], [2, { 'a fault': 1 }]);
    assert.match(report.warnings.join(), /after a fault.*planted/);
    assert.deepEqual([exportsOf(bytes).a(1), exportsOf(bytes).b(1n)], [4, 4n]);
  });

  test('cannot load, which a quiet run warns of', async () => {
    const launcher = preloading(`WebAssembly.instantiate = async () => { throw new RangeError('Out of memory'); };`);
    const folder = folderWith({ 'in.wasm': input });
    const { status, stderr } = await wasmfold(folder, ['in.wasm', '-o', 'out.wasm', '-q'], { launcher });
    assert.equal(status, 0);
    assert.match(stderr, /^wasmfold: in\.wasm: warning: gave up work .*Out of memory/m);
    assert.equal(exportsOf(readFileSync(join(folder, 'out.wasm'))).a(1), 4);
  });

  test('prints nothing about a function with very many parameters', async () => {
    const wide = await wat(`(module (func (export "f") (param ${times(1001, () => 'i32')}) (result i32)
      (i32.add (local.get 1000) (i32.const 0))))`);
    const { stdout, stderr } = await wasmfold(folderWith({ 'in.wasm': wide }), ['in.wasm', '-o', 'out.wasm', '--json']);
    const { warnings, functions } = JSON.parse(stdout);
    assert.deepEqual([functions.lifted, stderr], [1, `wasmfold: in.wasm: warning: ${warnings[0]}\n`]);
    assert.match(warnings[0], /over 1000 parameters/);
  });
});
