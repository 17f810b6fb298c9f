/** The check of one function against an earlier form of it. */
import { decodeBody } from '../wasm/decode-code.js';
import type { Declarations } from '../wasm/module.js';
import type { Change } from './change.js';
import type { SignatureChange } from './claims.js';
import { Invariants } from './compare/loops.js';
import type { Setting } from './compare/machine.js';
import type { Mismatch } from './compare/observe.js';
import { type Pair, Product } from './compare/product.js';
import { findDifference } from './compare/witness.js';
import type { Flow } from './flow/flow.js';
import { type Code, flowOfCode } from './flow/from-code.js';
import { flowOfSsa, type Hints, type Ssa } from './flow/from-ssa.js';
import type { Lemmas } from './prove/by-bits.js';
import { Steps, Undecided } from './steps.js';
import { Terms } from './terms/terms.js';

/** Why a function is not shown equal. It is found different only if a run was made up on which it differs. */
export interface ProofFailure {
  isDifferent: boolean;
  reason: string;
}

/** A function as the checker has read it, or why it could not. */
export type Form = Flow | Undecided;

/** `rewritten` is for a change that keeps the computation and only writes it in another way, as lowering does. */
export type Distance = 'rewritten' | 'optimized';

interface Strategy {
  joins: Setting['joins'];
  /** Whether a read looks for the write that gave its value. */
  forwardsLoads: boolean;
  /** Whether the first guess for a loop is that it changes nothing. */
  assumesUnchanged: boolean;
}

const LOCKSTEP: Strategy = { joins: 'always', forwardsLoads: false, assumesUnchanged: false };
const FORWARDING: Strategy = { joins: 'undecided', forwardsLoads: true, assumesUnchanged: false };
const PATH_BY_PATH: Strategy = { joins: 'never', forwardsLoads: true, assumesUnchanged: true };
const STRATEGIES: Readonly<Record<Distance, readonly Strategy[]>> = {
  rewritten: [LOCKSTEP, { ...LOCKSTEP, assumesUnchanged: true }, PATH_BY_PATH],
  optimized: [FORWARDING, PATH_BY_PATH],
};

/** The steps for one strategy: a base, and so many for each block and step of the two flows. */
interface Budget {
  base: number;
  perSize: number;
  /** The share of them that may go into long questions whose answer is no. */
  wasted: number;
}

/** A wrong strategy uses up all that it is given, so each is tried with a small budget before any gets a large one. */
const SMALL: Budget = { base: 40_000, perSize: 100, wasted: 1 / 12 };
const LARGE: Budget = { base: 300_000, perSize: 150, wasted: 1 };
const STEPS_TO_READ = 20_000_000;
const STEPS_FOR_A_WITNESS = 400_000;
const READ_SPAN = 96;

const REASONS: Readonly<Record<Mismatch['what'], string>> = {
  traps: 'its traps',
  'kind of trap': 'the kind of a trap',
  stack: 'the stack of a tail call',
  effects: 'its effects',
  operands: 'the operands of an effect',
  results: 'its results',
  loops: 'its loops',
};

function attempt<Result>(action: () => Result): Result | Undecided {
  try {
    return action();
  } catch (error) {
    if (error instanceof Undecided) return error;
    throw error;
  }
}

export function formOfCode(code: Code | Uint8Array, func: number, declarations: Declarations): Form {
  const whole = code instanceof Uint8Array ? { body: decodeBody(code) } : code;
  return attempt(() => flowOfCode(whole, func, declarations, new Steps(STEPS_TO_READ)));
}

export function formOfSsa(ssa: Ssa, declarations: Declarations, hints: Hints = []): Form {
  return attempt(() => flowOfSsa(ssa, declarations, new Steps(STEPS_TO_READ), hints));
}

function firstMismatch(
  pair: Pair,
  change: Change,
  { joins, forwardsLoads, assumesUnchanged }: Strategy,
  { base, perSize, wasted }: Budget,
): Mismatch | undefined {
  const size = pair.left.size + pair.right.size;
  const steps = new Steps(base + perSize * size, wasted * (base + perSize * size));
  const invariants = new Invariants(assumesUnchanged);
  for (;;) {
    invariants.areNew = false;
    const mismatch = new Product(
      pair,
      new Terms(change, forwardsLoads ? READ_SPAN : 0, size / 2, steps),
      joins,
      invariants,
    ).run();
    if (!invariants.areNew) return mismatch;
  }
}

export class FunctionCheck {
  private readonly lemmas: Lemmas = new Map();

  constructor(
    private readonly change: Change,
    private readonly signature: SignatureChange,
  ) {}

  /** Why the two could not be shown equal, or undefined if they were. */
  whyNotShown(left: Form, right: Form, distance: Distance, isBrief = false): string | undefined {
    if (left instanceof Undecided) return left.message;
    if (right instanceof Undecided) return right.message;
    const pair = { left, right, signature: this.signature, lemmas: this.lemmas };
    let reason: string | undefined;
    for (const budget of isBrief ? [SMALL] : [SMALL, LARGE]) {
      reason = undefined;
      for (const strategy of STRATEGIES[distance]) {
        const result = attempt(() => firstMismatch(pair, this.change, strategy, budget));
        if (!result) return undefined;
        reason ??= result instanceof Undecided ? result.message : `no proof for ${REASONS[result.what]}`;
      }
    }
    return reason;
  }

  /** For two that are not shown equal. */
  classify(left: Form, right: Form, reason: string): ProofFailure {
    const isRead = !(left instanceof Undecided || right instanceof Undecided);
    const found =
      isRead &&
      findDifference({ left, right, signature: this.signature, lemmas: this.lemmas }, this.change, STEPS_FOR_A_WITNESS);
    return found
      ? { isDifferent: true, reason: `it differs in ${REASONS[found.what]}` }
      : { isDifferent: false, reason };
  }

  compare(left: Form, right: Form, distance: Distance): ProofFailure | undefined {
    const reason = this.whyNotShown(left, right, distance);
    return reason === undefined ? undefined : this.classify(left, right, reason);
  }
}
