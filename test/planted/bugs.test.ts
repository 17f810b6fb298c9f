import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { describe, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { BUGS } from './bugs.js';

const HUNT = fileURLToPath(new URL('./hunt.ts', import.meta.url));

for (const [stage, bugs] of Object.entries(BUGS)) {
  describe(`--verify catches a bug in ${stage}`, { concurrency: 2 }, () => {
    for (const bug of bugs) {
      test(bug.name, async (t) => {
        const { stdout } = await promisify(execFile)(process.execPath, ['--import', 'tsx', HUNT, JSON.stringify(bug)]);
        assert.match(stdout, /found different/);
        t.diagnostic(stdout.trim());
      });
    }
  });
}
