import assert from 'node:assert/strict';
import { test } from 'node:test';
import { orderTypes } from '#src/pack/order-types.js';
import { interfaceChange, interfaceOf } from '#src/verify/interface.js';
import { decodeBody } from '#src/wasm/decode-code.js';
import { decodeModule } from '#src/wasm/decode-module.js';
import { encodeModule } from '#src/wasm/encode-module.js';
import { NameKind, readNames } from '#src/wasm/names.js';
import { refType } from '#src/wasm/types.js';
import { validateModule } from '#src/wasm/validate/validate-module.js';
import { packed, programFrom } from '../support/packing.js';
import { times, wat } from '../support/wat.js';

const moduleOf = async (fields: string) => decodeModule(await wat(`(module ${fields})`));
const typeNames = (module) => [...readNames(module).direct.get(NameKind.type).values()];

/** Packs, and checks that the result is valid and has the same interface. */
async function packedAndChecked(module, goal = 'raw', rawLimit = undefined) {
  const result = decodeModule(
    encodeModule(await packed(programFrom(encodeModule(module)), { goal, without: ['keep-smaller'] }, rawLimit)),
  );
  validateModule(result);
  const known = new Map();
  assert.equal(interfaceChange(interfaceOf(module, known), interfaceOf(result, known)), undefined);
  return result;
}

test('a type is kept and followed from every place that can name one', async () => {
  const user = (text) => `(func (type $void) ${text} unreachable)`;
  const [struct, array, func] = ['(struct)', '(array (mut i8))', '(func (param i64))'];
  for (const [definition, use] of [
    [func, '(import "" "" (func (type $t)))'],
    [func, '(tag (type $t))'],
    [struct, '(import "" "" (global (ref $t)))'],
    [struct, '(global anyref (struct.new $t))'],
    [struct, '(table 1 (ref null $t))'],
    [struct, '(table 1 anyref (struct.new $t))'],
    [struct, '(elem (ref null $t))'],
    [struct, '(elem anyref (item (ref.null $t)))'],
    [struct, user('(local i32 (ref null $t) (ref null $t))')],
    [struct, user('block (result (ref $t)) unreachable end')],
    [struct, user('try_table (result (ref $t)) unreachable end')],
    [struct, user('unreachable select (result (ref $t))')],
    [struct, user('unreachable ref.test (ref $t)')],
    [struct, user('block (result anyref) unreachable br_on_cast 0 anyref (ref $t) end')],
    [struct, user('block (result anyref) unreachable br_on_cast_fail 0 (ref null $t) (ref none) end')],
    [func, user('unreachable loop (type $t) drop end')],
    [func, `(table 1 funcref) ${user('unreachable call_indirect (type $t)')}`],
    [func, user('unreachable call_ref $t')],
    [array, `(type $to (sub (array (mut i8)))) ${user('unreachable array.copy $to $t')}`],
    ['(sub (struct))', '(type $sub (sub $t (struct))) (global (ref null $sub) (ref.null none))'],
    [struct, '(type $holder (array (ref $t))) (global (ref null $holder) (ref.null none))'],
    [struct, '(func (result (ref $t)) unreachable)'],
  ]) {
    const types = `(type $unused (func (param f32))) (type $t ${definition}) (type $void (func))`;
    const result = await packedAndChecked(await moduleOf(`${types} ${use}`));
    const names = typeNames(result);
    assert.ok(names.includes('t') && !names.includes('unused'), use);
    const unnamed = await packedAndChecked(await moduleOf(`(type $t ${definition}) (type $void (func)) ${use}`));
    assert.deepEqual([result.types, result.bodies], [unnamed.types, unnamed.bodies], use);
  }
});

test('a recursion group stays whole, and only groups of the same shape are merged', async () => {
  const pair = (a, b) => `(type $${a} (struct (field $next (ref null $${b})))) (type $${b} (array i8))`;
  const module = await moduleOf(`
    (rec (type $deadA (struct (field (ref $deadB)))) (type $deadB (struct (field (ref $deadA)))))
    (rec ${pair('a', 'b')}) (rec ${pair('sameA', 'sameB')}) (type $alone (array i8))
    (rec (type $x (struct)) (type $idle (func)))
    ${['a', 'sameA', 'sameB', 'alone', 'x'].map((name) => `(global (export "${name}") (ref null $${name}) (ref.null none))`).join(' ')}`);
  const result = await packedAndChecked(module);
  assert.deepEqual(typeNames(result).sort(), ['a', 'alone', 'b', 'idle', 'x']);
  assert.equal(result.globals[0].type, result.globals[1].type);
  const fields = readNames(result).indirect.get(NameKind.field);
  assert.deepEqual([...fields], [[typeNames(result).indexOf('a'), new Map([[0, 'next']])]]);
});

const classes = (count: number) =>
  times(count, (at) => `(type $c${at} (struct ${'(field i32)'.repeat((at * 37) % count)}))`);
const allUsed = (count: number) => times(count, (at) => `(global anyref (struct.new_default $c${at}))`);

test('signed uses get the first 64 indices, and unsigned ones the first 128', async () => {
  const allocations = times(64, (at) => times(9, () => `struct.new_default $c${130 + at} drop`));
  const nulls = times(63, (at) => times(8, () => `ref.null $c${200 + at} drop`));
  const module = await moduleOf(`${classes(300)} ${allUsed(300)} (func ${allocations} ${nulls})`);
  const { code } = decodeBody((await packedAndChecked(module)).bodies[0]);
  const highest = (name) => Math.max(...code.filter(({ op }) => op.name === name).map(({ index }) => index));
  assert.ok(highest('ref.null') < 64 && highest('struct.new_default') < 128);
});

test('for brotli, classes are sorted by their definitions only if there is room for longer indices', async () => {
  const module = await moduleOf(`${classes(300)} ${allUsed(300)} (func ${times(500, () => 'ref.null $c8 drop')})`);
  const roomy = await packedAndChecked(module, 'brotli', 1_000_000);
  assert.ok(roomy.types.slice(0, 300).every(({ fields }, at) => fields.length === at));
  const tight = await packedAndChecked(module, 'brotli');
  assert.equal(typeNames(tight)[0], 'c8');
  assert.ok(encodeModule(tight).length <= encodeModule(module).length);
});

test('a long chain of types is ordered without recursion', async () => {
  const module = await moduleOf('(type (array i8)) (global (ref null 0) (ref.null none))');
  const count = 100_000;
  for (let at = 1; at < count; at++) {
    module.types.push({
      ...module.types[0],
      groupStart: at,
      fields: [{ type: refType(at - 1, true), mutable: false }],
    });
  }
  module.globals[0].type = refType(count - 1, true);
  assert.ok(orderTypes(module, [], 'gzip', 0).moves.every((to, from) => to === from));
});
