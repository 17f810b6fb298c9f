import assert from 'node:assert/strict';
import { test } from 'node:test';
import { optimizeWith } from '#src/optimize.js';
import { settingsFrom } from '#src/options.js';
import { Driver } from '#src/support/driver.js';
import { wat } from '../support/wat.js';

const step = (name: string, applies: (n: number) => boolean, next: (n: number) => number) => ({
  name,
  run(unit) {
    if (!applies(unit.n)) return false;
    unit.n = next(unit.n);
    return true;
  },
});
const isEven = (n: number) => n % 2 === 0;
const half = (n: number) => n / 2;
const isOddAboveOne = (n: number) => n > 1 && !isEven(n);
const PASSES = [step('halve', isEven, half), step('decrement', isOddAboveOne, (n) => n - 1)];
const INSPECTOR = { print: ({ n }) => `${n}`, verify: ({ n }) => assert.notEqual(n, 3, 'three') };

function drive(n: number, options = {}, rounds = 10) {
  const [unit, log] = [{ n }, {}];
  new Driver(settingsFrom(options), log).repeat(PASSES, unit, INSPECTOR, rounds);
  return { ...unit, ...log };
}

test('passes repeat until nothing changes, within their rounds, less the skipped ones', () => {
  assert.deepEqual(drive(20), { n: 1 });
  assert.deepEqual(drive(20, {}, 1), { n: 10 });
  assert.deepEqual(drive(20, { skipPasses: ['decrement'] }), { n: 5 });
});

test('a pass can be timed, and printed after', () => {
  const { timings, dumps } = drive(20, { timings: true, printAfter: ['decrement'] });
  assert.deepEqual(Object.keys(timings), ['halve', 'decrement']);
  assert.deepEqual(dumps, [{ pass: 'decrement', text: '4' }]);
});

test('without fall-backs, a pass that leaves a bad unit is named', () => {
  assert.deepEqual(drive(6), { n: 1 });
  assert.throws(() => drive(6, { fallbacks: false }), /after halve: three/);
});

test('a pass of any list can be printed by its name, and another name is refused', async () => {
  const input = await wat('(module (func) (func (export "f") (result i32) (i32.add (i32.const 1) (i32.const 2))))');
  const { report } = await optimizeWith(input, { printAfter: ['remove-unreachable', 'combine'] });
  assert.deepEqual(
    report.dumps.map(({ pass }) => pass),
    ['remove-unreachable', 'combine'],
  );
  await assert.rejects(
    optimizeWith(input, { skipPasses: ['inlining'] }),
    /no pass is named "inlining"; there are .*inline/,
  );
});
