/** The first half of the function passes: lift to SSA, fold, lower, and have Binaryen write the result. */
import { loadBinaryen } from '../../lowering/binaryen/load.js';
import { writeBodies } from '../../lowering/binaryen/write-bodies.js';
import { lower } from '../../lowering/lower.js';
import type { LoweredFunction } from '../../lowering/tree.js';
import { Budget, Unliftable } from '../ir/budget.js';
import type { Func } from '../ir/ir.js';
import { lift } from '../lift/lift.js';
import { optimizeSsa } from '../passes/ssa-passes.js';
import { loadBody, storeBriefly } from '../program/stored-body.js';
import { Driver } from '../support/driver.js';
import { recordFault } from '../support/reporting.js';
import { recordSsa } from '../verify/flow/ssa-record.js';
import type { Replay } from '../verify/glue/check-bodies.js';
import type { Body } from '../wasm/instr.js';
import { functionType } from '../wasm/module.js';
import type { BatchFunction, LiftedBatch, Lowered, Round } from './batch.js';

type Trees = Omit<Lowered, 'body'> & { trees: LoweredFunction };

function lifted(each: BatchFunction, { declarations, features }: Round, budget: Budget): Func {
  return lift(loadBody(each), functionType(declarations, each.index), declarations, features, budget);
}

function throughSsa(each: BatchFunction, round: Round, driver: Driver): Trees {
  const budget = new Budget(each.bytes.length);
  const func = driver.time('lift', () => lifted(each, round, budget));
  const fired = optimizeSsa(func, budget, round, driver);
  const ssa = driver.time('check-function', () => recordSsa(func));
  return { trees: driver.time('lower', () => lower(func, budget)), fired, ssa };
}

/** Lets `--verify` see the function's SSA again, as it was lifted and after each pass. */
export function replayOf(each: BatchFunction, round: Round): Replay {
  return {
    lifted: () => lifted(each, round, new Budget(each.bytes.length)),
    afterEachPass(see) {
      const budget = new Budget(each.bytes.length);
      optimizeSsa(lifted(each, round, budget), budget, round, new Driver(round.settings), see);
    },
  };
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

export async function liftBatch(functions: BatchFunction[], round: Round): Promise<LiftedBatch> {
  const { settings, declarations } = round;
  const batch: LiftedBatch = { functions, attempts: [], fallbacks: [] };
  const driver = new Driver(settings, batch);
  const giveUp = (error: unknown): { unlifted: string } => {
    if (error instanceof Unliftable) return { unlifted: error.message };
    recordFault(settings, batch.fallbacks, 'functions', error);
    return { unlifted: 'a fault' };
  };
  const attempts = functions.map((each) => {
    try {
      return throughSsa(each, round, driver);
    } catch (error) {
      return giveUp(error);
    }
  });
  const trees = attempts.flatMap((attempt) => ('trees' in attempt ? attempt.trees : []));
  const write = async (some: LoweredFunction[]): Promise<Body[]> => {
    const binaryen = await loadBinaryen();
    return driver.time('write-bodies', () => writeBodies(binaryen, some, declarations));
  };
  const written = trees.length > 0 ? await writeEach(trees, write, giveUp) : [];
  let next = 0;
  batch.attempts = attempts.map((attempt) => {
    if (!('trees' in attempt)) return attempt;
    const body = written[next++];
    return 'unlifted' in body ? body : { body: storeBriefly(body), ssa: attempt.ssa, fired: attempt.fired };
  });
  return batch;
}
