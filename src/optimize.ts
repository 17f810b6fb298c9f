/**
 * Starts a run. A tiny input stays on the calling thread, and the command gives any other a thread. A library call gets
 * a process instead, which may set V8's flags, and gives all its memory back to the system when it ends.
 */
import { fork } from 'node:child_process';
import { type EventEmitter, once } from 'node:events';
import { debugRequestFrom, type InternalOptions, type OptimizeOptions, settingsFrom } from './options.js';
import type { FileJob } from './pipeline/optimize-file.js';
import { startThread } from './pipeline/start-thread.js';
import type { Message } from './pipeline/thread.js';
import { sniff } from './program/sniff.js';
import type { OptimizeResult } from './result.js';
import { defaultJobs } from './runtime/capacity.js';
import { InputError } from './support/errors.js';

const MAX_BYTES_IN_PLACE = 12_000;

interface Runner {
  events: EventEmitter;
  stop(): Promise<unknown>;
}

function inThread(job: FileJob): Runner {
  const thread = startThread({ job });
  return { events: thread, stop: () => thread.terminate() };
}

function inProcess(job: FileJob): Runner {
  const child = fork(new URL('./pipeline/child.js', import.meta.url), {
    execArgv: [],
    serialization: 'advanced',
    stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
  });
  const ended = once(child, 'exit').catch(() => {});
  child.send(job);
  return { events: child, stop: async () => child.kill('SIGKILL') && ended };
}

/** Other runtimes have other flags, and Node's permission model may forbid it. */
function canFork(): boolean {
  const { versions, permission } = process;
  return !versions.deno && !versions.bun && (permission?.has('child') ?? true);
}

async function resultOf({ events, stop }: Runner, { signal, onProgress }: OptimizeOptions): Promise<OptimizeResult> {
  const finished = new AbortController();
  try {
    return await new Promise((resolve, reject) => {
      signal?.addEventListener('abort', () => reject(signal.reason), { signal: finished.signal });
      events.on('error', reject);
      events.on('exit', () => reject(new Error('the optimizer stopped before it had a result')));
      events.on('message', (message: Message) => {
        // From a process, the bytes come as a view of the whole message.
        if ('result' in message) resolve({ ...message.result, bytes: new Uint8Array(message.result.bytes) });
        else if ('refusal' in message) reject(new InputError(message.refusal));
        else if ('fault' in message) reject(message.fault);
        else if ('progress' in message) Promise.resolve(message.progress).then(onProgress).catch(reject);
      });
    });
  } finally {
    finished.abort();
    const stopped = stop();
    // A thread cannot stop inside the compressor, and a caller who aborts does not want to wait for that.
    if (!signal?.aborted) await stopped;
  }
}

export async function optimizeWith(bytes: Uint8Array, options: InternalOptions = {}): Promise<OptimizeResult> {
  const { signal, onProgress, ownsProcess = false, needsSizes = true } = options;
  const isTiny = bytes.length <= MAX_BYTES_IN_PLACE;
  const { jobs = isTiny ? 1 : defaultJobs(bytes.length) } = options;
  if (!Number.isInteger(jobs) || jobs < 1) throw new InputError(`jobs must be a whole number from 1, not ${jobs}`);
  signal?.throwIfAborted();
  // Before the copy, so that a file past the size limit is refused at once.
  sniff(bytes);
  // A copy, so that the caller may reuse its buffer at once.
  const input = new Uint8Array(bytes);
  const job = {
    input,
    settings: settingsFrom(options),
    debug: debugRequestFrom(options),
    jobs,
    ownsProcess,
    needsSizes,
  };
  if (!isTiny) return resultOf(ownsProcess || !canFork() ? inThread(job) : inProcess(job), options);
  const { optimizeFile } = await import('./pipeline/optimize-file.js');
  return optimizeFile(job, (progress) => {
    signal?.throwIfAborted();
    onProgress?.(progress);
  });
}
