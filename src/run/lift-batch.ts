/** Takes a batch of functions through the SSA, and keeps the books on those that do not get through. */
import type { LoweredFunction } from '../../lowering/tree.js';
import { Unliftable } from '../ir/budget.js';
import { storeBriefly } from '../program/stored-body.js';
import { Driver } from '../support/driver.js';
import type { Body } from '../wasm/instr.js';
import type { BatchFunction, LiftedBatch, Lowered, Round } from './batch.js';
import { recordFault } from './context.js';

type Trees = Omit<Lowered, 'body'> & { trees: LoweredFunction };

interface Steps {
  throughSsa(each: BatchFunction, driver: Driver): Trees;
  write(functions: LoweredFunction[], driver: Driver): Promise<Body[]>;
}

export async function liftBatch(functions: BatchFunction[], { settings }: Round, steps: Steps): Promise<LiftedBatch> {
  const batch: LiftedBatch = { functions, attempts: [], fallbacks: [] };
  const driver = new Driver(settings, batch);
  const attempts = functions.map((each) => {
    try {
      return steps.throughSsa(each, driver);
    } catch (error) {
      if (error instanceof Unliftable) return { unlifted: error.message };
      recordFault(settings, batch.fallbacks, 'functions', error);
      return { unlifted: 'a fault' };
    }
  });
  const trees = attempts.flatMap((attempt) => ('trees' in attempt ? attempt.trees : []));
  const bodies = trees.length > 0 ? await steps.write(trees, driver) : [];
  let next = 0;
  batch.attempts = attempts.map((attempt) =>
    'trees' in attempt ? { body: storeBriefly(bodies[next++]), ssa: attempt.ssa, fired: attempt.fired } : attempt,
  );
  return batch;
}
