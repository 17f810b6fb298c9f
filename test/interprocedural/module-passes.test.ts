/** Each pass across functions: a module on which it works, and near misses on which it must not. */

import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { optimizeWith } from '#src/optimize.js';
import { decodeBody } from '#src/wasm/decode-code.js';
import { decodeModule } from '#src/wasm/decode-module.js';
import { firstBodyIndex, functionType } from '#src/wasm/module.js';
import { NameKind, readNames } from '#src/wasm/names.js';
import { FUNCREF } from '#src/wasm/types.js';
import { assertSameCalls } from '../support/behaviour.js';
import { times, wat } from '../support/wat.js';

const LOG = '(import "host" "log" (func $log (param i32)))';
/** Too long to copy to two callers. */
const work = (operand, seed = 0) => times(6, (at) => `(call $log (i32.xor ${operand} (i32.const ${seed + at + 9})))`);
const entry = (code) => `(func $f (export "f") (param $n i32) ${code})`;
const N = '(local.get $n)';

/** Optimizes, checks that `f` does the same, and gives ways to look at the result. */
async function optimized(fields, options = {}) {
  const input = await wat(`(module ${LOG} ${fields})`);
  const { bytes } = await optimizeWith(input, { fallbacks: false, goal: 'raw', without: ['keep-smaller'], ...options });
  await assertSameCalls(input, bytes);
  const module = decodeModule(bytes);
  const indices = new Map([...readNames(module).direct.get(NameKind.func)].map(([index, name]) => [name, index]));
  const codeOf = (name) => decodeBody(module.bodies[indices.get(name) - firstBodyIndex(module)]).code;
  const code = module.bodies.flatMap((body) => decodeBody(body).code);
  return {
    module,
    codeOf,
    has: (name) => indices.has(name),
    typeOf: (name) => functionType(module, indices.get(name)),
    count: (name) => code.filter(({ op }) => op.name === name).length,
  };
}

describe('unreachable items', () => {
  test('functions, globals, tags, types and segments go', async () => {
    const { module, has } = await optimized(`(type (func (param f64 f64))) (tag $t (param i64)) (memory 1) (data "abc")
      (global $g (mut i32) (i32.const 1)) (func $dead (drop (global.get $g)) (data.drop 0) (throw $t (i64.const 1)))
      ${entry(`(call $log ${N})`)}`);
    assert.ok(!has('dead'));
    assert.deepEqual([module.globals, module.tags, module.data, module.types.length], [[], [], [], 1]);
  });

  test('a segment that traps at the start stays', async () => {
    const { module } = await optimized(`(memory 1) (data (i32.const 65535) "ab") ${entry('')}`);
    assert.equal(module.data.length, 1);
  });

  test('a function in a private table loses its code only if no call fits its type', async () => {
    const fields = (table) => `(table ${table} 3 funcref) (elem (i32.const 0) $fits $other)
      (func $fits (param i32) ${work('(local.get 0)')}) (func $other (param i64) ${work('(i32.const 1)')})
      ${entry(`(call_indirect (param i32) ${N} ${N})`)}`;
    assert.equal((await optimized(fields(''))).codeOf('other').length, 2);
    assert.ok((await optimized(fields('(export "t")'))).codeOf('other').length > 2);
  });
});

test('duplicate functions become one, also if they call themselves', async () => {
  const copy = (name) => `(func $${name} (param $n i32) ${work(N)} (if ${N} (then (call $${name} (i32.const 0)))))`;
  const { module } = await optimized(`${copy('a')} ${copy('b')} ${entry(`(call $a ${N}) (call $b ${N})`)}`);
  assert.equal(module.bodies.length, 2);
});

describe('signatures', () => {
  const helper = (attributes = '') =>
    `(func $g ${attributes} (param $unused i32) (param $same i32) (param $n i32) (result i32)
      ${work(N)} (call $log (local.get $same)) ${N})`;
  const call = (same) => `(drop (call $g (i32.div_u (i32.const 1) ${N}) (i32.const ${same}) ${N}))`;

  test('unused and constant parameters go, and so do results that nothing reads', async () => {
    const { params, results } = (await optimized(helper() + entry(call(5) + call(5)))).typeOf('g');
    assert.deepEqual([params.length, results.length], [1, 0]);
  });

  test('a parameter stays if the calls differ in it', async () => {
    assert.equal((await optimized(helper() + entry(call(5) + call(6)))).typeOf('g').params.length, 2);
  });

  test('an exported function keeps its type', async () => {
    const { params, results } = (await optimized(helper('(export "g")') + entry(call(5) + call(5)))).typeOf('g');
    assert.deepEqual([params.length, results.length], [3, 1]);
  });

  test('a result that is always one constant moves to the callers', async () => {
    const use = `(call $log (i32.add (call $g ${N}) (i32.const 2)))`;
    const result = await optimized(
      `(func $g (param $n i32) (result i32) ${work(N)} (i32.const 3)) ${entry(use + use)}`,
    );
    assert.deepEqual([result.typeOf('g').results.length, result.count('i32.add')], [0, 0]);
  });
});

test('a global that keeps its first value is a constant, unless the host can set it', async () => {
  const fields = (attributes) =>
    `(global $g ${attributes} (mut i32) (i32.const 4)) ${entry('(call $log (global.get $g)) (global.set $g (i32.const 4))')}`;
  assert.equal((await optimized(fields(''))).module.globals.length, 0);
  assert.equal((await optimized(fields('(export "g")'))).count('global.get'), 1);
});

describe('a call through a constant index', () => {
  const fields = (table, more = '') => `(table ${table} 2 funcref) (elem (i32.const 0) $a $b)
    (func $a ${work('(i32.const 1)')}) (func $b ${work('(i32.const 2)', 20)})
    ${entry(`(call_indirect (i32.const 1)) ${more}`)}`;
  for (const [what, text, left] of [
    ['becomes direct', fields(''), 0],
    ['stays if the table is exported', fields('(export "t")'), 1],
    ['stays if code writes the table', fields('', '(table.copy (i32.const 1) (i32.const 0) (i32.const 1))'), 1],
  ]) {
    test(what, async () => assert.equal((await optimized(text)).count('call_indirect'), left));
  }
});

describe('inlining', () => {
  const once = `(func $g (param $n i32) ${work(N)}) ${entry(`(call $g ${N})`)}`;

  test('a function with one call is inlined, but not under -O1', async () => {
    assert.ok(!(await optimized(once)).has('g'));
    assert.ok((await optimized(once, { level: 'O1' })).has('g'));
  });

  test('-O0 leaves every function', async () => {
    assert.ok((await optimized(`(func $dead) ${once}`, { without: ['module'] })).has('dead'));
  });

  test("the callee's locals start from zero in each round of a loop", async () => {
    const { has } = await optimized(`(func $g (local $x i32) (call $log (local.get $x)) (local.set $x (i32.const 7)))
      ${entry(`(loop (call $g) (br_if 0 (i32.lt_u (local.tee $n (i32.add ${N} (i32.const 1))) (i32.const 3))))`)}`);
    assert.ok(!has('g'));
  });

  test('a caller does not grow without bound', async () => {
    const parts = times(
      40,
      (at) => `(func $p${at} (param $n i32) ${times(20, (each) => work(N, 200 * at + 6 * each))})`,
    );
    const { module } = await optimized(parts + entry(times(40, (at) => `(call $p${at} ${N})`)));
    assert.ok(module.bodies.length < 41);
    assert.ok(Math.max(...module.bodies.map(({ length }) => length)) < 13_000);
  });

  test('-O3 makes the call of a comparator direct, in a copy for each', async () => {
    const fields = `(table 2 funcref) (elem (i32.const 0) $less $more)
      (func $less (param i32) (result i32) (i32.lt_u (local.get 0) (i32.const 1)))
      (func $more (param i32) (result i32) (i32.gt_u (local.get 0) (i32.const 1)))
      (func $sort (param $n i32) (param $by i32) ${work(N)} (call $log (call_indirect (param i32) (result i32) ${N} (local.get $by))))
      ${entry(`(call $sort ${N} (i32.const 0)) (call $sort ${N} (i32.const 1))`)}`;
    assert.equal((await optimized(fields, { level: 'O3' })).count('call_indirect'), 0);
    assert.equal((await optimized(fields)).count('call_indirect'), 1);
    assert.equal((await optimized(fields, { level: 'O3', noInline: ['sort'] })).count('call_indirect'), 1);
  });
});

test('segments of two imported memories keep their order, since the two may be one', async () => {
  await optimized(`(import "host" "memory" (memory 1 2)) (import "again" "memory" (memory 1 2))
    (data (memory 1) (i32.const 4) "first") (data (memory 0) (i32.const 2) "second") ${entry('')}`);
});

test('a global that is gone stands in for no other', async () => {
  await optimized(`(table 1 i31ref) (global $gone i32 (i32.const 0x8000000)) (global $kept (export "g") i32 (i32.const 0x8000000))
    (elem (table 0) (i32.const 0) i31ref (ref.i31 (global.get $gone))) ${entry('(call $log (global.get $kept))')}`);
});

test('without typed references, a parameter that always gets one function keeps its type', async () => {
  const { typeOf } = await optimized(`(elem declare func $a $b) (func $a) (func $b (call $log (i32.const 1)))
    (func $g (param funcref) (call $log (ref.is_null (local.get 0))) ${work('(i32.const 1)')})
    ${entry('(call $g (ref.func $a)) (call $g (ref.func $b))')}`);
  assert.deepEqual(typeOf('g').params, [FUNCREF]);
});
