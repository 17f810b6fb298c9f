/** Starts a run. All but tiny inputs get a thread of their own, which spares the caller's and frees all on exit. */
import { availableParallelism } from 'node:os';
import { sniff } from '../program/sniff.js';
import { InputError } from '../support/errors.js';
import { startThread } from './start-thread.js';
import type { FileJob } from './optimize-file.js';
import type { Message } from './thread.js';
import { debugRequestFrom, type InternalOptions, type OptimizeOptions, settingsFrom } from './options.js';
import type { OptimizeResult } from './result.js';

const MAX_BYTES_IN_PLACE = 12_000;

async function optimizeInThread(job: FileJob, { signal, onProgress }: OptimizeOptions): Promise<OptimizeResult> {
  const worker = startThread({ job });
  const finished = new AbortController();
  try {
    return await new Promise((resolve, reject) => {
      signal?.addEventListener('abort', () => reject(signal.reason), { signal: finished.signal });
      worker.on('error', reject);
      worker.on('exit', () => reject(new Error('the optimizer stopped before it had a result')));
      worker.on('message', (message: Message) => {
        if ('result' in message) resolve(message.result);
        else if ('refusal' in message) reject(new InputError(message.refusal));
        else Promise.resolve(message.progress).then(onProgress).catch(reject);
      });
    });
  } finally {
    finished.abort();
    const stopped = worker.terminate();
    // A thread cannot stop inside the compressor, and a caller who aborts does not want to wait for that.
    if (!signal?.aborted) await stopped;
  }
}

export async function optimizeWith(bytes: Uint8Array, options: InternalOptions = {}): Promise<OptimizeResult> {
  const { signal, onProgress, jobs = availableParallelism(), ownsProcess = false } = options;
  if (!Number.isInteger(jobs) || jobs < 1) throw new InputError(`jobs must be a whole number from 1, not ${jobs}`);
  signal?.throwIfAborted();
  // Before the copy, so that a file past the size limit is refused at once.
  sniff(bytes);
  // A copy, so that the caller may reuse its buffer at once.
  const input = new Uint8Array(bytes);
  const job = { input, settings: settingsFrom(options), debug: debugRequestFrom(options), jobs, ownsProcess };
  if (bytes.length > MAX_BYTES_IN_PLACE) return optimizeInThread(job, options);
  const { optimizeFile } = await import('./optimize-file.js');
  return optimizeFile(job, (progress) => {
    signal?.throwIfAborted();
    onProgress?.(progress);
  });
}
