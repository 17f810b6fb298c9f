/**
 * Shows that two terms which are built differently are equal on the current path. It tries, in turn: operand by
 * operand, as sums, bit by bit, and for each way into the latest join. "No" only means that none of those worked.
 */
import { isNullable, isRef, notNull } from '../../wasm/types.js';
import { op } from '../../wasm/ops.js';
import { PAGE_BYTES } from '../../wasm/module.js';
import { opOf } from '../terms/algebra.js';
import { NULL } from '../terms/reference-types.js';
import { type Join, K, type Path, STATE, type Term } from '../terms/term.js';
import { splitAddress, type Terms } from '../terms/terms.js';
import { Bdd, FALSE, TOO_LARGE } from './bdd.js';
import { Bits, canOpen, keyOf } from './bits.js';
import { coneOf, type Reach } from './cone.js';
import type { Facts } from './facts.js';
import { floatForm } from './floats.js';
import { LowBits } from './low-bits.js';
import { Ranges } from './ranges.js';
import { difference } from './linear.js';

/** The steps that one question may take: one that may well have no answer, and one on which the check depends. */
export const QUICK = 300;
export const THOROUGH = 12_000;

const MAX_DEPTH = 60;
const SIMPLIFY_DEPTH = 4;
const SUBSTITUTE_DEPTH = 400;
const BRANCHES_DOUBTED = 16;
const LATER_FACTS = 32;
const ACCESSES_TRIED = 12;
const CHOICES_PER_STEP = 16;
const STEPS_PER_TERM = 32;
const CHOICES_PER_TERM = 1000;
const WITHOUT_FACTS: readonly Reach[] = [
  { terms: 8, comparisons: 2, shared: 0, facts: 0 },
  { terms: 24, comparisons: 0, shared: 0, facts: 0 },
];
const WITH_FACTS: readonly Reach[] = [
  { terms: 4, comparisons: 2, shared: 0, facts: 6 },
  { terms: 16, comparisons: 4, shared: 3, facts: 12 },
  { terms: 40, comparisons: 12, shared: 12, facts: 48 },
];

let bdd: Bdd | undefined;

export class Prover {
  /** By pair of terms: the path from which on they are equal, and the last one on which that was not shown. */
  private readonly shown = new Map<string, Path>();
  private readonly failed = new Map<string, Path>();
  readonly ranges: Ranges;
  private readonly lowBits: LowBits;
  private effort = 0;
  private stopAt = 0;
  private depth = 0;
  private readonly find = (term: Term): Term => this.facts.find(term);
  /** Also looks through a select whose condition is known. */
  private readonly chosen = (original: Term): Term => {
    const term = this.find(original);
    const answer = term.kind === K.select ? this.facts.decide(term.a as Term) : undefined;
    return answer === undefined ? term : this.chosen((answer ? term.b : term.c) as Term);
  };

  constructor(
    private readonly terms: Terms,
    private readonly facts: Facts,
    /** Whether folds lie between the two sides, which may change the NaNs that arithmetic makes. */
    private readonly followsFolds: boolean,
    /** The answers of diagrams, by the shape of the question. Unrolled loops and later attempts ask the same again. */
    private readonly lemmas: Map<string, boolean>,
  ) {
    this.ranges = new Ranges(terms, facts);
    this.lowBits = new LowBits(terms);
  }

  /** If so, the path is made longer by that fact. */
  equal(a: Term, b: Term, effort = THOROUGH, isWhole = true): boolean {
    if (a === b) return true;
    this.stopAt = this.terms.steps.left - effort;
    this.failed.clear();
    this.effort = effort;
    if (!this.same(a, b, isWhole)) return false;
    this.facts.add(undefined, [a, b]);
    return true;
  }

  holds(condition: Term, effort = THOROUGH): boolean {
    return this.facts.decide(condition) ?? this.equal(condition, this.terms.one, effort);
  }

  /** Whether one of the latest branches on the path cannot go the way that it is taken to. */
  isImpossible(): boolean {
    const { facts, terms } = this;
    const start = facts.path;
    let found = false;
    for (let at = start, tried = 0; at.before && tried < BRANCHES_DOUBTED && !found; at = at.before) {
      if (!at.holds || at.holds.kind === K.inBounds) continue;
      facts.enter(at.before);
      found = this.holds(terms.not(at.holds), tried++ === 0 ? THOROUGH : QUICK);
    }
    facts.enter(start);
    return found;
  }

  /** The term, with what the path says about it and its nearest operands. */
  simplify(original: Term, depth = SIMPLIFY_DEPTH): Term {
    const { terms, facts } = this;
    const term = facts.find(original);
    const { a, b, c } = term;
    if (!a || depth === 0) return term;
    const answer = term.isBoolean ? facts.decide(term) : undefined;
    if (answer !== undefined) return terms.i32(Number(answer));
    const next = depth - 1;
    const simpler = terms.rebuild(term, this.simplify(a, next), b && this.simplify(b, next), c && this.simplify(c, next));
    if (simpler.kind === K.opaque && /\.(div_s|rem_s|convert_i64_u)/.test(opOf(simpler).name) && simpler.operands.every((each) => this.ranges.of(each).least >= 0n)) {
      return terms.opaque(op(opOf(simpler).name.replace(/_.$/, (sign) => (sign === '_s' ? '_u' : '_s'))), 0, simpler.a as Term, simpler.b);
    }
    if (simpler.kind !== K.isA) return facts.find(simpler);
    const [value, type] = [simpler.a as Term, facts.typeOf(simpler.a as Term)];
    const isNull = terms.isA(value, NULL);
    if (terms.types.isWithin(notNull(type), simpler.number) && !isNullable(simpler.number)) return terms.not(isNull);
    return facts.find(terms.isA(value, terms.types.meet(type, simpler.number)));
  }

  private get left(): number {
    return this.terms.steps.left - this.stopAt;
  }

  private same(first: Term, second: Term, isWhole = false): boolean {
    if (first === second) return true;
    if (this.left < 0 || this.depth > MAX_DEPTH) return false;
    if (first.type !== second.type && !(isRef(first.type) && isRef(second.type))) return false;
    const { facts } = this;
    const key = first.id < second.id ? `${first.id} ${second.id}` : `${second.id} ${first.id}`;
    const since = this.shown.get(key);
    if (since && facts.includes(since)) return true;
    if (this.failed.get(key) === facts.path) return false;
    this.failed.set(key, facts.path);
    this.terms.steps.spend(4);
    const [a, b] = [first, second].map((term) => (this.followsFolds ? floatForm(this.terms, this.simplify(term)) : this.simplify(term)));
    if (a === b || (a.isConstant && b.isConstant)) return a === b;
    this.depth++;
    const isEqual = this.byLowBits(a, b) || this.directly(a, b, isWhole) || this.byRanges(first, second);
    const isWorthSplitting = b.isConstant || a.isConstant ? isWhole && this.effort >= THOROUGH : isWhole || a.arms || b.arms;
    const from = isEqual ? facts.path : isWorthSplitting ? this.byArrivals(first, second) : undefined;
    this.depth--;
    if (from) this.shown.set(key, from);
    return from !== undefined;
  }

  private byLowBits(a: Term, b: Term): boolean {
    const [x, y] = [this.lowBits.of(a), this.lowBits.of(b)];
    return x === y || ((x !== a || y !== b) && isAlike(x, y) && x.b === y.b && x.c === y.c && this.asSums(x.a as Term, y.a as Term) === true);
  }

  private directly(a: Term, b: Term, isWhole: boolean): boolean {
    if (a.kind === K.inBounds) return this.byRanges(a, b) || this.byAccesses(a, b) || this.byCases(a, b);
    if (!canOpen(a) && !canOpen(b)) {
      const hasFacts = a.isBoolean || b.isBoolean || (isWhole && !(a.arms && b.arms));
      return this.byOperands(a, b) || this.asSums(a, b) === true || (hasFacts && this.byBits(a, b, WITH_FACTS));
    }
    if (b.isConstant || a.isConstant) return this.byRanges(a, b) || this.asSums(a, b) === true || this.byBits(a, b, [...WITHOUT_FACTS, ...WITH_FACTS]);
    return this.asSums(a, b) ?? (this.byBits(a, b, WITHOUT_FACTS) || this.byOperands(a, b) || this.byCases(a, b) || this.byBits(a, b, WITH_FACTS));
  }

  private byRanges(a: Term, b: Term): boolean {
    if (a.kind === K.inBounds && b === this.terms.one && a.a?.isInteger) {
      const { min } = this.terms.types.module.memories[(a.b as Term).number];
      return this.ranges.of(a.a).max + BigInt(a.number) <= BigInt(min) * BigInt(PAGE_BYTES);
    }
    if (!a.isInteger) return false;
    const { min, max } = this.ranges.of(b);
    const other = min === max ? this.ranges.of(a) : undefined;
    return other !== undefined && other.min >= min && other.max <= max;
  }

  private byOperands(a: Term, b: Term): boolean {
    if (!isAlike(a, b)) return false;
    const [ours, theirs] = [a.operands, b.operands];
    const commutes = a.kind === K.eq || (a.kind >= K.add && a.kind <= K.xor && a.kind !== K.sub) || isSymmetric(a) || (this.followsFolds && a.kind === K.opaque && /\.(add|mul)$/.test(opOf(a).name));
    if (commutes && (ours[0] === theirs[1] || ours[1] === theirs[0])) theirs.reverse();
    const pairwise = (): boolean => ours.every((operand, at) => this.same(operand, theirs[at]));
    // Where there is another way, half of what is left is kept for it.
    const kept = canOpen(a) ? this.left / 2 : 0;
    this.stopAt += kept;
    const isEqual = pairwise() || (commutes && !ours.some((each) => theirs.includes(each) || each.isConstant) && theirs.reverse() && pairwise());
    this.stopAt -= kept;
    return isEqual;
  }

  /** For both values of the condition of a select that only one of the two has. */
  private byCases(a: Term, b: Term): boolean {
    const [ours, theirs] = [a, b].map((term) => selectsIn(term, SIMPLIFY_DEPTH - 1));
    const lone = [...ours.filter((each) => !theirs.includes(each)), ...theirs.filter((each) => !ours.includes(each))];
    const condition = lone.sort((x, y) => y.id - x.id)[0]?.a;
    if (!condition || this.facts.decide(condition) !== undefined) return false;
    const isImpossible = (holds: Term): boolean => this.byBits(holds, this.terms.zero, WITH_FACTS.slice(0, 2));
    return this.inBothCases(condition, () => this.same(a, b), isImpossible);
  }

  private inBothCases(condition: Term, isShown: () => boolean, isImpossible?: (holds: Term) => boolean): boolean {
    const { facts, terms } = this;
    const start = facts.path;
    const kept = this.left / 4;
    this.stopAt += kept;
    const isEqual = [condition, terms.not(condition)].every((holds) => {
      facts.enter(start);
      return isImpossible?.(holds) || (facts.add(holds) && isShown());
    });
    this.stopAt -= kept;
    facts.enter(start);
    return isEqual;
  }

  /** False if they differ by a constant. */
  private asSums(a: Term, b: Term): boolean | undefined {
    this.terms.steps.spend(8);
    const { rest, constant } = (a.isInteger && !a.isBoolean && difference(this.terms, a, b, this.chosen)) || {};
    if (rest?.length === 0) return constant === 0n;
    const choice = rest && rest.length > 2 ? rest.findLast(([term]) => term.kind === K.select)?.[0] : undefined;
    if (choice && this.left > 0 && this.inBothCases(choice.a as Term, () => this.asSums(a, b) === true)) return true;
    if (!rest || constant !== 0n || rest.some(([term]) => term === a) || rest.length % 2 === 1) return undefined;
    for (let next = rest.pop(); next; next = rest.pop()) {
      const [term, factor] = next;
      const partner = rest.findIndex(([other, by]) => by === -factor && this.same(term, other));
      if (partner < 0) return undefined;
      rest.splice(partner, 1);
    }
    return true;
  }

  /** An access is in bounds if an earlier one was, whose address is written in another way. */
  private byAccesses(goal: Term, value: Term): boolean {
    const { terms, facts } = this;
    if (goal.kind !== K.inBounds || value !== terms.one) return false;
    const address = goal.a as Term;
    const [base, offset] = splitAddress(terms, address);
    const tried = new Set([base]);
    for (let at: Path | undefined = facts.path; at && tried.size < ACCESSES_TRIED && this.left > 0; at = at.before) {
      const { holds } = at;
      terms.steps.spend(1 / 8);
      if (holds?.kind !== K.inBounds || holds.b !== goal.b || holds.a?.type !== address.type) continue;
      const known = holds.a as Term;
      const [otherBase] = splitAddress(terms, known);
      const moved = terms.binary(K.add, otherBase, terms.int(address.type, offset));
      if (!tried.has(otherBase) && facts.decide(terms.rebuild(goal, moved, goal.b, undefined)) && this.same(base, otherBase)) return true;
      tried.add(otherBase);
      // With the constant part of one address in the other's offset, what is left is that the sum does not wrap.
      const gap = holds.number - goal.number;
      const sum = terms.binary(K.add, known, terms.int(address.type, gap));
      if (holds !== at.holds || at.depth < facts.path.depth - ACCESSES_TRIED || !this.same(address, sum)) continue;
      if (gap >= 0 || this.same(terms.less(K.lt_u, address, known), terms.one)) return true;
    }
    return false;
  }

  private byBits(a: Term, b: Term, reaches: readonly Reach[]): boolean {
    if (isRef(a.type) || a.type === STATE) return false;
    let last = '';
    return reaches.some((reach) => {
      if (this.left < 0 || reach.terms * STEPS_PER_TERM > this.effort) return false;
      const { opened, facts } = coneOf(a, b, this.facts.path, reach, this.find);
      const size = `${[...opened].map(({ id }) => id)} ${facts.length}`;
      this.terms.steps.spend(4 + reach.facts);
      if (size === last || (opened.size === 0 && facts.length === 0 && !b.isConstant && !a.isConstant)) return false;
      last = size;
      return this.haveSameBits(a, b, opened, facts);
    });
  }

  private haveSameBits(a: Term, b: Term, opened: Set<Term>, facts: readonly Term[]): boolean {
    const standIns = this.matchLeaves([a, b, ...[...opened].flatMap((term) => term.operands)], opened);
    const standIn = (term: Term): Term => standIns.get(term) ?? term;
    const key = keyOf([a, b, ...facts], opened, standIn, this.ranges);
    const known = key && this.lemmas.get(key);
    this.terms.steps.spend(8 + opened.size);
    if (typeof known === 'boolean') return known;
    const most = CHOICES_PER_TERM * (opened.size + facts.length + 1);
    const limit = Math.min((CHOICES_PER_STEP * this.left) / 2, most);
    const answer = this.onDiagrams(a, b, facts, limit, (diagrams) => new Bits(diagrams, this.terms, this.ranges, opened, standIn));
    if (key && (answer !== undefined || limit === most)) this.lemmas.set(key, answer === true);
    return answer === true;
  }

  /** Undefined if the diagrams outgrow `limit`. */
  private onDiagrams(a: Term, b: Term, facts: readonly Term[], limit: number, bitsOn: (bdd: Bdd) => Bits): boolean | undefined {
    bdd ??= new Bdd();
    const diagrams = bdd;
    diagrams.reset(limit);
    const bits = bitsOn(diagrams);
    try {
      const [x, y] = [bits.of(a), bits.of(b)];
      const differ = x.map((f, bit) => diagrams.xor(f, y[bit]));
      const agree = (): boolean => differ.every((f) => diagrams.and(bits.given, f) === FALSE);
      if (agree()) return true;
      bits.assumeBounds();
      return (
        agree() ||
        facts.some((fact) => {
          const isNegated = fact.kind === K.not;
          const [f] = bits.of(isNegated ? (fact.a as Term) : fact);
          bits.assume(isNegated ? diagrams.not(f) : f);
          return agree();
        })
      );
    } catch (error) {
      if (error === TOO_LARGE) return undefined;
      throw error;
    } finally {
      this.terms.steps.spend(diagrams.work / CHOICES_PER_STEP);
    }
  }

  /** For the terms that will be variables: an earlier one that is equal, where there is one. */
  private matchLeaves(all: readonly Term[], opened: ReadonlySet<Term>): Map<Term, Term> {
    const standIns = new Map<Term, Term>();
    const leaves: Term[] = [];
    for (const term of [...new Set(all)].sort((x, y) => x.id - y.id)) {
      if (opened.has(term) || term.isConstant) continue;
      const known = this.find(term);
      const isTwin = (other: Term): boolean => isAlike(term, other) && (term.isBoolean || !canOpen(term)) && this.byOperands(term, other);
      const other = known === term ? leaves.find(isTwin) : known;
      if (other) standIns.set(term, other);
      else leaves.push(term);
    }
    return standIns;
  }

  /** Gives the path from which on the two are equal. */
  private byArrivals(a: Term, b: Term): Path | undefined {
    const { facts } = this;
    const start = facts.path;
    const own = [a.join, b.join].filter((join) => join && facts.includes(join.path));
    let join = own.sort((x, y) => (y as Join).order - (x as Join).order)[0];
    const later: Term[] = [];
    for (let at: Path | undefined = start; at && at !== join?.path && !(join && later.length === LATER_FACTS); at = at.before) {
      this.terms.steps.spend(1 / 8);
      if (at.holds) later.push(at.holds);
      join ??= at.join;
    }
    if (!join || (own.length === 0 && this.effort < THOROUGH)) return undefined;
    let from = join.path;
    const isEqual = join.arrivals.every((arrival, arm) => {
      const values = new Map<Term, Term>();
      const there = (term: Term): Term => this.substitute(term, join, arm, values, 0);
      const [x, y] = [there(a), there(b)];
      if (x === y) return true;
      facts.enter(arrival);
      if (own.length > 0 && this.same(x, y, true)) return true;
      from = start;
      for (const fact of later.slice(0, LATER_FACTS).reverse()) {
        const holds = this.terms.truth(there(fact));
        if (facts.decide(holds) === false) return true;
        facts.add(holds);
      }
      return later.length + Number(own.length === 0) > 0 && this.same(x, y, true);
    });
    facts.enter(start);
    return isEqual ? from : undefined;
  }

  /** The term's value if the path came into the join on this arm. */
  private substitute(term: Term, join: Join, arm: number, values: Map<Term, Term>, depth: number): Term {
    if (!term.join || term.join.order < join.order || depth > SUBSTITUTE_DEPTH) return term;
    if (term.arms) return term.join === join ? term.arms[arm] : term;
    let value = values.get(term);
    if (!value) {
      this.terms.steps.spend(1);
      const [a, b, c] = term.operands.map((operand) => this.substitute(operand, join, arm, values, depth + 1));
      value = this.terms.rebuild(term, a, b, c);
      values.set(term, value);
    }
    return value;
  }
}

const selectsIn = (term: Term, depth: number): Term[] =>
  term.kind === K.select ? [term] : depth === 0 ? [] : term.operands.flatMap((operand) => selectsIn(operand, depth - 1));

const isAlike = (a: Term, b: Term): boolean =>
  a.kind === b.kind && a.number === b.number && a.a !== undefined && a.operands.length === b.operands.length;

const isSymmetric = (term: Term): boolean =>
  (term.kind === K.opaque || term.kind === K.test) && term.b !== undefined && opOf(term).swapped === opOf(term);
