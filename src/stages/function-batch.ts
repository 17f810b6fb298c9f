/** What a worker does with a batch of functions: take them through the SSA, polish them, and keep the smaller bodies. */
import { Driver, type PassLog } from '../driver/driver.js';
import { assignLocals } from '../flow/assign-locals.js';
import { LOCALS_OVER_BUDGET } from '../flow/webs.js';
import type { Settings } from '../options.js';
import { polish } from '../polish/polish.js';
import type { Fallback } from '../result.js';
import { loadBody, type StoredBody, storeBody } from '../program/stored-body.js';
import type { Body } from '../wasm/instr.js';
import { functionType } from '../wasm/module.js';
import { addCounts, addFallback, recordFault, uses } from './context.js';
import type { Attempt, Functions } from './through-ssa.js';

/** Code in one style compresses better, which is worth a few raw bytes. */
const GROWTH_FOR_ONE_STYLE = 1.02;

export interface Batch extends Functions {
  /** Why no function is to be lifted, if none is. */
  whyNotLifted: string | undefined;
}

export interface Outcome {
  body: StoredBody;
  /** Why the function was not lifted. */
  unlifted?: string;
  keptEarlier: boolean;
}

export interface BatchResult extends PassLog {
  outcomes: Outcome[];
  rules: Record<string, number>;
  fallbacks: Fallback[];
}

function shorter(first: StoredBody, second: StoredBody): StoredBody {
  return second.bytes.length < first.bytes.length ? second : first;
}

/** Polishes both the lowered body and, where it could win, the earlier one, and keeps the better. */
function keepBetter(
  earlier: StoredBody,
  lowered: Body,
  finish: (body: Body) => StoredBody,
  settings: Settings,
): Outcome {
  const ours = finish(lowered);
  const isGoodEnough = settings.goal !== 'raw' && ours.bytes.length <= earlier.bytes.length * GROWTH_FOR_ONE_STYLE;
  const rival = isGoodEnough || !uses(settings, 'keep-smaller') ? ours : shorter(earlier, finish(loadBody(earlier)));
  return { body: shorter(ours, rival), keptEarlier: rival.bytes.length < ours.bytes.length };
}

function finishFunction(
  { index, ...earlier }: Batch['functions'][number],
  attempt: Attempt,
  { declarations, features, settings }: Batch,
  { rules, fallbacks }: BatchResult,
  driver: Driver,
): Outcome {
  const signature = functionType(declarations, index);
  let isOverBudget = false;
  const onOverBudget = (): void => {
    if (!isOverBudget) addFallback(fallbacks, { stage: 'functions', reason: LOCALS_OVER_BUDGET, count: 1 });
    isOverBudget = true;
  };
  const finish = (body: Body): StoredBody => {
    try {
      if (uses(settings, 'polish')) {
        return storeBody(polish(body, signature, { module: declarations, features, goal: settings.goal, driver, onOverBudget }));
      }
    } catch (error) {
      recordFault(settings, fallbacks, 'functions', error);
    }
    return storeBody(assignLocals(body, signature, declarations, onOverBudget));
  };
  if ('unlifted' in attempt) {
    return { body: shorter(earlier, finish(loadBody(earlier))), unlifted: attempt.unlifted, keptEarlier: false };
  }
  const outcome = keepBetter(earlier, attempt.body, finish, settings);
  if (!outcome.keptEarlier) addCounts(rules, attempt.fired);
  return outcome;
}

export async function optimizeBatch(batch: Batch): Promise<BatchResult> {
  const { functions, whyNotLifted } = batch;
  const result: BatchResult = { outcomes: [], rules: {}, fallbacks: [] };
  const driver = new Driver(batch.settings, result);
  // The SSA is half of our code, so only a thread that needs it loads it.
  const attempts = whyNotLifted
    ? functions.map(() => ({ unlifted: whyNotLifted }))
    : await (await import('./through-ssa.js')).throughSsa(batch, result.fallbacks, driver);
  result.outcomes = functions.map((each, at) => finishFunction(each, attempts[at], batch, result, driver));
  return result;
}
