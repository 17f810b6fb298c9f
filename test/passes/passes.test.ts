import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Budget } from '#src/ir/budget.js';
import { optimizeWith } from '#src/optimize.js';
import { foldOffsets } from '#src/passes/fold-offsets.js';
import { formSwitches } from '#src/passes/form-switches.js';
import { forwardLoads } from '#src/passes/forward-loads.js';
import { mergeArms } from '#src/passes/merge-arms.js';
import { mergeBranches } from '#src/passes/merge-branches.js';
import { mergeTails } from '#src/passes/merge-tails.js';
import { numberValues } from '#src/passes/number-values.js';
import { orderLoads } from '#src/passes/order-loads.js';
import { removeTrappingPaths } from '#src/passes/remove-trapping-paths.js';
import { threadBranches } from '#src/passes/thread-branches.js';
import { decodeBody } from '#src/wasm/decode-code.js';
import { decodeModule } from '#src/wasm/decode-module.js';
import { fixture } from '../support/fixtures.js';
import { exportsOf } from '../support/modules.js';
import { liftLast, tidied, valuesNamed } from '../support/ssa.js';
import { wat } from '../support/wat.js';

const HOST = '(import "env" "f" (func $f (param i32)))';

/** How many `name` instructions are left in the function after the pass. */
async function countAfter(pass, name: string, body: string, memory = '(memory 1)'): Promise<number> {
  const func = tidied(await liftLast(`${HOST} ${memory} (func (param $p i32) (param $q i32) (local $t i32) ${body})`));
  pass(func);
  return valuesNamed(tidied(func), name).length;
}

const nothing = () => {};
const load = (offset: number, address = '(local.get $p)') => `(call $f (i32.load offset=${offset} ${address}))`;
const plus = (addend: number) => `(i32.add (local.get $p) (i32.const ${addend}))`;

test('dead code goes, but a dead load or division stays for its trap', async () => {
  assert.equal(await countAfter(nothing, 'i32.add', `(drop ${plus(1)})`), 0);
  assert.equal(await countAfter(nothing, 'i32.load', '(drop (i32.load (local.get $p)))'), 1);
  assert.equal(await countAfter(nothing, 'i32.div_u', '(drop (i32.div_u (local.get $p) (local.get $q)))'), 1);
  const counter = '(loop (local.set $t (i32.add (local.get $t) (i32.const 1))) (br_if 0 (i32.load (local.get $p))))';
  assert.equal(await countAfter(nothing, 'phi', counter), 0);
});

test('value numbering sees through operand order, but not across sibling branches', async () => {
  const number = (func) => numberValues(func, 'raw');
  const use = (op: string, a: string, b: string) => `(call $f (i32.${op} (local.get ${a}) (local.get ${b})))`;
  assert.equal(await countAfter(number, 'i32.mul', use('mul', '$p', '$q') + use('mul', '$q', '$p')), 1);
  assert.equal(await countAfter(number, 'i32.sub', use('sub', '$p', '$q') + use('sub', '$q', '$p')), 2);
  const arm = use('mul', '$p', '$q');
  assert.equal(await countAfter(number, 'i32.mul', `(if (local.get $p) (then ${arm}) (else ${arm}))`), 2);
});

test('an add becomes an offset only when an earlier access shows that it cannot wrap', async () => {
  assert.equal(await countAfter(foldOffsets, 'i32.add', load(5) + load(0, plus(8))), 0);
  assert.equal(await countAfter(foldOffsets, 'i32.add', load(4) + load(0, plus(8))), 1);
  assert.equal(await countAfter(foldOffsets, 'i32.add', load(0, plus(8)) + load(12)), 1);
  assert.equal(
    await countAfter(foldOffsets, 'i32.add', `(if (local.get $q) (then ${load(12)})) ${load(0, plus(8))}`),
    1,
  );
  // In a memory of at most 2 GiB, any address that has been accessed is far from wrapping.
  assert.equal(await countAfter(foldOffsets, 'i32.add', load(0) + load(0, plus(8)), '(memory 1 32768)'), 0);
  assert.equal(await countAfter(foldOffsets, 'i32.add', load(0) + load(8, plus(-4)), '(memory 1 32768)'), 1);
});

test('a dead load goes once an earlier access covers all of its bytes', async () => {
  const dead = (offset: number) => `(drop (i32.load offset=${offset} (local.get $p)))`;
  assert.equal(await countAfter(foldOffsets, 'i32.load', load(4) + dead(4)), 1);
  assert.equal(await countAfter(foldOffsets, 'i32.load', load(4) + dead(5)), 2);
});

test('a store reaches a load unless something between may overwrite it', async () => {
  const forward = (func) => forwardLoads(func, 'raw');
  const store = (offset: number, base = '$p') =>
    `(i32.store offset=${offset} (local.get ${base}) (i32.const ${offset}))`;
  assert.equal(await countAfter(forward, 'i32.load', store(4) + store(8) + load(4)), 0);
  for (const between of [store(7), store(1), store(8, '$q'), '(call $f (i32.const 0))']) {
    assert.equal(await countAfter(forward, 'i32.load', store(4) + between + load(4)), 1, between);
  }
  assert.equal(await countAfter(forward, 'i32.load', `${store(4)} (loop ${load(4)} (br_if 0 (local.get $q)))`), 1);
  assert.equal(await countAfter(forward, 'i32.load', store(4) + load(4), '(memory 1 1 shared)'), 1);
});

test('a flag that is set only to be tested is threaded away', async () => {
  const thread = (func) => threadBranches(func, new Budget(1e6));
  const body = `
    (if (local.get $p) (then (call $f (i32.const 1)) (local.set $t (i32.const 1))) (else (call $f (i32.const 2))))
    (if (local.get $t) (then (call $f (i32.const 3))))`;
  assert.equal(await countAfter(nothing, 'branch', body), 2);
  assert.equal(await countAfter(thread, 'branch', body), 1);
});

test('a dispatch loop that only jumps forward stops being a loop', async () => {
  const body = `
    (loop $dispatch
      (block (block (block (br_table 0 1 2 (local.get $p)))
          (if (local.get $q) (then (local.set $p (i32.const 2)) (br $dispatch))))
        (call $f (i32.const 1)))
      (call $f (i32.const 2)))`;
  assert.equal(await countAfter(nothing, 'phi', body), 1);
  assert.equal(await countAfter((func) => threadBranches(func, new Budget(1e6)), 'phi', body), 0);
});

test('two bounds on one value share a branch, unless something happens between them', async () => {
  const exit = (test: string, bound: number, local = '$p') =>
    `(br_if 0 (i32.${test} (local.get ${local}) (i32.const ${bound})))`;
  const branches = (...tests: string[]) => countAfter(mergeBranches, 'branch', `(block ${tests.join('')} ${load(0)})`);
  assert.equal(await branches(exit('lt_s', 0), exit('gt_s', 99)), 1);
  assert.equal(await branches(exit('lt_s', 0), exit('gt_s', 99, '$q')), 2);
  assert.equal(await branches(exit('lt_s', 0), load(4), exit('gt_s', 99)), 2);
});

test('a chain of tests becomes a switch if its constants lie close together', async () => {
  const when = (n: number) => `(if (i32.eq (local.get $p) (i32.const ${n})) (then ${load(n + 9)} return))`;
  const chain = (...constants: number[]) => constants.map(when).join('');
  assert.equal(await countAfter(formSwitches, 'branch', chain(-1, 3, 1, 3, 2, 5)), 0);
  assert.equal(await countAfter(formSwitches, 'branch', chain(1, 2, 3, 4, 5, 900)), 1);
  assert.equal(await countAfter(formSwitches, 'branch', chain(1, 20, 40, 60, 80)), 5);
});

test('a switch made from tests gives the same answers, also where the subtraction wraps', async () => {
  for (const low of [-2, 0, 2, 2 ** 31 - 8, -(2 ** 31)]) {
    const cases = [3, 0, 7, 3, 1, 4].map(
      (step, at) => `(br_if 0 (i32.const ${at}) (i32.eq (local.get 0) (i32.const ${low + step}))) drop`,
    );
    const input = await wat(`(module (func (export "f") (param i32) (result i32) ${cases.join(' ')} (i32.const 9)))`);
    const { bytes } = await optimizeWith(input, { fallbacks: false, without: ['module', 'folds', 'keep-smaller'] });
    assert.ok(decodeBody(decodeModule(bytes).bodies[0]).code.some(({ op }) => op.name === 'br_table'));
    const [before, after] = [input, bytes].map((module) => exportsOf(module).f);
    for (let x = low - 3; x < low + 12; x++) assert.equal(after(x), before(x));
  }
});

test('tails that differ in an operand merge, unless it is a constant divisor', async () => {
  const merge = (func) => mergeTails(func, 'similar', 'raw');
  const arms = (op: string) =>
    [3, 5].map((n) => `(i32.store offset=100 (local.get $p) (i32.${op} (i32.load (local.get $q)) (i32.const ${n})))`);
  const fork = (op: string) => `(if (local.get $p) (then ${arms(op)[0]}) (else ${arms(op)[1]}))`;
  assert.equal(await countAfter(merge, 'i32.mul', fork('mul')), 1);
  assert.equal(await countAfter(merge, 'i32.div_u', fork('div_u')), 2);
});

test('wide arithmetic is lifted, optimized and shown equal', async () => {
  const options = { fallbacks: false, strip: true, verify: true };
  assert.ok((await optimizeWith(await wat(fixture('faults/wide_arithmetic.wat')), options)).bytes.length <= 41);
  const [a, b] = ['(local.get 0)', '(local.get 1)'];
  const before = await wat(`(module (func (export "f") (param i64 i64) (result i64)
    (i64.add128 (i64.mul_wide_u ${a} (i64.add ${b} (i64.const 0))) (i64.mul_wide_s ${b} (i64.const 3)))
    (i64.sub128 ${a} (i64.const 1))
    (local.set 0) (drop) ${a}))`);
  const { bytes, report } = await optimizeWith(before, options);
  assert.deepEqual(report.features, ['wide-arithmetic']);
  assert.equal(report.functions.lifted, 1);
  assert.equal(report.verified.wholeBytes, report.functions.totalBytes);
  const names = decodeBody(decodeModule(bytes).bodies[0]).code.map(({ op }) => op.name);
  assert.ok(names.includes('i64.sub128') && !names.includes('i64.add'));
  await assert.rejects(
    optimizeWith(await wat('(module (func (result i64) (i64.mul_wide_u (i64.const 1) (i64.const 2))))'), {}),
  );
});

test('with traps that never happen, a path goes only if it is sure to reach its trap', async () => {
  const branchesLeft = (path: string) =>
    countAfter(removeTrappingPaths, 'branch', `(if (local.get $p) (then ${path} unreachable))`, '(memory 1) (tag $e)');
  const store = '(i32.store (local.get $q) (i32.const 1))';
  assert.equal(await branchesLeft(store), 0);
  assert.equal(await branchesLeft(`(if (local.get $q) (then ${store}))`), 0);
  for (const exit of [
    '(call $f (i32.const 1))',
    '(throw $e)',
    '(loop (br 0))',
    '(drop (memory.atomic.wait32 (local.get $q) (i32.const 0) (i64.const -1)))',
  ])
    assert.equal(await branchesLeft(exit), 1, exit);
  const afterCall = `(call $f (i32.const 1)) ${store} unreachable`;
  assert.equal(await countAfter(removeTrappingPaths, 'i32.store', afterCall), 0);
  assert.equal(await countAfter(removeTrappingPaths, 'i32.store', `${store} ${afterCall}`), 1);
});

test('paths that only trap go from branches and switches, and only with the flag', async () => {
  const options = { fallbacks: false, strip: true, trapsNeverHappen: true };
  const guarded = await wat(fixture('faults/trap_only_paths.wat'));
  assert.ok((await optimizeWith(guarded, options)).bytes.length <= 39);
  const kept = exportsOf((await optimizeWith(guarded, { fallbacks: false })).bytes);
  assert.throws(() => kept.f(2, 1), WebAssembly.RuntimeError);
  const cases = await wat(`(module (func (export "f") (param i32) (result i32)
    (block (block (block (block (br_table 1 0 2 3 0 0 (local.get 0))) unreachable)
      (return (i32.const 10))) (return (i32.const 27))) (i32.const 33)))`);
  const { bytes } = await optimizeWith(cases, options);
  assert.deepEqual(
    [0, 2, 3].map((at) => exportsOf(bytes).f(at)),
    [10, 27, 33],
  );
  assert.ok(!decodeBody(decodeModule(bytes).bodies[0]).code.some(({ op }) => op.name === 'unreachable'));
});

test('arms that end in one instruction merge, if only one operand differs and all else may run early', async () => {
  const [p, q, one] = ['(local.get $p)', '(local.get $q)', '(i32.const 7)'];
  const divisions = (yes: string, no: string, forSpeed = false) =>
    countAfter(
      (func) => mergeArms(func, forSpeed),
      'i32.div_u',
      `(call $f (if (result i32) ${q} (then (i32.div_u ${yes})) (else (i32.div_u ${no}))))`,
    );
  assert.equal(await divisions(`${p} ${q}`, `${p} ${plus(1)}`), 1);
  assert.equal(await divisions(`${p} ${q}`, `${q} ${p}`), 2);
  assert.equal(await divisions(`${p} ${q}`, `${p} (i32.load ${p})`), 2);
  assert.equal(await divisions(`${p} ${q}`, `${p} ${one}`), 1);
  assert.equal(await divisions(`${p} ${q}`, `${p} ${one}`, true), 2);
});

test('loads that only set locals are sorted by offset, but never across a store', async () => {
  const offsetsAfter = async (between: string) => {
    const set = (local: number, offset: number) => `(local.set ${local} (i32.load offset=${offset} (local.get 0)))`;
    const func = tidied(
      await liftLast(`(memory 1) (func (param i32 i32 i32 i32) (result i32 i32 i32)
        (if (local.get 0) (then ${set(1, 8)} ${set(2, 12)} ${between} ${set(3, 4)}))
        (local.get 1) (local.get 2) (local.get 3) (i32.store (local.get 0) (local.get 0)))`),
    );
    orderLoads(func);
    return valuesNamed(func, 'i32.load').map(({ instr }) => instr.constant);
  };
  assert.deepEqual(await offsetsAfter(''), [4, 8, 12]);
  assert.deepEqual(await offsetsAfter('(i32.store (local.get 1) (i32.const 0))'), [8, 12, 4]);
});
