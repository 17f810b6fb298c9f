/** The ranges of terms on the current path, from their operands, from the arms of phis, and from the branches so far. */
import { hasAddend } from '../terms/algebra.js';
import { type Guard, K, type Range, type Term } from '../terms/term.js';
import type { Terms } from '../terms/terms.js';
import type { Facts } from './facts.js';
import { anyOf, narrowed, transfer, union, wrapped } from './range.js';

/** How many terms one question may work out anew, and how many guards of one term are read. */
const TERMS_PER_QUESTION = 300;
const GUARDS_PER_TERM = 48;

export class Ranges {
  private left = 0;
  private readonly ofPhis = new Map<Term, Range>();

  constructor(
    private readonly terms: Terms,
    private readonly facts: Facts,
  ) {}

  of(term: Term): Range {
    this.left = TERMS_PER_QUESTION;
    return this.find(term);
  }

  private readonly find = (operand: Term | undefined): Range => {
    const { facts } = this;
    const original = operand as Term;
    const term = facts.find(original).isConstant ? facts.find(original) : original;
    const { last } = term;
    const isValid = last !== undefined && (term.isConstant || facts.includes(last.path));
    if (isValid && (term.isConstant || last.guards === facts.guards || this.left <= 0)) return last.range;
    if (this.left-- <= 0 && !term.isConstant) return anyOf(term);
    this.terms.steps.spend(2);
    let range = term.arms ? this.ofPhi(term, term.arms) : (term.assumed ?? transfer(term, this.find));
    if (isValid) range = narrowed(anyOf(term), range, last.range);
    // A guard may lead back to the term itself.
    term.last = { range, path: facts.path, guards: facts.guards };
    let count = 0;
    for (let guard = term.guard; guard && count++ < GUARDS_PER_TERM; guard = guard.before) {
      range = narrowed(anyOf(term), range, this.guarded(term, range, guard));
    }
    term.last.range = range;
    return range;
  };

  private ofPhi(phi: Term, arms: readonly Term[]): Range {
    const { facts } = this;
    const { path } = facts;
    let range = this.ofPhis.get(phi);
    if (range) return range;
    for (const [at, arm] of arms.entries()) {
      facts.enter(phi.join?.arrivals[at] ?? path);
      range = range ? union(range, this.find(arm)) : this.find(arm);
    }
    facts.enter(path);
    if (this.left > 0) this.ofPhis.set(phi, range as Range);
    return range as Range;
  }

  /** What a comparison says of a term that is one of its operands, or that gives one with a constant. */
  private guarded(term: Term, range: Range, { comparison, holds, isFirst }: Guard): Partial<Range> {
    const [own, other] = (isFirst ? [comparison.a, comparison.b] : [comparison.b, comparison.a]) as Term[];
    const all = anyOf(term);
    const bound = this.find(other);
    if (own !== term && own.kind === K.and) {
      const mask = this.find(own.b).ones;
      return comparison.kind === K.eq && holds ? { ones: bound.ones & mask, possible: bound.possible | ~mask } : {};
    }
    let part: Partial<Range> = bound;
    if (comparison.kind !== K.eq) {
      const [low, high] = comparison.kind === K.lt_u ? (['min', 'max'] as const) : (['least', 'most'] as const);
      const gap = BigInt(holds);
      part = holds === isFirst ? { [high]: bound[high] - gap } : { [low]: bound[low] + gap };
    } else if (!holds) {
      if (bound.min !== bound.max || own !== term) return {};
      const past = (edge: bigint, value: bigint, step: bigint): bigint => (edge === value ? edge + step : edge);
      const { min, max, least, most } = range;
      part = {
        min: past(min, bound.min, 1n),
        max: past(max, bound.min, -1n),
        least: past(least, bound.least, 1n),
        most: past(most, bound.least, -1n),
      };
    }
    if (own === term || !hasAddend(own)) return part;
    const [sum, addend] = [narrowed(all, transfer(own, this.find), part), (own.b as Term).value];
    return {
      ...wrapped(all, sum.least - addend, sum.most - addend),
      ...wrapped(all, sum.min - addend, sum.max - addend),
    };
  }
}
