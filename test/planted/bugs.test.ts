import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { describe, test } from 'node:test';
import { economize } from '../fuzz/economize.js';
import { BUGS, type Bug } from './bugs.js';
import { DECLARATION_BUGS } from './declaration-bugs.js';
import { ROWS_OF_CODE, ROWS_OF_TESTS, ROWS_OF_THE_FINAL_CHECK } from './guarantee-bugs.js';
import { generatedInput, type Input, writtenInput } from './inputs.js';
import { type Guard, plant } from './plant.js';

const MOST_PROGRAMS = 150;
/** The generated programs on which the guards are watched, and on how many inputs each is then switched off. */
const PROGRAMS_FOR_GUARDS = 60;
const INPUTS_PER_GUARD = 2;

const MODULE_PASSES = readdirSync(new URL('../../src/interprocedural', import.meta.url), { recursive: true })
  .filter((name) => name.endsWith('.ts'))
  .map((name) => `src/interprocedural/${name.slice(0, -'.ts'.length)}`)
  .sort();

const [inCode, inDeclarations] = [BUGS, DECLARATION_BUGS].map((lists) => Object.values(lists).flat());
const ofRows = [ROWS_OF_THE_FINAL_CHECK, ROWS_OF_TESTS].flatMap((rows) => Object.values(rows));
economize();
const { optimize, guards, fired } = await plant([...inCode, ...inDeclarations, ...ofRows], MODULE_PASSES);

/** A crash of the optimizer also leaves a fall-back, but shows nothing about the checker. */
const BY_A_CHECK = /changed|found different|not shown equal|failed its check|larger than the input/;
const refusalsIn = ({ fallbacks }): string[] =>
  fallbacks.map(({ reason }) => reason).filter((reason) => BY_A_CHECK.test(reason));

/** Why a check stopped the bug, if it did and had no reason to without it. Either way, the output must be right. */
async function stopOf(bug: Bug, input: Input, flags: object): Promise<string | undefined> {
  const options = { without: ['keep-smaller'], ...flags, ...bug.options };
  const { bytes, report } = await optimize(bug, input.bytes, options);
  assert.ifError(await input.differenceOf(bytes));
  if (refusalsIn(report).length === 0) return undefined;
  const usual = refusalsIn((await optimize(undefined, input.bytes, options)).report);
  return refusalsIn(report).find((reason) => !usual.includes(reason));
}

async function assertStopped(t, bug: Bug, flags: object): Promise<void> {
  for (let at = 0; at < (typeof bug.input === 'string' ? 1 : MOST_PROGRAMS); at++) {
    const input = typeof bug.input === 'string' ? await writtenInput(bug.input) : generatedInput(bug.input + at);
    const stop = await stopOf(bug, input, flags);
    if (stop) return t.diagnostic(`${input.name}: ${stop}`);
  }
  assert.fail('no check stopped it');
}

for (const [stage, bugs] of Object.entries(BUGS)) {
  describe(`--only-verified stops a bug in ${stage}`, () => {
    for (const bug of bugs) test(bug.name, (t) => assertStopped(t, bug, { onlyVerified: true }));
  });
}

for (const [stage, bugs] of Object.entries(DECLARATION_BUGS)) {
  describe(`a default run, and --only-verified, stop a bug in the declarations that comes from ${stage}`, () => {
    for (const bug of bugs) {
      test(bug.name, async (t) => {
        for (const flags of [{}, { onlyVerified: true }]) await assertStopped(t, bug, flags);
      });
    }
  });
}

describe('the guarantees', () => {
  test('each has a bug', () => {
    const [, table] = readFileSync(new URL('../../docs/guarantees.md', import.meta.url), 'utf8').split(/^## .*$/m);
    const rows = [...table.matchAll(/^\| (\w[\w ]*) \|/gm)].map(([, row]) => row);
    assert.deepEqual(
      rows.sort(),
      Object.keys({ ...ROWS_OF_CODE, ...ROWS_OF_THE_FINAL_CHECK, ...ROWS_OF_TESTS }).sort(),
    );
    for (const name of Object.values(ROWS_OF_CODE))
      assert.ok(
        inCode.some((bug) => bug.name === name),
        name,
      );
  });

  for (const [row, bug] of Object.entries(ROWS_OF_THE_FINAL_CHECK))
    test(`${row}: ${bug.name}`, (t) => assertStopped(t, bug, {}));

  for (const [row, bug] of Object.entries(ROWS_OF_TESTS)) {
    test(`${row}: ${bug.name}`, async () => {
      const { bytes } = await writtenInput(bug.input as string);
      const holdsWith = (planted) => bug.holds(async (options) => (await optimize(planted, bytes, options)).bytes);
      assert.deepEqual([await holdsWith(undefined), await holdsWith(bug)], [true, false]);
    });
  }
});

test('whichever guard of a module pass is removed, what is shown equal behaves the same', async (t) => {
  const sources = new Set(
    [...inCode, ...inDeclarations].map(({ input }) => input).filter((each) => typeof each === 'string'),
  );
  const inputs = [
    ...(await Promise.all([...sources].map(writtenInput))),
    ...Array.from({ length: PROGRAMS_FOR_GUARDS }, (_, seed) => generatedInput(seed)),
  ].sort((a, b) => a.bytes.length - b.bytes.length);
  const trials = new Map<Guard, { input: Input; options: object; usual: Uint8Array }[]>();
  for (const [at, input] of inputs.entries()) {
    const flags = [{ goal: 'raw' }, { goal: 'raw', outline: true }, { goal: 'gzip', level: 'O3' }][at % 3];
    const options = { ...flags, onlyVerified: true, without: ['keep-smaller', 'ssa', 'stack', 'pack'] };
    fired.clear();
    const { bytes: usual } = await optimize(undefined, input.bytes, options);
    for (const guard of fired) trials.set(guard, [...(trials.get(guard) ?? []), { input, options, usual }]);
  }
  const stopped = new Set<Guard>();
  const failures: string[] = [];
  for (const [guard, all] of trials) {
    const stride = Math.ceil(all.length / (2 * INPUTS_PER_GUARD));
    for (const { input, options, usual } of all.filter((_, at) => at % stride === 0).slice(0, INPUTS_PER_GUARD)) {
      const { bytes, report } = await optimize(guard, input.bytes, options);
      const found = Buffer.compare(bytes, usual) === 0 ? undefined : await input.differenceOf(bytes);
      if (found) failures.push(`${guard.file} without "${guard.text}", on ${input.name}: ${found}`);
      if (refusalsIn(report).length > 0) stopped.add(guard);
      if (report.fallbacks.some(({ fault }) => fault) || stopped.has(guard)) break;
    }
  }
  t.diagnostic(
    `${guards.length} guards, ${trials.size} of them reached; without ${stopped.size}, a check stopped the result`,
  );
  assert.deepEqual(failures, []);
  assert.ok(stopped.size >= 25);
});
