/**
 * `npm test`: runs every `*.test.ts` under `test/`, but for the folders that have a script `test:<folder>` of their own.
 *
 * With a process for each file, most of the time would go into loading Binaryen and warming V8 up again. So each of a few
 * processes takes one file after another from a queue.
 */
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join, sep } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';

const TESTS = fileURLToPath(new URL('.', import.meta.url));
const MAX_PROCESSES = 4;

/** The suites that cross the source take longest, and then the long files. They go first, so that all processes end together. */
function quickTests(): string[] {
  const { scripts } = JSON.parse(readFileSync(join(TESTS, '../package.json'), 'utf8'));
  const folderOf = (file: string): string => file.split(sep)[0];
  const mirrorsSource = (file: string): number => Number(existsSync(join(TESTS, '../src', folderOf(file))));
  return readdirSync(TESTS, { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.test.ts') && !(`test:${folderOf(file)}` in scripts))
    .map((file) => ({ path: join(TESTS, file), group: mirrorsSource(file) }))
    .sort((a, b) => a.group - b.group || statSync(b.path).size - statSync(a.path).size)
    .map(({ path }) => path);
}

/** Says whether all its tests passed. */
async function runFrom(queue: string[]): Promise<boolean> {
  const child = fork(join(TESTS, 'support/test-process.ts'), {
    execArgv: [...process.execArgv, '--test-reporter=spec'],
    stdio: ['ignore', 'pipe', 'inherit', 'ipc'],
  });
  child.on('message', () => child.send({ file: queue.shift() }));
  const [[status], output] = await Promise.all([once(child, 'exit'), text(child.stdout as NodeJS.ReadableStream)]);
  process.stdout.write(output);
  return status === 0;
}

const queue = process.argv.length > 2 ? process.argv.slice(2) : quickTests();
const processes = Math.min(MAX_PROCESSES, availableParallelism(), queue.length);
const passed = await Promise.all(Array.from({ length: processes }, () => runFrom(queue)));
if (passed.includes(false) || queue.length > 0) {
  console.error('Some tests failed. Each process lists its failures after its totals.');
  process.exitCode = 1;
}
