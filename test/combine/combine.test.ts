/** What the engine does beyond single rules: facts across control flow, traps, prices and limits. */
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { combine } from '#src/combine/combine.js';
import { printFunc } from '#src/ir/print.js';
import { assertValid } from '#src/ir/verify.js';
import { lift } from '#src/lift/lift.js';
import { ifToSelect } from '#src/passes/if-to-select.js';
import { reuseTested } from '#src/passes/reuse-tested.js';
import { decodeBody } from '#src/wasm/decode-code.js';
import { decodeModule } from '#src/wasm/decode-module.js';
import { functionType } from '#src/wasm/module.js';
import { wat } from '../support/wat.js';

const PARAMS = '(param $x i32) (param $y i32) (param $f f32) (result i32) (local $i i32) (local $w i64) (local $g f32)';

/** The IR of a function after the pass. */
async function after(code: string, options = {}, pass = combine): Promise<string> {
  const module = decodeModule(
    await wat(`(module (memory 1) (func ${PARAMS} ${code.replace(/get \$/g, 'local.get $')}))`),
  );
  const func = lift(decodeBody(module.bodies[0]), functionType(module, 0), module, new Set());
  pass(func, { features: new Set(), goal: 'raw', fastMath: false, trapsNeverHappen: false, fired: {}, ...options });
  assertValid(func);
  return printFunc(func);
}

test('a bound from a branch holds only where the branch leads', async () => {
  const masked = '(i32.and (get $x) (i32.const 15))';
  const guarded = (yes, no) => `(if (result i32) (i32.lt_u (get $x) (i32.const 10)) (then ${yes}) (else ${no}))`;
  assert.doesNotMatch(await after(guarded(masked, '(get $y)')), /i32.and/);
  assert.match(await after(guarded('(get $y)', masked)), /i32.and/);
});

test('a comparison that a branch has made is not made again', async () => {
  const inner = (op) => `(if (i32.lt_s (get $x) (get $y)) (then (return (i32.${op} (get $y) (get $x))))) (get $x)`;
  assert.match(await after(inner('ge_s')), /return 1/);
  assert.match(await after(inner('ge_u')), /ge_u/);
});

test('known bits are carried round a loop', async () => {
  const loop = (step) =>
    `(loop (br_if 0 (i32.load (local.tee $i (i32.add (get $i) (i32.const ${step})))))) (i32.and (get $i) (i32.const -4))`;
  assert.doesNotMatch(await after(loop(8)), /i32.and/);
  assert.match(await after(loop(6)), /i32.and/);
});

test('a float is quiet after a loop only if every path makes it so', async () => {
  const loop = (start) => `(local.set $g ${start})
    (block (loop (br_if 1 (i32.load (get $x))) (local.set $g (f32.sqrt (get $g))) (br 0)))
    (i32.reinterpret_f32 (f32.mul (get $g) (f32.const 1)))`;
  assert.doesNotMatch(await after(loop('(f32.ceil (get $f))')), /f32.mul/);
  assert.match(await after(loop('(get $f)')), /f32.mul/);
});

test('an i64 loop becomes i32 unless its high half is read', async () => {
  const loop = (result) => `(local.set $w (i64.extend_i32_u (get $x)))
    (loop (br_if 0 (i32.load (i32.wrap_i64 (local.tee $w (i64.add (get $w) (i64.const 8))))))) ${result}`;
  assert.doesNotMatch(await after(loop('(i32.wrap_i64 (get $w))')), /i64/);
  assert.match(await after(loop('(i64.eqz (get $w))')), /i64.add/);
});

test('an op or a select on a phi of constants is done on each edge', async () => {
  const phi = '(if (result i32) (get $x) (then (i32.store (get $y) (get $y)) (i32.const 7)) (else (i32.const 0)))';
  assert.doesNotMatch(await after(`(i32.rem_u ${phi} (i32.const 5))`), /rem_u/);
  assert.doesNotMatch(await after(`(select (get $x) (get $y) ${phi})`), /select/);
  assert.match(await after(`(i32.div_u (i32.const 70) ${phi})`), /div_u/);
});

test('a trap does not move past a store', async () => {
  const remainder = (between) =>
    `(local.set $i (i32.div_u (get $x) (get $y))) ${between} (i32.sub (get $x) (i32.mul (get $i) (get $y)))`;
  assert.doesNotMatch(await after(remainder('')), /div_u/);
  assert.match(await after(remainder('(i32.store (get $x) (get $y))')), /div_u[\s\S]*store/);
});

test('an unused division goes only if it cannot trap, or traps never happen', async () => {
  const unused = (divisor) => `(drop (i32.div_s (get $x) ${divisor})) (get $x)`;
  assert.doesNotMatch(await after(unused('(i32.const 3)')), /div_s/);
  assert.match(await after(unused('(i32.or (get $y) (i32.const 1))')), /div_s/);
  assert.doesNotMatch(await after(unused('(get $y)'), { trapsNeverHappen: true }), /div_s/);
});

test('a quotient that is still needed is not divided for again', async () => {
  const both = `(i32.store (get $x) (i32.sub (get $x) (i32.mul (local.tee $i (i32.div_u (get $x) (get $y))) (get $y)))) (get $i)`;
  assert.doesNotMatch(await after(both), /rem_u/);
});

test('a shared load is not repeated to absorb a cast', async () => {
  const shared = '(i64.store (get $y) (i64.extend_i32_u (local.tee $i (i32.load (get $x))))) (get $i)';
  assert.equal((await after(shared)).match(/load/g).length, 1);
});

test('a sign extension needs its proposal', async () => {
  const pair = '(i32.shr_s (i32.shl (get $x) (i32.const 24)) (i32.const 24))';
  assert.doesNotMatch(await after(pair), /extend8_s/);
  assert.match(await after(pair, { features: new Set(['sign-ext']) }), /extend8_s/);
});

test('a chain of 20,000 ops folds to one', async () => {
  const chain = `get $x ${'i32.const 3 i32.add '.repeat(20_000)}`;
  assert.match(await after(chain), /^b0.*\n.*i32.add v0, 60000\n {2}return/);
});

test('an if becomes a select only if its arms are cheap and cannot trap', async () => {
  const choice = (arm) => after(`(if (result i32) (get $x) (then ${arm}) (else (get $y)))`, {}, ifToSelect);
  assert.match(await choice('(i32.clz (get $y))'), /select/);
  assert.doesNotMatch(await choice('(i32.load (get $x))'), /select/);
  assert.doesNotMatch(await choice('(i32.reinterpret_f32 (f32.sqrt (get $f)))'), /select/);
});

test('a phi takes a tested value only for the constant that it was shown to equal', async () => {
  const merged = (constant) => `(block (br_if 0 (i32.eq (get $x) (i32.const 7)) (local.set $i (i32.const ${constant})))
    (i32.store (get $y) (local.tee $i (get $x)))) (get $i)`;
  assert.match(await after(merged(7), {}, reuseTested), /return v0/);
  assert.match(await after(merged(8), {}, reuseTested), /\(8\)/);
});
