import assert from 'node:assert/strict';
import { test } from 'node:test';
import { optimizeWith } from '#src/optimize.js';
import { decodeBody } from '#src/wasm/decode-code.js';
import { decodeModule } from '#src/wasm/decode-module.js';
import { exportsOf, functionNames } from '../support/modules.js';
import { wat } from '../support/wat.js';

const optimize = async (fields: string) =>
  optimizeWith(await wat(`(module ${fields})`), { fallbacks: false, without: ['keep-smaller'] });

test('a table entry that comes from a global can still be called', async () => {
  const env = exportsOf(
    await wat('(module (func (result i32) i32.const 42) (global (export "g") funcref (ref.func 0)))'),
  );
  const { bytes } = await optimize(`
    (import "env" "g" (global funcref)) (table 1 funcref) (elem (i32.const 0) funcref (global.get 0))
    (func (export "f") (result i32) (call_indirect (result i32) (i32.const 0)))`);
  assert.equal(exportsOf(bytes, { env }).f(), 42);
});

test('segments after a declared one keep their places', async () => {
  const { bytes } = await optimize(`
    (table 1 funcref) (func $one (result i32) i32.const 1) (func $two (result i32) i32.const 2)
    (elem declare func $one) (elem $wanted func $one) (elem func $two)
    (func (export "f") (result i32)
      (table.init $wanted (i32.const 0) (i32.const 0) (i32.const 1))
      (call_indirect (result i32) (i32.const 0)))`);
  assert.equal(exportsOf(bytes).f(), 1);
});

for (const [what, fields] of [
  ['a declared segment of expressions', '(func) (elem declare funcref (ref.func 0))'],
  ['typed references without GC', '(type (func)) (func (export "f") (result (ref null 0)) ref.null 0)'],
  ['a tag in a recursion group', '(rec (type (func)) (type (func))) (tag (export "t") (type 0))'],
  [
    'a copy between a 32-bit and a 64-bit memory',
    '(memory i64 1) (memory 1) (func (export "f") (memory.copy 0 1 (i64.const 0) (i32.const 0) (i32.const 1)))',
  ],
]) {
  test(`with ${what}, nothing is given up`, async () => {
    const { report } = await optimize(fields);
    assert.deepEqual(report.fallbacks, []);
    assert.deepEqual(report.functions.unlifted, {});
  });
}

test('functions that share a name keep it', async () => {
  const named = (name: string, at: number) => `(func (@name "${name}") (export "e${at}") (result i32) i32.const ${at})`;
  const names = ['drop', 'drop', 'drop_1', 'ns::f(int)', 'ns::f(int)'];
  const { bytes } = await optimize(names.map(named).join(''));
  assert.deepEqual(functionNames(decodeModule(bytes)), names);
});

test('a malformed module name does not cost the module passes', async () => {
  for (const subsection of ['\\00\\02\\01\\ff', '\\00\\02\\09a', '\\00\\03\\01ab']) {
    const { bytes, report } = await optimize(`(func) (@custom "name" "${subsection}")`);
    assert.deepEqual(report.fallbacks, []);
    assert.equal(decodeModule(bytes).bodies.length, 0);
  }
});

test('only the first name section is kept', async () => {
  const { bytes } = await optimize('(@custom "name" "\\00\\02\\01a") (@custom "name" "\\00\\02\\01b")');
  assert.deepEqual(
    decodeModule(bytes).customSections.map((section) => String.fromCharCode(section.bytes.at(-1))),
    ['a'],
  );
});

test('a throw stays a throw where two imported tags may be the same one', async () => {
  const { bytes } = await optimize(`
    (import "env" "a" (tag $a)) (import "env" "b" (tag $b))
    (func (export "f") (result i32)
      (block $same (block $other (try_table (catch $a $same) (catch_all $other) (throw $b))) (return (i32.const 0)))
      (i32.const 1))`);
  assert.ok(decodeBody(decodeModule(bytes).bodies[0]).code.some(({ op }) => op.name === 'throw'));
});
