/** Where each of our threads starts. */
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { loadBinaryen } from '../../lowering/binaryen/load.js';
import type { Progress } from '../options.js';
import type { OptimizeResult } from '../result.js';
import { serve } from '../runtime/pool.js';
import { InputError } from '../support/errors.js';
import { type FileJob, optimizeFile } from './optimize-file.js';
import type { Duty } from './start-thread.js';
import { TASKS } from './workers.js';

export type Message = { progress: Progress } | { result: OptimizeResult } | { refusal: string } | { fault: unknown };

const port = parentPort as MessagePort;
const send = (message: Message): void => port.postMessage(message);

async function runJob(job: FileJob): Promise<void> {
  try {
    send({ result: await optimizeFile(job, (progress) => send({ progress })) });
  } catch (error) {
    // An error loses its class on the way to another thread.
    if (!(error instanceof InputError)) throw error;
    send({ refusal: error.message });
  }
}

const duty: Duty = workerData;
if ('job' in duty) await runJob(duty.job);
else {
  serve(port, TASKS);
  // The run's own thread is still reading the module.
  if (duty.willLift) await loadBinaryen();
}
