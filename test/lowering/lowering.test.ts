import assert from 'node:assert/strict';
import { test } from 'node:test';
import { restore } from '#lowering/binaryen/restore.js';
import { lift } from '#src/lift/lift.js';
import { optimizeWith } from '#src/optimize.js';
import { decodeBody } from '#src/wasm/decode-code.js';
import { decodeModule } from '#src/wasm/decode-module.js';
import { instr, plain } from '#src/wasm/instr.js';
import { O, OPS, op, VARYING } from '#src/wasm/ops.js';
import { signatureOf } from '#src/wasm/signature.js';
import { bodiesOf } from '../support/lowered.js';
import { exportsOf } from '../support/modules.js';
import { wat } from '../support/wat.js';

const ONLY_LOWERING = ['module', 'folds', 'passes', 'stack', 'pack', 'keep-smaller'];

/** Lifts and lowers one function, checks that it does the same for each input, and gives its instructions. */
async function roundTrip(func: string, inputs: number[][]): Promise<string[]> {
  const input = await wat(`(module (import "env" "log" (func $log (param i32) (result i32))) (memory 1)
    (func (export "f") (param $a i32) (param $b i32) (param $n i32) (result i32) (local $t i32) ${func}))`);
  const { bytes, report } = await optimizeWith(input, { goal: 'raw', fallbacks: false, without: ONLY_LOWERING });
  assert.equal(report.functions.lifted, 1);
  const [before, after] = [input, bytes].map((module) => {
    const seen = [];
    const { f } = exportsOf(module, { env: { log: (x) => seen.push(x) } });
    for (const args of inputs) seen.push(f(...args));
    return seen;
  });
  assert.deepEqual(after, before);
  return decodeBody(decodeModule(bytes).bodies[0]).code.map(({ op }) => op.name);
}

const count = (names: string[], pattern: RegExp) => names.filter((name) => pattern.test(name)).length;
const AGAIN = '(br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1))))';
const TURNS = [1, 2, 3].map((n) => [10, 20, n]);

test('a loop variable needs no copy', async () => {
  const code = await roundTrip(
    `(loop (local.set $t (i32.add (local.get $a) (local.get $b))) (local.set $a (local.get $t)) ${AGAIN}) (local.get $a)`,
    TURNS,
  );
  assert.equal(count(code, /local\.(set|tee)/), 2);
});

test('two variables that swap on every turn keep both values', async () => {
  const swap = '(local.set $t (local.get $a)) (local.set $a (local.get $b)) (local.set $b (local.get $t))';
  await roundTrip(
    `(loop (drop (call $log (local.get $a))) ${swap} ${AGAIN}) (i32.sub (local.get $a) (local.get $b))`,
    TURNS,
  );
});

test('the old value of a loop variable survives the loop, with no branch added', async () => {
  const code = await roundTrip(
    `(loop (local.set $t (local.get $a)) (local.set $a (call $log (local.get $a))) ${AGAIN}) (local.get $t)`,
    TURNS,
  );
  assert.equal(count(code, /^(if|br|br_if)$/), 1);
});

test('edges that pass on the same constant share one copy', async () => {
  const exit = (n: number) => `(br_if 0 (i32.eq (local.get $a) (i32.const ${n})))`;
  const code = await roundTrip(
    `(local.set $t (i32.const 9)) (block ${[1, 2, 3].map(exit).join('')} (local.set $t (call $log (local.get $a))))
     (i32.mul (local.get $t) (local.get $b))`,
    [0, 1, 2, 3].map((a) => [a, 2, 0]),
  );
  assert.equal(count(code, /local\.set/), 2);
});

test('a value moves into its reader past pure code, but a load never passes a store', async () => {
  const store = '(i32.store (local.get $a) (local.get $b))';
  const pure = await roundTrip(`(local.set $t (i32.mul (local.get $a) (local.get $b))) ${store} (local.get $t)`, TURNS);
  assert.equal(count(pure, /local\.(set|tee)/), 0);
  const load = await roundTrip(`(local.set $t (i32.load (local.get $a))) ${store} (local.get $t)`, TURNS);
  assert.ok(load.indexOf('i32.load') < load.indexOf('i32.store'));
});

test('a comparison is mirrored so that two calls stay in order without a local', async () => {
  const code = await roundTrip(
    '(local.set $t (call $log (local.get $a))) (i32.lt_s (call $log (local.get $b)) (local.get $t))',
    TURNS,
  );
  assert.deepEqual([count(code, /local\.(set|tee)/), count(code, /i32\.gt_s/)], [0, 1]);
});

test('work does not move into a loop', async () => {
  const code = await roundTrip(
    `(local.set $t (i32.mul (local.get $a) (local.get $b))) (loop (drop (call $log (local.get $t))) ${AGAIN}) (i32.const 0)`,
    TURNS,
  );
  assert.ok(code.indexOf('i32.mul') < code.indexOf('loop'));
});

test("every numeric, vector, memory and atomic instruction comes back from Binaryen's builder as it went in", async () => {
  const declarations = decodeModule(await wat('(module (memory 1) (table 1 funcref) (data "") (elem func))'));
  // Signalling NaNs, and an offset that is negative as an i32.
  const constants = {
    i32: -7,
    i64: -(2n ** 63n),
    f32: 0x7fa00001,
    f64: 0x7ff4000000000001n,
    v128: 5n,
    memarg: 2 ** 32 - 1,
  };
  const functions = OPS.filter(({ signature, feature, ends }) => signature && feature !== 'gc' && !ends).flatMap(
    (op) => {
      const each = instr(op, 0, 0, constants[op.immediate] ?? 0, op.immediate.endsWith('lane') ? 1 : 0);
      const signature = signatureOf(each, declarations);
      if (signature.params.includes(VARYING) || signature.results.length > 1 || op === O.nop) return [];
      const operands = signature.params.map((_, index) => instr(O.localGet, index));
      return [{ signature, body: { locals: [], code: [...operands, each, plain(O.return), plain(O.end)] } }];
    },
  );
  assert.ok(functions.length > 480);
  const funcs = functions.map(({ body, signature }) => lift(body, signature, declarations, new Set()));
  assert.deepEqual(
    bodiesOf(funcs, declarations),
    functions.map(({ body }) => body),
  );
});

test('what Binaryen writes must be what was built', () => {
  const code = (...names: string[]) => names.map((name) => plain(op(name)));
  assert.throws(() => restore(code('i32.sub', 'end'), code('i32.add', 'end')), /wrote i32.sub where i32.add/);
});
