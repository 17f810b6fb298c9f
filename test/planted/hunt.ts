/**
 * Optimizes programs with one bug planted, until the checker finds a function different, and prints where it did.
 * Nothing runs for that. Each output is run afterwards, since `onlyVerified` must have kept the bug out of it.
 */
import assert from 'node:assert/strict';
import { register } from 'node:module';
import type { Bug } from './bugs.js';

const MOST_PROGRAMS = 1000;

const bug: Bug = JSON.parse(process.argv[2]);
register('./plant.js', import.meta.url, { data: bug });
const { wat } = await import('../support/wat.js');
const { fixture } = await import('../support/fixtures.js');
const { optimizeWith } = await import('#src/optimize.js');
const { economize } = await import('../fuzz/economize.js');
const { encodeProgram, generateProgram } = await import('../fuzz/generate/program.js');
const { DEFAULT_SIZE } = await import('../fuzz/programs.js');
const { difference } = await import('../support/behaviour.js');

async function* inputs({ input }: Bug) {
  if (typeof input === 'string') {
    yield { name: input, bytes: await wat(fixture(input)), calls: [{ name: 'f', args: [1] }] };
    return;
  }
  for (let seed = input; seed < input + MOST_PROGRAMS; seed++) {
    const program = generateProgram(seed, DEFAULT_SIZE);
    yield { name: `program ${seed}`, bytes: encodeProgram(program), calls: program.calls };
  }
}

economize();
for await (const { name, bytes, calls } of inputs(bug)) {
  const output = await optimizeWith(bytes, { onlyVerified: true, jobs: 1, without: ['keep-smaller'] });
  assert.equal(await difference(bytes, output.bytes, calls), undefined, name);
  if (output.report.verified.different === 0) continue;
  console.log(`${name}: ${output.report.fallbacks.find(({ reason }) => reason.includes('different'))?.reason}`);
  break;
}
