import { Worker } from 'node:worker_threads';
import type { FileJob } from './optimize-file.js';

/** A whole run, or the tasks of another thread's pool. */
export type Duty = { job: FileJob } | { willLift: boolean };

export function startThread(duty: Duty, nurseryMegabytes = 96): Worker {
  // The build bundles `thread.ts`. One file loads sooner than three hundred, and V8 sees its constants as constants.
  return new Worker(new URL('./thread.bundle.js', import.meta.url), {
    workerData: duty,
    // The caller's loaders and flags are of no use to a worker, and some flags make one fail to start.
    execArgv: [],
    // Short-lived IR dies young in a roomy nursery.
    resourceLimits: { maxYoungGenerationSizeMb: nurseryMegabytes, maxOldGenerationSizeMb: 4096 },
  });
}
