/** Takes functions from stack code to SSA, through the folds and passes, and back through Binaryen. */
import { isTooDeep } from '../../lowering/binaryen/depth.js';
import { type LoweredFunction, writeBodies } from '../../lowering/binaryen/write-bodies.js';
import { lower } from '../../lowering/lower.js';
import { Budget, OverBudget } from '../ir/budget.js';
import { lift } from '../lift/lift.js';
import { whyUnliftable } from '../lift/liftable.js';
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

function liftAndLower(
  { index, bytes, origins }: Functions['functions'][number],
  { declarations, features, settings }: Functions,
): (LoweredFunction & Attempt) | { unlifted: string } {
  const signature = functionType(declarations, index);
  const input = loadBody({ bytes, origins });
  const unlifted = whyUnliftable(input, signature, declarations);
  if (unlifted) return { unlifted };
  const budget = new Budget(bytes.length);
  const func = lift(input, signature, declarations, budget);
  const fired = {};
  optimizeSsa(func, { settings, features, fired, budget });
  const body = lower(func, budget);
  return isTooDeep(body, declarations) ? { unlifted: 'nested too deeply' } : { signature, body, fired };
}

export async function throughSsa(batch: Functions, fallbacks: Fallback[]): Promise<Attempt[]> {
  const attempts = batch.functions.map((each) => {
    try {
      return liftAndLower(each, batch);
    } catch (error) {
      if (error instanceof OverBudget) return { unlifted: error.message };
      recordFault(batch.settings, fallbacks, 'functions', error);
      return { unlifted: 'a fault' };
    }
  });
  const lowered = attempts.filter((attempt) => 'body' in attempt);
  const written = await writeBodies(lowered, batch.declarations);
  for (const [at, body] of written.entries()) lowered[at].body = body;
  return attempts;
}
