/**
 * Proves every rule at every shape, checks the analyses, and checks the prover against the engine.
 *
 *   npm run prove                     everything
 *   npm run prove -- shift 'a mask'   only the rules of those groups, or with those words in their names
 */

import { fork } from 'node:child_process';
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { listRules } from '#src/combine/rules/index.js';
import { plural } from '#src/report/text.js';
import { TESTED_ONLY } from './tested-only.js';
import type { Job } from './worker.js';

const filters = process.argv.slice(2);
const rules = listRules().filter(
  ({ name, group }) => filters.length === 0 || filters.some((filter) => group === filter || name.includes(filter)),
);
const CHECKS: Job[] = ['the analyses', 'the prover itself', 'the spellings'];
const jobs: Job[] = [
  ...CHECKS.filter((check) => filters.length === 0 || filters.includes(check as string)),
  ...rules.flatMap(({ name, text }) => text.split('\n').map((form) => ({ rule: name, text: form }))),
];
if (jobs.length === 0) {
  console.error(`no group is named ${filters.join(' or ')}, and no rule has that in its name`);
  process.exit(2);
}

const failed = new Set<string>();

async function work(): Promise<void> {
  const worker = fork(new URL('./worker.ts', import.meta.url));
  const died = (code: number): never => {
    throw new Error(`the prover's process ended with ${code}`);
  };
  worker.on('exit', died);
  await once(worker, 'message');
  for (let job = jobs.shift(); job; job = jobs.shift()) {
    worker.send(job);
    const [problems] = await once(worker, 'message');
    const name = typeof job === 'string' ? job : job.rule;
    for (const problem of problems) console.log(`${name}\n  ${problem}`);
    if (problems.length > 0) failed.add(name);
  }
  worker.off('exit', died).kill();
}

await Promise.all(Array.from({ length: Math.min(availableParallelism(), Math.ceil(jobs.length / 10)) }, work));

const passed = rules.filter(({ name }) => !failed.has(name));
const tested = passed.filter(({ name }) => TESTED_ONLY.includes(name)).length;
const overReals = passed.filter(({ requires }) => requires === 'fast-math').length;
console.log(
  `${plural(passed.length - tested, 'rule')} proved (${overReals} of them fast-math, over the reals), ${tested} only tested, ${failed.size} failed`,
);
process.exitCode = failed.size > 0 ? 1 : 0;
