/** A short run of the fuzzer. It has a process of its own, since `economize` changes the compressors. */
import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { test } from 'node:test';
import { optimizeWith } from '#src/run/optimize.js';
import { decodeBody } from '#src/wasm/decode-code.js';
import { decodeModule } from '#src/wasm/decode-module.js';
import { encodeBody } from '#src/wasm/encode-code.js';
import { encodeModule } from '#src/wasm/encode-module.js';
import { withFields } from '#src/wasm/instr.js';
import { op } from '#src/wasm/ops.js';
import { difference } from '../support/behaviour.js';
import { fixture, wat } from '../support/wat.js';
import { economize } from './economize.js';
import { checkMiscompile, tally } from './miscompiles.js';
import { checkMutant } from './mutants.js';
import { checkProgram } from './programs.js';
import { failures } from './watchdog.js';

economize();

async function firstFailure(check, count) {
  for await (const failure of failures(check, 0, count)) return failure;
  return undefined;
}

test('generated programs behave the same once optimized', async () => {
  assert.ifError(await firstFailure((seed) => checkProgram(seed, 60), 60));
});

test('damaged files get a short error, or are optimized', async () => {
  assert.ifError(await firstFailure(checkMutant, 200));
});

for (const name of readdirSync(new URL('../../fixtures/fuzz/found', import.meta.url))) {
  test(`${name} behaves the same once optimized`, async () => {
    const input = await wat(fixture(`fuzz/found/${name}`));
    const calls = [0, 1, 100].map((argument) => ({ name: 'f', args: [argument] }));
    for (const [effort, ...off] of [['normal'], ['fast'], ['normal', 'module'], ['normal', 'module', 'ssa']]) {
      const { bytes } = await optimizeWith(input, { fallbacks: false, effort, without: ['keep-smaller', ...off] });
      assert.ifError(await difference(input, bytes, calls));
    }
  });
}

test('a miscompiled program is shrunk, and reported with its seed', async () => {
  const subtractInsteadOfAdd = async (input) => {
    const module = decodeModule(input);
    const change = (each) => (each.op === op('i64.add') ? withFields(each, { op: op('i64.sub') }) : each);
    const bodies = module.bodies.map(decodeBody).map((body) => encodeBody({ ...body, code: body.code.map(change) }));
    return { bytes: encodeModule({ ...module, bodies }) };
  };
  const failure = await firstFailure((seed) => checkProgram(seed, 30, subtractInsteadOfAdd), 300);
  assert.match(failure, /^program \d+ of size 30.*behaviour differs/);
  const [shrunk] = failure.split('became');
  assert.match(shrunk, /i64\.add/);
  const code = shrunk.slice(shrunk.search(/^ {2}\(func /m));
  assert.ok(code.split('\n').length < 80, shrunk);
});

test('no damaged output that runs differently is shown equal, and a checker that shows all is caught', async () => {
  for (let seed = 0; seed < 60; seed++) assert.ifError(await checkMiscompile(seed));
  assert.ok(tally.damaged > 50);
  const failures = [];
  for (let seed = 0; seed < 40; seed++) failures.push(await checkMiscompile(seed, () => true));
  assert.match(failures.find(Boolean), /was shown equal, but/);
});
