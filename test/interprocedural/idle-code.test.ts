/** The passes that remove calls, globals and data which change nothing, with a near miss for each of their conditions. */
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { assemble } from '#lowering/binaryen/assemble.js';
import { optimizeWith } from '#src/optimize.js';
import { checkPass } from '#src/verify/check-pass.js';
import { Claims } from '#src/verify/claims.js';
import { decodeBody } from '#src/wasm/decode-code.js';
import { decodeModule } from '#src/wasm/decode-module.js';
import { assertSameCalls } from '../support/behaviour.js';
import { fault, fixture } from '../support/fixtures.js';
import { exportsOf } from '../support/modules.js';
import { programFrom } from '../support/packing.js';
import { times, wat } from '../support/wat.js';

const OPTIONS = { fallbacks: false, verify: true, jobs: 1, strip: true };
const N = '(local.get 0)';
const moduleOf = (fields, code) =>
  `(module (import "host" "log" (func $log (param i32))) ${fields} (func (export "f") (param i32) ${code}))`;

/** Whether the pass changes the module. What it leaves must do the same, and by default be shown equal. */
async function fires(pass, text, { args = [0, 1, 2], isShown = true } = {}) {
  const input = await wat(text);
  const { bytes, report } = await optimizeWith(input, {
    ...OPTIONS,
    goal: 'raw',
    printAfter: [pass],
    without: ['keep-smaller'],
  });
  await assertSameCalls(input, bytes, args);
  if (isShown) assert.deepEqual(report.verified.undecided, {});
  return report.dumps !== undefined;
}

function cases(pass, rows, options = {}) {
  describe(pass, () => {
    for (const [what, text, expected] of rows)
      test(what, async () => assert.equal(await fires(pass, text, options), expected));
  });
}

for (const [name, most, goal] of [
  ['similar_functions', 247, 'raw'],
  ['dropped_segment', 45],
  ['self_guarding_global', 49],
  ['run_once_calls', 87],
  ['empty_start', 34],
  ['unused_pure_call', 56],
]) {
  test(`${name} takes no more than wasm-opt's ${most} bytes, and is shown equal`, async () => {
    const { bytes, report } = await optimizeWith(await fault(name), { ...OPTIONS, goal });
    assert.ok(bytes.length <= most, `${bytes.length}`);
    assert.deepEqual(report.verified.undecided, {});
  });
}

const calling = (body) => moduleOf(`(memory 1) (func $g (param i32) (result i32) ${body})`, `(drop (call $g ${N}))`);
const IMPURE = {
  'may trap': `(i32.div_u (i32.const 1) ${N})`,
  loads: `(i32.load (i32.sub ${N} (i32.const 1)))`,
  'calls the host': `(call $log ${N}) ${N}`,
  loops: `(loop (br_if 0 (i32.eq ${N} (i32.const 9)))) ${N}`,
  recurses: `(if (result i32) (i32.eq ${N} (i32.const 9)) (then (call $g ${N})) (else ${N}))`,
};
cases('remove-pure-calls', [
  ['takes a function that branches', calling(`(if ${N} (then (return (i32.const 1)))) ${N}`), true],
  ...Object.entries(IMPURE).map(([what, body]) => [`leaves one that ${what}`, calling(body), false]),
]);

const SET = '(global.set $g (i32.const 1))';
const flagged = (code, more = '') => moduleOf(`(global $g ${more} (mut i32) (i32.const 0))`, code);
const SHOWN_GUARD = `(if (i32.eqz (global.get $g)) (then ${SET} (call $log ${N})))`;
cases('remove-unobserved-globals', [
  ['takes a guard that branches', flagged(`(block (br_if 0 (global.get $g)) ${SET}) (call $log ${N})`), true],
  ['takes a guard that returns', flagged(`(call $log ${N}) (if (global.get $g) (then (return))) ${SET}`), true],
  ['takes a counter', flagged(`(global.set $g (i32.add (global.get $g) ${N}))`), true],
  ['leaves an exported global', flagged(`(global.set $g (i32.add (global.get $g) ${N}))`, '(export "g")'), false],
  ['leaves a guard of a call', flagged(SHOWN_GUARD), false],
  ['leaves a guard that skips a call', flagged(`(block (br_if 1 (global.get $g)) ${SET}) (call $log ${N})`), false],
  [
    'leaves a divisor',
    flagged(`(global.set $g (i32.div_u ${N} (i32.sub (global.get $g) (i32.const 1)))) ${SET}`),
    false,
  ],
]);

const once = (body, code) => moduleOf(`(global $g (mut i32) (i32.const 0)) (func $once ${body})`, code);
const WORK = times(6, (at) => `(call $log (i32.const ${at}))`);
const [GUARDED, CALL] = [`(block (br_if 0 (global.get $g)) ${SET} ${WORK})`, '(call $once)'];
const NOT_REPEATS = {
  'after one that may be skipped': once(GUARDED, `(if ${N} (then ${CALL})) ${CALL}`),
  'in the other arm': once(GUARDED, `(if ${N} (then ${CALL}) (else ${CALL}))`),
  'if the flag is cleared': once(GUARDED, `${CALL} (global.set $g ${N}) ${CALL}`),
  'if code follows the guard': once(`${GUARDED} (call $log (i32.const 9))`, `${CALL} ${CALL}`),
};
cases('remove-repeated-calls', [
  ['takes a call in a later block', once(GUARDED, `${CALL} (if ${N} (then ${CALL}))`), true],
  [
    'takes a guard written as an if',
    once(`(if (i32.eqz (global.get $g)) (then ${SET} ${WORK}))`, `${CALL} ${CALL}`),
    true,
  ],
  ...Object.entries(NOT_REPEATS).map(([what, text]) => [`leaves a call ${what}`, text, false]),
]);

cases('remove-idle-start', [['leaves one that may trap', moduleOf('(func $s unreachable) (start $s)', ''), false]]);

const elements = (code) => moduleOf('(table (export "t") 1 funcref) (elem $e func $log)', `${code} (elem.drop $e)`);
cases('remove-segment-drops', [
  ['takes that of an element segment', elements(''), true],
  ['leaves that of one that is read', elements('(table.init $e (i32.const 0) (i32.const 0) (i32.const 1))'), false],
]);

describe('the checker believes no claim', () => {
  async function isShownEqual(text, edited, claim) {
    const [before, after] = (await Promise.all([text, edited].map(wat))).map(programFrom);
    const claims = new Claims();
    claim(claims, decodeBody(before.bodies.at(-1)).code);
    const { functions, declaration } = checkPass(before, after, claims);
    return functions.size === 0 && declaration === undefined;
  }
  const lastCallIsIdle = (claims, code) =>
    claims.idleCalls.set(2, [code.findLastIndex(({ op }) => op.name === 'call')]);

  test('that a call is pure', async () => {
    const without = (text) => isShownEqual(text, text.replace(`(drop (call $g ${N}))`, ''), lastCallIsIdle);
    assert.ok(await without(calling(N)));
    for (const [what, body] of Object.entries(IMPURE)) assert.ok(!(await without(calling(body))), what);
  });

  test('that a call is a repeat', async () => {
    const without = (text) => isShownEqual(text, text.replace(/(.*)\(call \$once\)/s, '$1'), lastCallIsIdle);
    assert.ok(await without(once(GUARDED, `${CALL} ${CALL}`)));
    for (const [what, text] of Object.entries(NOT_REPEATS)) assert.ok(!(await without(text)), what);
  });

  test('that a global is unobserved', async () => {
    const text = flagged(SHOWN_GUARD);
    const edited = text.replace(SET, '').replace('(mut i32)', 'i32');
    assert.ok(!(await isShownEqual(text, edited, (claims) => claims.unobservedGlobals.add(0))));
  });
});

describe('cut-passive-zeros', () => {
  const copying = (code, limits = '1') =>
    moduleOf(`(memory (export "m") ${limits}) (data $d "first${'\\00'.repeat(2000)}last")`, code);
  const copy = (address, start = 0, length = 2009) =>
    `(memory.init $d ${address} (i32.const ${start}) (i32.const ${length}))`;
  const DIRTY = '(memory.fill (i32.const 0) (i32.const 7) (i32.const 65536))';
  const options = { args: [64, 65536 - 2009, 65536 - 2008, -8, 0], isShown: false };

  test("takes no more than wasm-opt's 97 bytes", async () => {
    const text = copying(copy('(i32.const 64)')).replace('"m"', '"memory"').replace('(param i32) (m', '(m');
    assert.ok((await optimizeWith(await wat(text), { ...OPTIONS, goal: 'raw' })).bytes.length <= 97);
  });

  for (const [what, code, expected] of [
    ['writes the zeros, and nothing if the copy does not fit', `${DIRTY} ${copy(N)}`, true],
    ['writes nothing once the segment is dropped', `${DIRTY} ${copy(N)} (data.drop $d)`, true],
    ['takes parts of a segment', `${DIRTY} ${copy(N, 2, 1000)} ${copy('(i32.const 4000)', 1500, 507)}`, true],
    ['leaves a range that is not constant', `(memory.init $d (i32.const 0) (i32.const 0) ${N})`, false],
    ['leaves a range past the end', copy(N, 1), false],
  ]) {
    test(what, async () => assert.equal(await fires('cut-passive-zeros', copying(code), options), expected));
  }

  test('fills only the gaps in a shared memory', async () => {
    const input = await wat(copying(`${DIRTY} ${copy('(i32.const 64)')}`, '1 1 shared'));
    const { bytes } = await optimizeWith(input, { ...OPTIONS, goal: 'raw' });
    const [before, after] = [input, bytes].map((each) => exportsOf(each, { host: { log() {} } }));
    for (const { f } of [before, after]) f(0);
    assert.deepEqual(new Uint8Array(after.m.buffer), new Uint8Array(before.m.buffer));
    const constants = decodeBody(decodeModule(bytes).bodies[0]).code.map(({ constant }) => constant);
    assert.deepEqual([constants.includes(2000), constants.includes(2009)], [true, false]);
  });
});

describe('a call that the module marks as removable', () => {
  // Only Binaryen's assembler writes its annotations.
  const binaryOf = (text) => (text.includes('(@binaryen') ? assemble(text) : wat(text));
  const importsOf = async (text, options = {}) =>
    decodeModule((await optimizeWith(await binaryOf(text), { ...OPTIONS, ...options })).bytes).imports.map(
      ({ name }) => name,
    );

  for (const name of ['call_without_effects', 'removable_if_unused']) {
    const text = fixture(`faults/${name}.wat`);

    test(`goes in ${name}, which is not called verified`, async () => {
      const { bytes, report } = await optimizeWith(await binaryOf(text), OPTIONS);
      assert.deepEqual([bytes.length, report.verified.wholeBytes, report.verified.different], [35, 0, 0]);
      assert.ok((await importsOf(text, { onlyVerified: true })).includes('intern'));
    });

    test(`stays in ${name} if its result is used`, async () => {
      assert.ok((await importsOf(text.replace('(drop ', '(local.set 0 '))).includes('intern'));
    });
  }

  test('does not take with it the calls of a function with the same code', async () => {
    const body = `(param i32) (result i32) ${WORK} ${N}`;
    const fields = `(@binaryen.removable.if.unused) (func $marked ${body}) (func $plain ${body})`;
    const calls = `(call $log (call $marked ${N})) (call $log (call $marked (i32.const 4))) (drop (call $plain ${N}))`;
    const input = await assemble(moduleOf(fields, `${calls} (drop (call $plain (i32.const 5)))`));
    await assertSameCalls(input, (await optimizeWith(input, OPTIONS)).bytes);
    assert.deepEqual(await importsOf(moduleOf(fields, `(drop (call $marked ${N}))`)), []);
  });
});
