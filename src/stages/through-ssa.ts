/** Takes functions from stack code to SSA, through the folds and passes, and back through Binaryen. */
import { loadBinaryen } from '../../lowering/binaryen/load.js';
import { writeBodies } from '../../lowering/binaryen/write-bodies.js';
import { lower } from '../../lowering/lower.js';
import type { LoweredFunction } from '../../lowering/tree.js';
import type { Driver } from '../driver/driver.js';
import { Budget, Unliftable } from '../ir/budget.js';
import { lift } from '../lift/lift.js';
import type { Settings } from '../options.js';
import type { Fallback } from '../result.js';
import { loadBody, type StoredBody } from '../program/stored-body.js';
import type { Body } from '../wasm/instr.js';
import { type Declarations, functionType } from '../wasm/module.js';
import type { Feature } from '../wasm/types.js';
import { recordFault } from './context.js';
import { optimizeSsa } from './optimize-ssa.js';

export interface Functions {
  declarations: Declarations;
  features: ReadonlySet<Feature>;
  settings: Settings;
  functions: ({ index: number } & StoredBody)[];
}

/** The new body and the folds that made it, or why the function was not lifted. */
export type Attempt = { body: Body; fired: Record<string, number> } | { unlifted: string };

interface Lowered {
  lowered: LoweredFunction;
  fired: Record<string, number>;
}

function liftAndLower(
  { index, ...stored }: Functions['functions'][number],
  { declarations, features, settings }: Functions,
  driver: Driver,
): Lowered {
  const signature = functionType(declarations, index);
  const budget = new Budget(stored.bytes.length);
  const func = driver.time('lift', () => lift(loadBody(stored), signature, declarations, features, budget));
  const fired = optimizeSsa(func, budget, settings, driver);
  return { lowered: driver.time('lower', () => lower(func, budget)), fired };
}

export async function throughSsa(batch: Functions, fallbacks: Fallback[], driver: Driver): Promise<Attempt[]> {
  const attempts = batch.functions.map((each) => {
    try {
      return liftAndLower(each, batch, driver);
    } catch (error) {
      if (error instanceof Unliftable) return { unlifted: error.message };
      recordFault(batch.settings, fallbacks, 'functions', error);
      return { unlifted: 'a fault' };
    }
  });
  const lowered = attempts.flatMap((attempt) => ('lowered' in attempt ? attempt.lowered : []));
  const binaryen = await loadBinaryen();
  const bodies = driver.time('write-bodies', () => writeBodies(binaryen, lowered, batch.declarations)).reverse();
  return attempts.map((attempt) => ('lowered' in attempt ? { body: bodies.pop() as Body, fired: attempt.fired } : attempt));
}
