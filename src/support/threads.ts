import type { WorkerOptions } from 'node:worker_threads';

export const THREAD_OPTIONS: Pick<WorkerOptions, 'execArgv' | 'resourceLimits'> = {
  // The caller's loaders and flags are of no use to a worker, and some flags make one fail to start.
  execArgv: [],
  // Short-lived IR dies young in a roomy nursery.
  resourceLimits: { maxYoungGenerationSizeMb: 96, maxOldGenerationSizeMb: 4096 },
};
