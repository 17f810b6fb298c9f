/** Ends the process, naming the seed, when one seed takes far too long. It counts CPU time, so load does not set it off. */
import { Worker } from 'node:worker_threads';

const CPU_SECONDS = 120;

// The main thread may be stuck in a loop, so the watcher has a thread of its own and writes to the descriptor itself.
const WATCHER = `
  const current = require('node:worker_threads').workerData;
  let seed, since;
  setInterval(() => {
    if (current[0] !== seed) [seed, since] = [current[0], process.cpuUsage()];
    if (process.cpuUsage(since).user < ${CPU_SECONDS}e6) return;
    require('node:fs').writeSync(2, 'seed ' + seed + ' hangs\\n');
    process.kill(process.pid, 'SIGKILL');
  }, 1000);
`;

/** Checks `count` seeds in turn, and yields the account of each failure. */
export async function* failures(
  check: (seed: number) => Promise<string | undefined>,
  first: number,
  count: number,
): AsyncGenerator<string> {
  const current = new Float64Array(new SharedArrayBuffer(8));
  const watcher = new Worker(WATCHER, { eval: true, execArgv: [], workerData: current });
  watcher.unref();
  const neverSettled = (): void => console.error(`seed ${current[0]} never finished`);
  process.on('exit', neverSettled);
  try {
    for (let seed = first; seed < first + count; seed++) {
      current[0] = seed;
      const failure = await check(seed);
      if (failure) yield failure;
    }
  } finally {
    process.off('exit', neverSettled);
    await watcher.terminate();
  }
}
