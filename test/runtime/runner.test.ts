import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { describe, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { Runners } from '#src/runtime/runner.js';
import { folderWith } from '../support/scratch.js';

const RUNNER = import.meta.resolve('#src/runtime/runner.js');
/** Answers with the number of jobs that this runner has been given. */
const THREAD = `import { parentPort } from 'node:worker_threads';
  import { serveJobs } from '${RUNNER}';
  import { InputError } from '${import.meta.resolve('#src/support/errors.js')}';
  let count = 0;
  serveJobs(parentPort, async ({ does }, onProgress) => {
    onProgress(++count);
    if (does === 'refuse') throw new InputError('no good');
    if (does === 'fail') throw new Error('broken');
    if (does === 'hang') await new Promise(() => {});
    return count;
  });`;
const entry = pathToFileURL(`${folderWith({ 'thread.mjs': THREAD })}/thread.mjs`);

for (const kind of ['thread', 'process']) {
  describe(`a runner in a ${kind}`, () => {
    test('stays after a result or a refusal, but not after a fault, an abort or a job that says so', async () => {
      const runners = new Runners(entry, kind);
      const run = (does, listeners = {}) => runners.run({ does }, listeners, true);
      assert.deepEqual([await run(), await run()], [1, 2]);
      await assert.rejects(run('refuse'), { name: 'InputError', message: 'no good' });
      assert.equal(await run(), 4);
      await assert.rejects(run('fail'), /broken/);
      assert.equal(await run(), 1);
      const stop = new AbortController();
      await assert.rejects(run('hang', { signal: stop.signal, onProgress: () => stop.abort() }), {
        name: 'AbortError',
      });
      assert.deepEqual([await runners.run({}, {}, false), await run()], [1, 1]);
      assert.deepEqual(await Promise.all([run(), run()]), [2, 1]);
    });

    test('ends when no job comes', async (t) => {
      t.mock.timers.enable({ apis: ['setTimeout'] });
      const runners = new Runners(entry, kind);
      await runners.run({}, {}, true);
      t.mock.timers.tick(5000);
      assert.equal(await runners.run({}, {}, false), 1);
    });

    test('keeps its caller alive only while it works', () => {
      // With the clock held, only a runner that lets go of the process can let it end.
      const code = `import { Runners } from '${RUNNER}';
        globalThis.setTimeout = () => setInterval(() => {}, 1e9);
        const runners = new Runners(new URL('${entry}'), '${kind}');
        console.log(await runners.run({}, {}, true), await runners.run({}, {}, true));`;
      const printed = execFileSync(process.execPath, ['--input-type=module', '-e', code], { timeout: 60_000 });
      assert.equal(String(printed), '1 2\n');
    });
  });
}
