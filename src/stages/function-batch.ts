/** What a worker does with a batch of functions: lift, optimize, lower, polish, and keep the smaller body. */
import { MAX_DEPTH, treeDepth } from '../../lowering/binaryen/depth.js';
import { type LoweredFunction, writeBodies } from '../../lowering/binaryen/write-bodies.js';
import { lower } from '../../lowering/lower.js';
import { assignLocals } from '../flow/assign-locals.js';
import { Budget, OverBudget } from '../ir/budget.js';
import { lift } from '../lift/lift.js';
import { whyUnliftable } from '../lift/liftable.js';
import type { Settings } from '../options.js';
import { polish } from '../polish/polish.js';
import type { Fallback } from '../result.js';
import { decodeBody } from '../wasm/decode-code.js';
import { encodeBody } from '../wasm/encode-code.js';
import type { Body } from '../wasm/instr.js';
import { type Declarations, functionType } from '../wasm/module.js';
import type { Feature } from '../wasm/types.js';
import { addCounts, recordFault, uses } from './context.js';
import { optimizeSsa } from './optimize-ssa.js';

/** Code in one style compresses better, which is worth a few raw bytes. */
const GROWTH_FOR_ONE_STYLE = 1.02;

export interface Batch {
  declarations: Declarations;
  features: ReadonlySet<Feature>;
  settings: Settings;
  /** Why no function is to be lifted, if none is. */
  whyNotLifted: string | undefined;
  functions: { index: number; bytes: Uint8Array }[];
}

export interface Outcome {
  bytes: Uint8Array;
  /** Why the function was not lifted. */
  unlifted?: string;
  keptEarlier: boolean;
}

export interface BatchResult {
  outcomes: Outcome[];
  rules: Record<string, number>;
  fallbacks: Fallback[];
}

interface Attempt {
  lowered?: LoweredFunction;
  fired: Record<string, number>;
  unlifted?: string;
}

function throughSsa({ index, bytes }: Batch['functions'][number], batch: Batch): Attempt {
  const { declarations, features, settings } = batch;
  const signature = functionType(declarations, index);
  const fired = {};
  if (batch.whyNotLifted) return { unlifted: batch.whyNotLifted, fired };
  const input = decodeBody(bytes);
  const unlifted = whyUnliftable(input, signature, declarations);
  if (unlifted) return { unlifted, fired };
  const budget = new Budget(bytes.length);
  const func = lift(input, signature, declarations, budget);
  optimizeSsa(func, { settings, features, fired, budget });
  const body = lower(func, budget);
  if (body.code.length > MAX_DEPTH && treeDepth(body, declarations) > MAX_DEPTH)
    return { unlifted: 'nested too deeply', fired };
  return { lowered: { signature, body }, fired };
}

function shorter(first: Uint8Array, second: Uint8Array): Uint8Array {
  return second.length < first.length ? second : first;
}

/** Polishes both the lowered body and, where it could win, the earlier one, and keeps the better. */
function keepBetter(
  earlier: Uint8Array,
  lowered: Body,
  finish: (body: Body) => Uint8Array,
  settings: Settings,
): Outcome {
  const ours = finish(lowered);
  const isGoodEnough = settings.goal !== 'raw' && ours.length <= earlier.length * GROWTH_FOR_ONE_STYLE;
  const rival = isGoodEnough || !uses(settings, 'keep-smaller') ? ours : shorter(earlier, finish(decodeBody(earlier)));
  return { bytes: shorter(ours, rival), keptEarlier: rival.length < ours.length };
}

export async function optimizeBatch(batch: Batch): Promise<BatchResult> {
  const { declarations, settings } = batch;
  const rules: BatchResult['rules'] = {};
  const fallbacks: Fallback[] = [];
  const attempts = batch.functions.map((each): Attempt => {
    try {
      return throughSsa(each, batch);
    } catch (error) {
      if (error instanceof OverBudget) return { unlifted: error.message, fired: {} };
      recordFault(settings, fallbacks, 'functions', error);
      return { unlifted: 'a fault', fired: {} };
    }
  });
  const lowered = attempts.flatMap((attempt) => attempt.lowered ?? []);
  const written = (await writeBodies(lowered, declarations)).reverse();

  const outcomes = batch.functions.map(({ index, bytes }, at): Outcome => {
    const { unlifted, fired } = attempts[at];
    const signature = functionType(declarations, index);
    const finish = (body: Body): Uint8Array => {
      try {
        if (uses(settings, 'polish')) return encodeBody(polish(body, signature, declarations, settings.goal));
      } catch (error) {
        recordFault(settings, fallbacks, 'functions', error);
      }
      return encodeBody(assignLocals(body, signature));
    };
    if (unlifted) return { bytes: shorter(bytes, finish(decodeBody(bytes))), unlifted, keptEarlier: false };
    const outcome = keepBetter(bytes, written.pop() as Body, finish, settings);
    if (!outcome.keptEarlier) addCounts(rules, fired);
    return outcome;
  });
  return { outcomes, rules, fallbacks };
}
