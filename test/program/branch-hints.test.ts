import assert from 'node:assert/strict';
import { test } from 'node:test';
import { optimizeWith } from '#src/optimize.js';
import { decodeModule } from '#src/wasm/decode-module.js';
import { SectionId, splitSections } from '#src/wasm/sections.js';
import { Random } from '../fuzz/random.js';
import { branchesOf, withCounters } from '../support/branch-hints.js';
import { fault } from '../support/fixtures.js';
import { exportsOf, withoutCustomSections } from '../support/modules.js';
import { times, wat } from '../support/wat.js';

const optimize = (input, options = {}) =>
  optimizeWith(input, { fallbacks: false, jobs: 1, without: ['keep-smaller'], ...options });
const hint = (isLikely: boolean | undefined): string =>
  isLikely === undefined ? '' : `(@metadata.code.branch_hint "\\0${Number(isLikely)}")`;
const IMPORTS = '(import "env" "roll" (func $roll (result i32))) (import "env" "log" (func $log (param i32)))';
const ENOUGH_RUNS = 30;

/** Runs each function of the module, with rolls from 0 to 99. Gives each branch with how often it went either way. */
function profile(bytes: Uint8Array) {
  const random = new Random(1);
  const counted = exportsOf(withCounters(bytes), { env: { roll: () => random.below(100), log() {} } });
  for (const { name } of decodeModule(bytes).exports) for (let run = 0; run < 2000; run++) counted[name]();
  return branchesOf(bytes).map(({ hint }, at) => ({
    hint,
    ran: [0, 1].map((way) => counted[`ran ${2 * at + way}`]()),
  }));
}

function assertHintsAreTrue(bytes: Uint8Array): number {
  const judged = profile(bytes).filter(({ hint, ran }) => hint !== undefined && ran[0] + ran[1] >= ENOUGH_RUNS);
  assert.deepEqual(
    judged.filter(({ hint, ran }) => ran[hint] < ran[1 - hint]),
    [],
  );
  return judged.length;
}

/** Nested branches, each of which goes the way of its hint 85 times in 100. */
function generated(seed: number): string {
  const random = new Random(seed);
  const condition = (isLikely: boolean): string => {
    if (random.below(3) === 0) return `${condition(!isLikely)} i32.eqz`;
    const [yes, no] = random.pick([
      ['i32.const 85 i32.lt_u', 'i32.const 85 i32.ge_u'],
      ['i32.const 15 i32.div_u', 'i32.const 85 i32.div_u'],
    ]);
    return `call $roll ${isLikely ? yes : no}`;
  };
  const branch = (op: string, isLikely = random.below(2) === 0) => `${condition(isLikely)} ${hint(isLikely)} ${op}`;
  const statements = (depth: number): string => times(1 + random.below(2), () => statement(depth));
  const statement = (depth: number): string => {
    const log = `(call $log (i32.const ${random.below(4)}))`;
    const inner = () => statements(depth + 1);
    const leaves = [() => log, () => branch(`br_if ${random.below(depth + 1)}`)];
    const constructs = [
      () => `${branch('if')} ${inner()} end`,
      () => `${branch('if')} ${inner()} else ${inner()} end`,
      () => `${branch('if')} ${inner()} br ${random.below(depth + 2)} end`,
      () => `block ${inner()} end`,
      () => `block loop ${log} ${branch('br_if 1')} br 0 end end`,
    ];
    return random.pick(depth < 3 ? [...leaves, ...constructs] : leaves)();
  };
  const pair = (at: number): string => `(func $inner${at} ${statements(0)} (call $log (i32.const ${100 + at})))
    (func (export "f${at}") call $inner${at} ${statements(0)} ${statements(0)})`;
  return `(module ${IMPORTS} ${times(12, pair)})`;
}

for (const [seed, options] of [
  {},
  { goal: 'raw', outline: true },
  { level: 'O3', verify: true },
  { without: ['keep-smaller', 'ssa'] },
].entries()) {
  test(`hints stay on their branches and stay true, with ${JSON.stringify(options)}`, async () => {
    const input = await wat(generated(seed + 1));
    const { bytes } = await optimize(input, options);
    assert.ok(assertHintsAreTrue(bytes) > 50);
    const branches = branchesOf(bytes);
    const share = branches.filter(({ hint }) => hint !== undefined).length / branches.length;
    assert.ok(share > (options.outline ? 0.5 : 0.97), `${share}`);
  });
}

test('hints change no code', async () => {
  const input = await wat(generated(9));
  const [hinted, bare] = [await optimize(input), await optimize(withoutCustomSections(input))];
  assert.deepEqual(withoutCustomSections(hinted.bytes), bare.bytes);
});

test('the hints stand before the code, and count neither as removed nor as saved', async () => {
  const input = await fault('branch_hint');
  const { bytes, report } = await optimize(input, { without: [], level: 'O3' });
  assert.deepEqual(
    branchesOf(bytes).map(({ hint }) => hint),
    [0],
  );
  const ids = splitSections(bytes).map(({ id }) => id);
  assert.equal(ids[ids.indexOf(SectionId.code) - 1], SectionId.custom);
  assert.deepEqual([report.removedSections, report.warnings], [[], []]);
  assert.equal(
    report.stages.reduce((sum, { saved }) => sum + saved, 0),
    input.length - bytes.length,
  );
});

async function hintsAfter(code: string, options = {}) {
  const { bytes } = await optimize(await wat(`(module ${IMPORTS} (func (export "f") (local i32) ${code}))`), options);
  return { bytes, isHinted: branchesOf(bytes).map(({ hint }) => hint !== undefined) };
}

test('two tests that become one keep a hint only if theirs decide it', async () => {
  for (const [low, first, high, second, expected] of [
    [5, false, 94, false, true],
    [90, true, 94, undefined, true],
    [5, undefined, 10, true, true],
    [5, false, 10, undefined, false],
  ] as const) {
    const { bytes, isHinted } = await hintsAfter(`
      call $roll local.tee 0 i32.const ${low} i32.lt_s ${hint(first)} br_if 0
      local.get 0 i32.const ${high} i32.gt_s ${hint(second)} br_if 0 (call $log (local.get 0))`);
    assert.deepEqual(isHinted, [expected]);
    assertHintsAreTrue(bytes);
  }
});

test('merged tails keep a hint only if they agree on it', async () => {
  const tail = (isLikely) =>
    `${times(9, (at) => `(call $log (i32.const ${at}))`)} call $roll ${hint(isLikely)} br_if 1`;
  for (const other of [true, false, undefined]) {
    const arms = `(call $log (call $roll)) ${tail(true)} else ${tail(other)}`;
    const { isHinted } = await hintsAfter(`call $roll if ${arms} end (call $log (i32.const 9))`, { goal: 'raw' });
    assert.deepEqual(isHinted, [false, other === true]);
  }
});

test('a branch loses its hint when the runs that made it true go past it', async () => {
  const { bytes } = await hintsAfter(`
    call $roll i32.const 90 i32.lt_u ${hint(true)}
    if (result i32) (call $log (i32.const 1)) i32.const 1 else call $roll i32.const 10 i32.lt_u end
    ${hint(true)} if (call $log (i32.const 2)) end`);
  assert.equal(assertHintsAreTrue(bytes), 1);
});

test('a hinted test of a reference stays an if or a br_if', async () => {
  const text = (isLikely) => `(module (type $t (func)) (func (export "f") (param (ref null $t))
    local.get 0 ref.is_null ${hint(isLikely)} br_if 0 local.get 0 call_ref $t))`;
  const branchesAfter = async (isLikely) => branchesOf((await optimize(await wat(text(isLikely)))).bytes);
  assert.deepEqual(await branchesAfter(undefined), []);
  assert.notEqual((await branchesAfter(false))[0].hint, undefined);
});

test('merged functions keep a hint only if they agree on it', async () => {
  const hintsOfMerged = async (first: boolean, second: boolean) => {
    const twin = (name: string, isLikely: boolean): string =>
      `(func ${name} call $roll ${hint(isLikely)} if (call $log (i32.const 1)) end)`;
    const { bytes } = await optimize(
      await wat(`(module ${IMPORTS} (table 2 funcref) (elem (i32.const 0) $a $b) ${twin('$a', first)} ${twin('$b', second)}
        (func (export "f") (call_indirect (call $roll))))`),
    );
    return branchesOf(bytes).map(({ hint }) => hint);
  };
  assert.deepEqual(await hintsOfMerged(true, true), [1]);
  assert.deepEqual(await hintsOfMerged(true, false), [undefined]);
});
