import assert from 'node:assert/strict';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { Worker } from 'node:worker_threads';
import { defaultJobs } from '#src/runtime/capacity.js';
import { Pool } from '#src/runtime/pool.js';
import { folderWith } from '../support/scratch.js';

const GIB = 2 ** 30;
const jobsOn = (files, memoryBytes = 64 * GIB, inputBytes = 1e6) =>
  defaultJobs(inputBytes, { cores: 32, memoryBytes, read: (path) => files[path] ?? '' });

test('the default number of threads keeps to the cores, a CPU quota and the memory', () => {
  assert.equal(jobsOn({}), 32);
  assert.equal(jobsOn({ '/proc/self/cgroup': '0::/\n', '/sys/fs/cgroup/cpu.max': 'max 100000\n' }), 32);
  assert.equal(jobsOn({ '/proc/self/cgroup': '0::/\n', '/sys/fs/cgroup/cpu.max': '150000 100000\n' }), 2);
  const nested = { '/proc/self/cgroup': '0::/pod/job\n', '/sys/fs/cgroup/pod/job/cpu.max': '800000 100000\n' };
  assert.equal(jobsOn(nested), 8);
  assert.equal(jobsOn({ ...nested, '/sys/fs/cgroup/pod/cpu.max': '300000 100000\n' }), 3);
  const older = (quota) => ({
    '/sys/fs/cgroup/cpu/cpu.cfs_quota_us': `${quota}\n`,
    '/sys/fs/cgroup/cpu/cpu.cfs_period_us': '100000\n',
  });
  assert.deepEqual([jobsOn(older(400_000)), jobsOn(older(-1))], [4, 32]);
  assert.deepEqual([jobsOn({}, 2 * GIB), jobsOn({}, 2 * GIB, 14e6), jobsOn({}, GIB / 4)], [6, 2, 1]);
});

const TASKS = `import { isMainThread, parentPort } from 'node:worker_threads';
  import { serveTasks } from '${import.meta.resolve('#src/runtime/pool.js')}';
  export const tasks = {
    add: (input, common) => ({ sum: input + (common?.step ?? 0), isMainThread }),
    fail() { throw new Error('no good'); },
    crash: () => new Promise(() => setImmediate(() => { throw new Error('lost'); })),
  };
  if (!isMainThread) serveTasks(parentPort, tasks);`;

async function withPool(mayRun, use) {
  const url = pathToFileURL(`${folderWith({ 'tasks.mjs': TASKS })}/tasks.mjs`);
  const { tasks } = await import(url.href);
  const pool = new Pool(tasks);
  pool.resize(2, mayRun, () => new Worker(url, { execArgv: [] }));
  await use(pool, tasks).finally(() => pool.resize(1));
}

test('a pool uses the calling thread and its worker, and gives each job its own common value', () =>
  withPool(
    () => true,
    async (pool, { add }) => {
      const commons = [{ step: 100 }, undefined, { step: 200 }];
      const inputs = Array.from({ length: 30 }, (_, at) => at);
      const results = await Promise.all(inputs.map((at) => pool.run(add, at, commons[(at >> 1) % 3])));
      assert.deepEqual(
        results.map(({ sum }) => sum),
        inputs.map((at) => at + [100, 0, 200][(at >> 1) % 3]),
      );
      assert.equal(new Set(results.map(({ isMainThread }) => isMainThread)).size, 2);
    },
  ));

test('a task stays on its threads, a failure ends only its job, and the others take over from a lost worker', () =>
  withPool(
    (_, thread) => thread === 1,
    async (pool, { add, fail, crash }) => {
      await assert.rejects(pool.run(fail, 0), /no good/);
      assert.equal((await pool.run(add, 1)).isMainThread, false);
      await assert.rejects(pool.run(crash, 0), /lost/);
      assert.equal((await pool.run(add, 1)).isMainThread, true);
    },
  ));
