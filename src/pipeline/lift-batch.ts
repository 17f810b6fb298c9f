/** Takes a batch of functions through the SSA, and keeps the books on those that do not get through. */
import type { LoweredFunction } from '../../lowering/tree.js';
import { Unliftable } from '../ir/budget.js';
import { storeBriefly } from '../program/stored-body.js';
import { Driver } from '../support/driver.js';
import { recordFault } from '../support/reporting.js';
import type { Body } from '../wasm/instr.js';
import type { BatchFunction, LiftedBatch, Lowered, Round } from './batch.js';

type Trees = Omit<Lowered, 'body'> & { trees: LoweredFunction };

interface Steps {
  throughSsa(each: BatchFunction, driver: Driver): Trees;
  write(functions: LoweredFunction[], driver: Driver): Promise<Body[]>;
}

/** Functions are written together, which is quicker. If that throws, each is written alone, so a fault costs only one. */
async function writeEach<Failure>(
  trees: LoweredFunction[],
  write: (some: LoweredFunction[]) => Promise<Body[]>,
  giveUp: (error: unknown) => Failure,
): Promise<(Body | Failure)[]> {
  try {
    return await write(trees);
  } catch (error) {
    if (trees.length === 1) return [giveUp(error)];
    const written: (Body | Failure)[] = [];
    for (const each of trees) written.push(...(await writeEach([each], write, giveUp)));
    return written;
  }
}

export async function liftBatch(functions: BatchFunction[], { settings }: Round, steps: Steps): Promise<LiftedBatch> {
  const batch: LiftedBatch = { functions, attempts: [], fallbacks: [] };
  const driver = new Driver(settings, batch);
  const giveUp = (error: unknown): { unlifted: string } => {
    if (error instanceof Unliftable) return { unlifted: error.message };
    recordFault(settings, batch.fallbacks, 'functions', error);
    return { unlifted: 'a fault' };
  };
  const attempts = functions.map((each) => {
    try {
      return steps.throughSsa(each, driver);
    } catch (error) {
      return giveUp(error);
    }
  });
  const trees = attempts.flatMap((attempt) => ('trees' in attempt ? attempt.trees : []));
  const written = trees.length > 0 ? await writeEach(trees, (some) => steps.write(some, driver), giveUp) : [];
  let next = 0;
  batch.attempts = attempts.map((attempt) => {
    if (!('trees' in attempt)) return attempt;
    const body = written[next++];
    return 'unlifted' in body ? body : { body: storeBriefly(body), ssa: attempt.ssa, fired: attempt.fired };
  });
  return batch;
}
