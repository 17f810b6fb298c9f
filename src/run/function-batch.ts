/** Keeps the books for one batch of functions on a worker: which were lifted, what failed, and which body is the better. */
import type { LoweredFunction } from '../../lowering/tree.js';
import { Unliftable } from '../ir/budget.js';
import { loadBody, type StoredBody, storeBody } from '../program/stored-body.js';
import { LOCALS_OVER_BUDGET } from '../stack/flow/webs.js';
import { assignLocals } from '../stack/locals/assign-locals.js';
import type { StackContext } from '../stack/stack-passes.js';
import { Driver, type PassLog } from '../support/driver.js';
import type { Change } from '../verify/change.js';
import { readLocals } from '../wasm/decode-code.js';
import { type Allowance, localsAllowed } from '../wasm/host-limits.js';
import type { Body } from '../wasm/instr.js';
import { type Declarations, functionType } from '../wasm/module.js';
import { Reader } from '../wasm/reader.js';
import type { Feature, Signature } from '../wasm/types.js';
import { BodyCheck, type Trail } from './check-bodies.js';
import { addCounts, addFallback, recordFault } from './context.js';
import { type Check, isRefused, noteRefusal } from './ledger.js';
import { type Settings, uses } from './options.js';
import type { Fallback } from './result.js';

/** Code in one style compresses better, which is worth a few raw bytes. */
const GROWTH_FOR_ONE_STYLE = 1.02;

export interface BatchFunction extends StoredBody {
  index: number;
}

export interface Batch {
  declarations: Declarations;
  features: ReadonlySet<Feature>;
  allowance: Allowance;
  settings: Settings;
  functions: BatchFunction[];
  /** Why no function is to be lifted, if none is. */
  whyNotLifted: string | undefined;
  /** The module as the checker sees it, unless nothing is to be checked. */
  change: Change | undefined;
}

export interface Outcome {
  body: StoredBody;
  /** Why the function was not lifted. */
  unlifted?: string;
  keptEarlier: boolean;
  undecided?: { check: Check; reason: string };
}

export interface BatchResult extends PassLog {
  outcomes: Outcome[];
  rules: Record<string, number>;
  fallbacks: Fallback[];
}

interface Lowered {
  trees: LoweredFunction;
  /** How often each rule fired. */
  fired: Record<string, number>;
  trail: Trail;
}

type StackPasses = (body: Body, signature: Signature, context: StackContext) => Body;

export function localCount({ bytes }: Pick<StoredBody, 'bytes'>): number {
  return readLocals(new Reader(bytes)).length;
}

export class BatchRun {
  readonly driver: Driver;
  private readonly result: BatchResult = { outcomes: [], rules: {}, fallbacks: [] };
  private attempts: (Lowered | { unlifted: string })[] = [];

  constructor(private readonly batch: Batch) {
    this.driver = new Driver(batch.settings, this.result);
  }

  /** Gives the trees of the functions for which `throughSsa` works. */
  liftEach(throughSsa: (each: BatchFunction) => Lowered): LoweredFunction[] {
    const { functions, whyNotLifted, settings } = this.batch;
    this.attempts = functions.map((each) => {
      try {
        return whyNotLifted ? { unlifted: whyNotLifted } : throughSsa(each);
      } catch (error) {
        if (error instanceof Unliftable) return { unlifted: error.message };
        recordFault(settings, this.result.fallbacks, 'functions', error);
        return { unlifted: 'a fault' };
      }
    });
    return this.attempts.flatMap((attempt) => ('trees' in attempt ? attempt.trees : []));
  }

  /** `bodies` are the written trees. The earlier body gets the stack passes too, wherever it could win. */
  finishEach(bodies: readonly Body[], passes: StackPasses): BatchResult {
    const { functions, settings, allowance, declarations } = this.batch;
    let next = 0;
    this.result.outcomes = functions.map(({ index, ...earlier }, at): Outcome => {
      const attempt = this.attempts[at];
      const finish = this.finisher(index, passes);
      const maxLocals = localsAllowed(allowance, functionType(declarations, index).params.length);
      const fits = (body: StoredBody): boolean =>
        body.bytes.length <= allowance.functionBytes && localCount(body) <= maxLocals;
      const better = (first: StoredBody, second: StoredBody): StoredBody =>
        (Number(fits(first)) - Number(fits(second)) || second.bytes.length - first.bytes.length) >= 0 ? first : second;
      const bestEarlier = (): StoredBody => better(earlier, finish(loadBody(earlier)));
      const checked = this.checker(index, earlier);
      const orEarlier = (body: StoredBody): Pick<Outcome, 'body' | 'undecided'> => checked(body) ?? { body: earlier };
      if ('unlifted' in attempt) return { ...orEarlier(bestEarlier()), unlifted: attempt.unlifted, keptEarlier: false };
      const ours = finish(bodies[next++]);
      const isGoodEnough = settings.goal !== 'raw' && ours.bytes.length <= earlier.bytes.length * GROWTH_FOR_ONE_STYLE;
      const body = fits(ours) && (isGoodEnough || !uses(settings, 'keep-smaller')) ? ours : better(ours, bestEarlier());
      const passed = body === ours ? checked(ours, attempt.trail) : undefined;
      if (passed) addCounts(this.result.rules, attempt.fired);
      return { ...(passed ?? orEarlier(body === ours ? bestEarlier() : body)), keptEarlier: !passed };
    });
    return this.result;
  }

  /** Its result gives undefined for a body that must not stand. */
  private checker(
    index: number,
    earlier: StoredBody,
  ): (body: StoredBody, trail?: Trail) => Pick<Outcome, 'body' | 'undecided'> | undefined {
    const { change, settings } = this.batch;
    return (body, trail) => {
      if (!change) return { body };
      const found = this.driver.time('check-function', () =>
        new BodyCheck(change, index, earlier.bytes, settings).doubtOf(body.bytes, trail),
      );
      if (!found) return { body };
      if (!isRefused(found, `function ${index}, in the ${found.check} check`, settings))
        return { body, undecided: found };
      noteRefusal(this.result.fallbacks, 'functions', found);
      return undefined;
    };
  }

  private finisher(index: number, passes: StackPasses): (body: Body) => StoredBody {
    const { declarations: module, features, settings } = this.batch;
    const { fallbacks } = this.result;
    const signature = functionType(module, index);
    let isOverBudget = false;
    const onOverBudget = (): void => {
      if (!isOverBudget) addFallback(fallbacks, { stage: 'functions', reason: LOCALS_OVER_BUDGET, count: 1 });
      isOverBudget = true;
    };
    const context = { module, features, goal: settings.goal, driver: this.driver, onOverBudget };
    return (body) => {
      try {
        if (uses(settings, 'stack')) return storeBody(passes(body, signature, context));
      } catch (error) {
        recordFault(settings, fallbacks, 'functions', error);
      }
      return storeBody(assignLocals(body, signature, module, onOverBudget));
    };
  }
}
