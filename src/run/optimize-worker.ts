/** The thread that a run has to itself. */
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { InputError } from '../support/errors.js';
import { optimizeFile } from './optimize-file.js';
import type { Progress } from './options.js';
import type { OptimizeResult } from './result.js';

export type Message = { progress: Progress } | { result: OptimizeResult } | { refusal: string };

const send = (message: Message): void => (parentPort as MessagePort).postMessage(message);

try {
  send({ result: await optimizeFile(workerData, (progress) => send({ progress })) });
} catch (error) {
  // An error loses its class on the way to another thread.
  if (!(error instanceof InputError)) throw error;
  send({ refusal: error.message });
}
