/**
 * Shows that two terms which are built differently are equal on the current path: operand by operand, as sums, by their
 * ranges, bit by bit, or case by case. "No" only means that none of those worked within the steps that it was given.
 */
import { isRef } from '../../wasm/types.js';
import { opOf } from '../terms/algebra.js';
import { type Join, K, type Path, type Term } from '../terms/term.js';
import type { Terms } from '../terms/terms.js';
import { canOpen } from './bits.js';
import { byAccesses } from './by-accesses.js';
import { byArrivals } from './by-arrivals.js';
import { byBits, type Lemmas, LONG_LOGIC, WITH_FACTS, WITHOUT_FACTS } from './by-bits.js';
import type { Reach } from './cone.js';
import type { Facts } from './facts.js';
import { floatForm } from './floats.js';
import { type Inquiry, isAlike, QUICK, THOROUGH } from './inquiry.js';
import { difference } from './linear.js';
import { LowBits } from './low-bits.js';
import { Ranges } from './ranges.js';
import { SIMPLIFY_DEPTH, simplify } from './simplify.js';

const MAX_DEPTH = 60;
const BRIEF = 5 * QUICK;
const BRANCHES_TRIED = 16;
const JOINS_TRIED = 2;

const selectsIn = (term: Term, depth: number): Term[] =>
  term.kind === K.select
    ? [term]
    : depth === 0
      ? []
      : term.operands.flatMap((operand) => selectsIn(operand, depth - 1));

/** The phi that a term is, or that it only tests against a constant. */
function phiIn(term: Term): Term | undefined {
  if (term.arms) return term;
  return term.kind === K.not || (term.kind === K.eq && term.b?.isConstant) ? phiIn(term.a as Term) : undefined;
}

export class Prover implements Inquiry {
  readonly ranges: Ranges;
  effort = 0;
  /** By pair of terms: the path from which on they are equal, and the last one on which that was not shown. */
  private readonly shown = new Map<string, Path>();
  private readonly failed = new Map<string, Path>();
  private readonly lowBits: LowBits;
  private stopAt = 0;
  private depth = 0;

  constructor(
    readonly terms: Terms,
    readonly facts: Facts,
    /** Whether folds lie between the two sides, which may change the NaNs that arithmetic makes. */
    private readonly followsFolds: boolean,
    private readonly lemmas: Lemmas,
  ) {
    this.ranges = new Ranges(terms, facts);
    this.lowBits = new LowBits(terms);
  }

  get left(): number {
    return this.terms.steps.left - this.stopAt;
  }

  /** If so, the path is made longer by that fact. */
  equal(a: Term, b: Term, effort = THOROUGH, isWhole = true): boolean {
    if (a === b) return true;
    const { steps } = this.terms;
    const start = steps.left;
    this.stopAt = start - Math.min(effort, Math.max(steps.toWaste, BRIEF));
    this.effort = effort;
    this.failed.clear();
    if (!this.same(a, b, isWhole)) {
      steps.waste(Math.max(0, start - steps.left - (effort < THOROUGH ? BRIEF : 0)));
      return false;
    }
    this.facts.add(undefined, [a, b]);
    return true;
  }

  holds(condition: Term, effort = THOROUGH): boolean {
    return this.facts.decide(condition) ?? this.equal(condition, this.terms.one, effort);
  }

  /** Whether one of the latest branches on the path cannot go the way that it is taken to, or no way into a join can be taken. */
  isImpossible(joinsLeft = JOINS_TRIED): boolean {
    const { facts, terms } = this;
    const start = facts.path;
    let found = false;
    let join: Join | undefined;
    for (let at = start, tried = 0; at.before && tried < BRANCHES_TRIED && !found; at = at.before) {
      join ??= at.join;
      if (!at.holds || at.holds.kind === K.inBounds) continue;
      facts.enter(at.before);
      found = this.holds(terms.not(at.holds), tried++ === 0 ? THOROUGH : QUICK);
    }
    const cannotArrive = (arrival: Path): boolean => {
      facts.enter(arrival);
      return this.isImpossible(joinsLeft - 1);
    };
    found ||= joinsLeft > 0 && join !== undefined && join.arrivals.every(cannotArrive);
    facts.enter(start);
    return found;
  }

  same(first: Term, second: Term, isWhole = false): boolean {
    if (first === second) return true;
    if (this.left < 0 || this.depth > MAX_DEPTH) return false;
    if (first.type !== second.type && !(isRef(first.type) && isRef(second.type))) return false;
    const { facts, terms } = this;
    const key = first.id < second.id ? `${first.id} ${second.id}` : `${second.id} ${first.id}`;
    const since = this.shown.get(key);
    if (since && facts.includes(since)) return true;
    if (this.failed.get(key) === facts.path) return false;
    this.failed.set(key, facts.path);
    terms.steps.spend(4);
    const [a, b] = [first, second].map((term) =>
      this.followsFolds ? floatForm(terms, simplify(this, term)) : simplify(this, term),
    );
    if (a === b || (a.isConstant && b.isConstant)) return a === b;
    this.depth++;
    const splits = a.isConstant || b.isConstant ? isWhole && this.effort >= THOROUGH : isWhole || a.arms || b.arms;
    // Of two phis, nothing is known but their arms.
    const arePhis = splits && phiIn(a) !== undefined && phiIn(a)?.join === phiIn(b)?.join;
    const early = arePhis ? byArrivals(this, first, second) : undefined;
    const isEqual =
      !early &&
      this.sparing(
        splits && !arePhis && (a.join || b.join) ? 1 / 2 : 0,
        () => this.byLowBits(a, b) || this.directly(a, b, isWhole) || this.byRanges(first, second),
      );
    const from = isEqual ? facts.path : splits && !arePhis ? byArrivals(this, first, second) : early;
    this.depth--;
    if (from) this.shown.set(key, from);
    return from !== undefined;
  }

  byOperands(a: Term, b: Term): boolean {
    if (!isAlike(a, b)) return false;
    const [ours, theirs] = [a.operands, b.operands];
    const commutes = this.commutes(a);
    if (commutes && (ours[0] === theirs[1] || ours[1] === theirs[0])) theirs.reverse();
    const pairwise = (others: readonly Term[]): boolean => ours.every((operand, at) => this.same(operand, others[at]));
    const isOpen = commutes && !ours.some((each) => theirs.includes(each) || each.isConstant);
    return this.sparing(canOpen(a) ? 1 / 2 : 0, () => pairwise(theirs) || (isOpen && pairwise(theirs.toReversed())));
  }

  private commutes(term: Term): boolean {
    const { kind } = term;
    if (kind !== K.opaque && kind !== K.test)
      return kind === K.eq || (kind >= K.add && kind <= K.xor && kind !== K.sub);
    const what = opOf(term);
    return (
      term.b !== undefined &&
      (what.swapped === what || (this.followsFolds && (what.verb === 'add' || what.verb === 'mul')))
    );
  }

  /** Keeps a share of the steps for the ways that come after. */
  private sparing(share: number, attempt: () => boolean): boolean {
    const kept = this.left * share;
    this.stopAt += kept;
    const isShown = attempt();
    this.stopAt -= kept;
    return isShown;
  }

  private directly(a: Term, b: Term, isWhole: boolean): boolean {
    const onBits = (reaches: readonly Reach[]): boolean => byBits(this, this.lemmas, a, b, reaches);
    if (a.kind === K.inBounds) {
      const share = selectsIn(a, SIMPLIFY_DEPTH - 1).length > 0 ? 7 / 8 : 0;
      return b === this.terms.one && (this.sparing(share, () => byAccesses(this, a)) || this.byCases(a, b));
    }
    if (!canOpen(a) && !canOpen(b)) {
      const needsFacts = a.isBoolean || b.isBoolean || (isWhole && !(a.arms && b.arms));
      return (
        this.byOperands(a, b) ||
        this.asSums(a, b) === true ||
        this.asProducts(a, b) ||
        (needsFacts && onBits(WITH_FACTS))
      );
    }
    if (a.isConstant || b.isConstant)
      return this.byRanges(a, b) || this.asSums(a, b) === true || onBits([...WITHOUT_FACTS, ...WITH_FACTS]);
    const hasOneSelect = (a.kind === K.select) !== (b.kind === K.select);
    if (hasOneSelect && this.sparing(3 / 4, () => this.byCondition((a.kind === K.select ? a : b).a as Term, a, b)))
      return true;
    return (
      this.asSums(a, b) ??
      (this.asProducts(a, b) ||
        onBits(WITHOUT_FACTS) ||
        this.byOperands(a, b) ||
        onBits(LONG_LOGIC) ||
        this.byCases(a, b) ||
        onBits(WITH_FACTS))
    );
  }

  private byLowBits(a: Term, b: Term): boolean {
    const [x, y] = [this.lowBits.of(a), this.lowBits.of(b)];
    if (x === y || (x === a && y === b)) return x === y;
    return this.sparing(1 / 2, () => this.asSums(x, y) === true || this.byOperands(x, y));
  }

  private byRanges(a: Term, b: Term): boolean {
    const range = a.isInteger ? this.ranges.of(b) : undefined;
    if (!range || range.min !== range.max) return false;
    const { min, max } = this.ranges.of(a);
    return min >= range.min && max <= range.max;
  }

  /** For both values of the condition of a select that only one of the two has. */
  private byCases(a: Term, b: Term): boolean {
    const [ours, theirs] = [a, b].map((term) => selectsIn(term, SIMPLIFY_DEPTH - 1));
    const lone = [...ours.filter((each) => !theirs.includes(each)), ...theirs.filter((each) => !ours.includes(each))];
    const condition = lone.sort((x, y) => y.id - x.id)[0]?.a;
    if (!condition || this.facts.decide(condition) !== undefined) return false;
    const isImpossible = (holds: Term): boolean =>
      byBits(this, this.lemmas, holds, this.terms.zero, WITH_FACTS.slice(0, 2));
    return this.inBothCases(condition, () => this.same(a, b), isImpossible);
  }

  /** For a select that has become arithmetic on its condition: in each case, the two are equal as they stand. */
  private byCondition(condition: Term, a: Term, b: Term): boolean {
    return this.inBothCases(condition, () => this.asSums(simplify(this, a), simplify(this, b)) === true);
  }

  private inBothCases(condition: Term, isShown: () => boolean, isImpossible?: (holds: Term) => boolean): boolean {
    const { facts, terms } = this;
    const start = facts.path;
    const inCase = (holds: Term): boolean => {
      const isDone = isImpossible?.(holds) || (facts.add(holds) && isShown());
      facts.enter(start);
      return isDone;
    };
    return this.sparing(1 / 4, () => inCase(condition) && inCase(terms.not(condition)));
  }

  /** Also looks through a select whose condition is known. */
  private readonly chosen = (original: Term): Term => {
    const term = this.facts.find(original);
    const answer = term.kind === K.select ? this.facts.decide(term.a as Term) : undefined;
    return answer === undefined ? term : this.chosen((answer ? term.b : term.c) as Term);
  };

  private asProducts(a: Term, b: Term): boolean {
    const isProduct = ({ kind, a: first, b: second }: Term): boolean =>
      kind === K.mul || (kind === K.add && (first?.kind === K.mul || second?.kind === K.mul));
    return (isProduct(a) || isProduct(b)) && this.sparing(1 / 2, () => this.asSums(a, b, true) === true);
  }

  /** False if they differ by a constant, and undefined if this does not tell. */
  private asSums(a: Term, b: Term, multiplies = false): boolean | undefined {
    this.terms.steps.spend(8);
    const { rest, constant } =
      (a.isInteger && !a.isBoolean && difference(this.terms, a, b, this.chosen, multiplies)) || {};
    if (rest?.length === 0) return constant === 0n;
    const choice = rest && rest.length > 2 ? rest.findLast(([term]) => term.kind === K.select)?.[0] : undefined;
    if (choice && this.left > 0 && this.inBothCases(choice.a as Term, () => this.asSums(a, b) === true)) return true;
    if (!rest || constant !== 0n || (!multiplies && rest.some(([term]) => term === a)) || rest.length % 2 === 1)
      return undefined;
    for (let next = rest.pop(); next; next = rest.pop()) {
      const [term, factor] = next;
      const partner = rest.findIndex(([other, by]) => by === -factor && this.same(term, other));
      if (partner < 0) return undefined;
      rest.splice(partner, 1);
    }
    return true;
  }
}
