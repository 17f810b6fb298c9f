import type { Term } from '../terms/term.js';
import type { Terms } from '../terms/terms.js';
import type { Facts } from './facts.js';
import type { Ranges } from './ranges.js';

/** The steps that one question may take: one that may well have no answer, and one on which the check depends. */
export const QUICK = 300;
export const THOROUGH = 36_000;

/** The question that the prover is working on, as each way of proving sees it. */
export interface Inquiry {
  readonly terms: Terms;
  readonly facts: Facts;
  readonly ranges: Ranges;
  /** The steps that the whole question was given, and those that are left. */
  readonly effort: number;
  readonly left: number;
  /** Asks a part of the question. `isWhole` says that nothing else can make up for it. */
  same(a: Term, b: Term, isWhole?: boolean): boolean;
  byOperands(a: Term, b: Term): boolean;
}

export const isAlike = (a: Term, b: Term): boolean =>
  a.kind === b.kind && a.number === b.number && a.a !== undefined && a.operands.length === b.operands.length;
