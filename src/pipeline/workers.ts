/** How many threads a run gets, and which of them does what. */

import type { Settings } from '../options.js';
import { orderFunctions } from '../pack/order-functions.js';
import { packCode } from '../pack/pack-code.js';
import { surveyShard } from '../pack/survey.js';
import { type Division, Pool, type Tasks } from '../runtime/pool.js';
import { isLarge } from '../runtime/tune-engine.js';
import { compareRenumbered } from '../verify/check-renumbering.js';
import { finishBatch, finishUnlifted } from './finish-batch.js';
import { liftBatch } from './lift-batch.js';
import { startThread } from './start-thread.js';

export const TASKS: Tasks = {
  liftBatch,
  finishBatch,
  finishUnlifted,
  surveyShard,
  orderFunctions,
  packCode,
  compareRenumbered,
};

/** A thread takes about as long to start as this much input takes to optimize. */
const BYTES_PER_THREAD = 40_000;
/** With less input than this for each, threads lose more by all compiling the same code than by waiting for another. */
const BYTES_TO_DO_ALL = 1_500_000;

/** Every second thread has the SSA and Binaryen, and the others have the stack passes and the checker. */
const BY_STAGE: Division = (task, thread) =>
  task === liftBatch ? thread % 2 === 1 : thread % 2 === 0 || (task !== finishBatch && task !== compareRenumbered);

export function poolFor(inputBytes: number, jobs: number, { effort, verify }: Settings): Pool {
  // Deno has threads, but a thread never hears back from one that it has started.
  const threads = process.versions.deno ? 1 : Math.min(jobs, Math.floor(inputBytes / BYTES_PER_THREAD));
  if (threads <= 1) return new Pool();
  const isDivided = !verify && inputBytes < BYTES_TO_DO_ALL * threads;
  const mayRun: Division = isDivided ? BY_STAGE : () => true;
  const workers = Array.from({ length: threads - 1 }, (_, at) =>
    startThread({ willLift: effort !== 'fast' && mayRun(liftBatch, at + 1) }, isLarge(inputBytes) ? 48 : 96),
  );
  return new Pool(workers, TASKS, mayRun);
}
