import assert from 'node:assert/strict';
import { test } from 'node:test';
import { optimize } from '#src/index.js';
import { optimizeWith } from '#src/optimize.js';
import { readModule } from '#src/program/read.js';
import { FunctionCheck, formOfCode } from '#src/verify/check-function.js';
import { withinModule } from '#src/verify/module/sides.js';
import { difference } from '../support/behaviour.js';
import { wasmfold } from '../support/cli.js';
import { folderWith } from '../support/scratch.js';
import { wat } from '../support/wat.js';

async function answerFor(before, after) {
  const func = (code) =>
    `(func (param $a i32) (param $b i32) (param $o (ref null $box)) (result i32) (local $t i32) (local $s (ref null $bytes)) ${code})`;
  const { module, features } = readModule(
    await wat(`(module
      (type $box (struct (field (mut i32)))) (type $bytes (array (mut i8))) (data $text "ab")
      (import "env" "log" (func $log (param i32)))
      (memory 1) (tag $oops) (global $g (mut i32) (i32.const 0))
      ${func(before)} ${func(after)})`),
  );
  const check = new FunctionCheck(withinModule(module, module, features), { before: 1, after: 2 });
  const [left, right] = module.bodies.map((bytes, at) => formOfCode(bytes, at + 1, module));
  const failure = check.compare(left, right, 'optimized');
  return failure ? `${failure.isDifferent ? 'different' : 'not decided'}: ${failure.reason}` : 'equal';
}

const [A, B, O, T] = ['a', 'b', 'o', 't'].map((name) => `(local.get $${name})`);
const summing = (step) =>
  `(loop $again (local.set $t (i32.add ${T} ${step})) (br_if $again (local.tee $a (i32.sub ${A} (i32.const 1))))) ${T}`;
const guarded = (code) => `(block $caught (try_table (catch_all $caught) ${code})) ${T}`;

const text = '(array.new_data $bytes $text (i32.const 0) (i32.const 2))';
const firstByte = '(array.get_u $bytes (local.get $s) (i32.const 0))';

const EQUAL = {
  'a read that passes a new array': [
    `(local.set $s ${text}) (drop ${text}) ${firstByte}`,
    `(local.set $s ${text}) ${firstByte} (drop ${text})`,
  ],
  'two new arrays in the other order': [
    `(local.set $s ${text}) (drop ${text.replace('const 0', 'const 1')}) ${firstByte}`,
    `(drop ${text.replace('const 0', 'const 1')}) (local.set $s ${text}) ${firstByte}`,
  ],
  'a sign that moves to the divisor': [
    `(i32.div_s (i32.sub (i32.const 0) (i32.shl (i32.extend16_s ${A}) (i32.const 2))) (i32.const 18))`,
    `(i32.div_s (i32.shl (i32.extend16_s ${A}) (i32.const 1)) (i32.const -9))`,
  ],
  'a product by a power of two': [`(i32.mul ${A} (i32.shl (i32.const 1) ${B}))`, `(i32.shl ${A} ${B})`],
  'operands that commute': [`(i32.add ${A} ${B})`, `(i32.add ${B} ${A})`],
  'a branch and a select': [
    `(if (result i32) ${A} (then ${B}) (else (i32.const 7)))`,
    `(select ${B} (i32.const 7) ${A})`,
  ],
  'a fold': [`(i32.mul ${A} (i32.const 8))`, `(i32.shl ${A} (i32.const 3))`],
  'a forwarded store': [`(i32.store ${A} ${B}) (i32.load ${A})`, `(i32.store ${A} ${B}) ${B}`],
  'a forwarded field': [`(struct.set $box 0 ${O} ${A}) (struct.get $box 0 ${O})`, `(struct.set $box 0 ${O} ${A}) ${A}`],
  'a fold in a loop': [summing(`(i32.mul ${B} (i32.const 2))`), summing(`(i32.shl ${B} (i32.const 1))`)],
  'a handler that nothing reaches': [guarded(`(local.set $t ${A})`), A],
};

const DIFFERENT = {
  'operands that do not commute': [`(i32.sub ${A} ${B})`, `(i32.sub ${B} ${A})`, /results/],
  'a lost division': [`(drop (i32.div_u ${A} ${B})) ${A}`, A, /traps/],
  'an array from another part of its segment': [
    `(local.set $s ${text}) ${firstByte}`,
    `(local.set $s ${text.replace('const 0', 'const 1')}) ${firstByte}`,
    /results/,
  ],
  'a sign that moves although the dividend may be the least': [
    `(i32.div_s (i32.sub (i32.const 0) ${A}) (i32.const 18))`,
    `(i32.div_s ${A} (i32.const -18))`,
    /results/,
  ],
  'a float that is divided by two, and its bits shifted': [
    `(i32.reinterpret_f32 (f32.div (f32.reinterpret_i32 ${A}) (f32.const 2)))`,
    `(i32.shr_u ${A} (i32.const 30))`,
    /results/,
  ],
  'a lost null check': [`(drop (struct.get $box 0 ${O})) ${A}`, A, /traps/],
  'a trap that passes a call': [
    `(call $log ${A}) (i32.div_u ${A} ${B})`,
    `(i32.div_u ${A} ${B}) (call $log ${A})`,
    /traps/,
  ],
  'calls in another order': [
    `(call $log ${A}) (call $log ${B}) ${A}`,
    `(call $log ${B}) (call $log ${A}) ${A}`,
    /effect/,
  ],
  'a read that passes a call': [`(call $log ${A}) (global.get $g)`, `(global.get $g) (call $log ${A})`, /results/],
  'another step in a loop': [summing(B), summing(A), /results/],
  'a copy that passes a throw': [
    guarded(`(local.set $t ${B}) (call $log ${A})`),
    guarded(`(call $log ${A}) (local.set $t ${B})`),
    /results/,
  ],
};

for (const [name, [before, after]] of Object.entries(EQUAL)) {
  test(`shown equal: ${name}`, async () => assert.equal(await answerFor(before, after), 'equal'));
}

for (const [name, [before, after, what]] of Object.entries(DIFFERENT)) {
  test(`found different: ${name}`, async () => {
    const answer = await answerFor(before, after);
    assert.match(answer, /^different/);
    assert.match(answer, what);
  });
}

test('what is true but beyond the checker is not decided, with a reason', async () => {
  const counted = `(local.set $a (i32.or ${A} (i32.const 1)))`;
  assert.match(await answerFor(`${counted} ${summing(B)}`, `${counted} (i32.mul ${A} ${B})`), /^not decided: \w/);
});

test('a failing instruction is not an unreachable, unless one follows it', async () => {
  const fails = '(drop (ref.as_non_null (ref.null $box)))';
  assert.match(await answerFor(`${fails} ${A}`, 'unreachable'), /^not decided: .*kind of a trap/);
  assert.match(await answerFor('unreachable', `${fails} ${A}`), /^not decided: .*kind of a trap/);
  assert.equal(await answerFor(`${fails} ${A}`, `${fails} unreachable`), 'equal');
  assert.equal(await answerFor(`${fails} unreachable`, 'unreachable'), 'equal');
});

test('a difference for one input in billions is never called equal', async () => {
  const hash = `(i32.mul (i32.rotl (i32.mul ${A} ${B}) ${A}) (i32.const 0x9e3779b1))`;
  assert.notEqual(await answerFor(`(i32.eq ${hash} (i32.const 0x12345678))`, '(i32.const 0)'), 'equal');
});

const SAMPLE = await wat(`(module
  (func $double (param i32) (result i32) (i32.mul (local.get 0) (i32.const 2)))
  (func (export "f") (param i32) (result i32) (i32.add (call $double (local.get 0)) (i32.const 0)))
  (func (export "g") (param f64) (result i64) (i64.reinterpret_f64 (f64.add (f64.add (local.get 0) (f64.const 1e17)) (f64.const -1e17)))))`);

test('the report counts the lowering check by default, and the whole check on request', async () => {
  const [plain, whole] = [await optimize(SAMPLE), await optimize(SAMPLE, { verify: true })];
  const { totalBytes } = plain.report.functions;
  const shown = { loweringBytes: totalBytes, different: 0, undecided: {} };
  assert.deepEqual(plain.report.verified, { ...shown, checks: 'lowering', wholeBytes: 0 });
  assert.deepEqual(whole.report.verified, { ...shown, checks: 'whole', wholeBytes: totalBytes });
  assert.deepEqual(whole.bytes, plain.bytes);
});

test('a function that is not decided is not counted, and onlyVerified leaves what it computes alone', async () => {
  const calls = [{ name: 'g', args: [1.5] }];
  const open = await optimizeWith(SAMPLE, { fallbacks: false, verify: true, fastMath: true });
  assert.ok(open.report.verified.wholeBytes < open.report.functions.totalBytes);
  assert.deepEqual(Object.values(open.report.verified.undecided), [1]);
  assert.ok(await difference(SAMPLE, open.bytes, calls));

  const { bytes, report } = await optimize(SAMPLE, { onlyVerified: true, fastMath: true });
  assert.equal(report.verified.wholeBytes, report.functions.totalBytes);
  assert.match(report.fallbacks[0].reason, /not shown equal/);
  assert.ok(bytes.length < SAMPLE.length);
  assert.ifError(await difference(SAMPLE, bytes, calls));
});

test('the summary has one line for the checks', async () => {
  const folder = folderWith({ 'in.wasm': SAMPLE });
  const lineWith = async (...flags) => {
    const { stdout, stderr } = await wasmfold(folder, ['in.wasm', '-o', 'out.wasm', ...flags]);
    return (stdout + stderr).match(/verified +(.*)/)[1];
  };
  assert.equal(
    await lineWith(),
    '100% of the code from its optimized form on; not checked: the passes before that (see --verify), custom sections',
  );
  assert.match(
    await lineWith('--verify', '--fast-math'),
    /^\d\d(\.\d)?% of the code from the input on.*1 function not decided/,
  );
  assert.match(await lineWith('--only-verified', '--fast-math'), /^100% of the code from the input on/);
});
