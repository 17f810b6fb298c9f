import { Worker } from 'node:worker_threads';

/** `data` is the thread's `workerData`. */
export function startThread(entry: URL, data?: unknown, nurseryMegabytes = 96): Worker {
  return new Worker(entry, {
    workerData: data,
    // The caller's loaders and flags are of no use to a worker, and some flags make one fail to start.
    execArgv: [],
    // In a roomy nursery, most short-lived objects are dead before the collector has to copy them.
    resourceLimits: { maxYoungGenerationSizeMb: nurseryMegabytes, maxOldGenerationSizeMb: 4096 },
  });
}
