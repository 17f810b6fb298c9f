/**
 * Shows that two terms which are built differently are equal on the current path. It tries, in turn: operand by
 * operand, as sums, bit by bit, and for each way into the latest join. "No" only means that none of those worked.
 */
import { isNullable, isRef, notNull } from '../../wasm/types.js';
import { isInteger, opOf } from '../terms/algebra.js';
import { NULL } from '../terms/reference-types.js';
import { type Join, K, type Path, type Term } from '../terms/term.js';
import { splitAddress, type Terms } from '../terms/terms.js';
import { Bdd, FALSE, TOO_LARGE } from './bdd.js';
import { Bits, canOpen } from './bits.js';
import { coneOf, type Reach } from './cone.js';
import type { Facts } from './facts.js';
import { difference } from './linear.js';

/** The steps that one question may take: one that may well have no answer, and one on which the check depends. */
export const QUICK = 300;
export const THOROUGH = 12_000;

const MAX_DEPTH = 60;
const SIMPLIFY_DEPTH = 4;
const SUBSTITUTE_DEPTH = 400;
const LATER_FACTS = 32;
const ACCESSES_TRIED = 12;
const CHOICES_PER_STEP = 16;
const REACHES: readonly Reach[] = [
  { terms: 6, shared: 0, facts: 0 },
  { terms: 3, shared: 0, facts: 6 },
  { terms: 12, shared: 0, facts: 12 },
  { terms: 12, shared: 4, facts: 12 },
  { terms: 40, shared: 12, facts: 48 },
];

let bdd: Bdd | undefined;

export class Prover {
  /** By pair of terms: the path from which on they are equal, and the last one on which that was not shown. */
  private readonly shown = new Map<string, Path>();
  private readonly failed = new Map<string, Path>();
  private stopAt = 0;
  private depth = 0;
  private readonly find = (term: Term): Term => this.facts.find(term);

  constructor(
    private readonly terms: Terms,
    private readonly facts: Facts,
  ) {}

  /** If so, the path is made longer by that fact. */
  equal(a: Term, b: Term, effort = THOROUGH): boolean {
    if (a === b) return true;
    this.stopAt = this.terms.steps.left - effort;
    this.failed.clear();
    if (!this.same(a, b)) return false;
    this.facts.add(undefined, [a, b]);
    return true;
  }

  holds(condition: Term, effort = THOROUGH): boolean {
    return this.facts.decide(condition) ?? this.equal(condition, this.terms.one, effort);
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
    if (simpler.kind !== K.isA) return facts.find(simpler);
    const [value, type] = [simpler.a as Term, facts.typeOf(simpler.a as Term)];
    const isNull = terms.isA(value, NULL);
    if (terms.types.isWithin(notNull(type), simpler.number) && !isNullable(simpler.number)) return terms.not(isNull);
    return facts.find(terms.isA(value, terms.types.meet(type, simpler.number)));
  }

  private get left(): number {
    return this.terms.steps.left - this.stopAt;
  }

  private same(first: Term, second: Term): boolean {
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
    const [a, b] = [this.simplify(first), this.simplify(second)];
    if (a === b || (a.isConstant && b.isConstant)) return a === b;
    this.depth++;
    const isEqual = this.byOperands(a, b) || this.asSums(a, b) || this.byAccesses(a, b) || this.byBits(a, b);
    const from = isEqual ? facts.path : this.byArrivals(first, second);
    this.depth--;
    if (from) this.shown.set(key, from);
    return from !== undefined;
  }

  private byOperands(a: Term, b: Term): boolean {
    if (!isAlike(a, b)) return false;
    const [ours, theirs] = [a.operands, b.operands];
    const commutes = a.kind === K.eq || (a.kind >= K.add && a.kind <= K.xor && a.kind !== K.sub) || isSymmetric(a);
    if (commutes && (ours[0] === theirs[1] || ours[1] === theirs[0])) theirs.reverse();
    const pairwise = (): boolean => ours.every((operand, at) => this.same(operand, theirs[at]));
    // Where there is another way, half of what is left is kept for it.
    const kept = canOpen(a) ? this.left / 2 : 0;
    this.stopAt += kept;
    const isEqual = pairwise() || (commutes && !ours.some((each) => theirs.includes(each)) && theirs.reverse() && pairwise());
    this.stopAt -= kept;
    return isEqual;
  }

  private asSums(a: Term, b: Term): boolean {
    const rest = isInteger(a.type) && !a.isBoolean ? difference(a, b, this.find) : undefined;
    if (!rest || rest.some(([term]) => term === a) || rest.length % 2 === 1) return false;
    for (let next = rest.pop(); next; next = rest.pop()) {
      const [term, factor] = next;
      const partner = rest.findIndex(([other, by]) => by === -factor && this.same(term, other));
      if (partner < 0) return false;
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

  private byBits(a: Term, b: Term): boolean {
    if (!isInteger(a.type)) return false;
    let last = '';
    return REACHES.some((reach) => {
      if (this.left < 0) return false;
      const { opened, facts } = coneOf(a, b, this.facts.path, reach, this.find);
      const size = `${opened.size} ${facts.length}`;
      if (size === last || (opened.size === 0 && facts.length === 0 && !b.isConstant && !a.isConstant)) return false;
      last = size;
      return this.haveSameBits(a, b, opened, facts);
    });
  }

  private haveSameBits(a: Term, b: Term, opened: Set<Term>, facts: readonly Term[]): boolean {
    const standIns = this.matchLeaves([a, b, ...[...opened].flatMap((term) => term.operands)], opened);
    bdd ??= new Bdd();
    const diagrams = bdd;
    diagrams.reset((CHOICES_PER_STEP * this.left) / 2);
    const bits = new Bits(diagrams, this.terms, opened, (term) => standIns.get(term) ?? term);
    try {
      const [x, y] = [bits.of(a), bits.of(b)];
      const differ = x.map((f, bit) => diagrams.xor(f, y[bit]));
      const agree = (): boolean => differ.every((f) => diagrams.and(bits.given, f) === FALSE);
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
      if (error === TOO_LARGE) return false;
      throw error;
    } finally {
      this.terms.steps.spend(8 + opened.size + diagrams.work / CHOICES_PER_STEP);
    }
  }

  /** For the terms that will be variables: an earlier one that is equal, where there is one. */
  private matchLeaves(all: readonly Term[], opened: ReadonlySet<Term>): Map<Term, Term> {
    const standIns = new Map<Term, Term>();
    const leaves: Term[] = [];
    for (const term of [...new Set(all)].sort((x, y) => x.id - y.id)) {
      if (opened.has(term) || term.isConstant) continue;
      const known = this.find(term);
      const isTwin = (other: Term): boolean => isAlike(term, other) && !canOpen(term) && this.byOperands(term, other);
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
    if (!join) return undefined;
    let from = join.path;
    const isEqual = join.arrivals.every((arrival, arm) => {
      const values = new Map<Term, Term>();
      const there = (term: Term): Term => this.substitute(term, join, arm, values, 0);
      const [x, y] = [there(a), there(b)];
      if (x === y) return true;
      facts.enter(arrival);
      if (own.length > 0 && this.same(x, y)) return true;
      from = start;
      for (const fact of later.slice(0, LATER_FACTS).reverse()) {
        const holds = this.terms.truth(there(fact));
        if (facts.decide(holds) === false) return true;
        facts.add(holds);
      }
      return this.same(x, y);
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

const isAlike = (a: Term, b: Term): boolean =>
  a.kind === b.kind && a.number === b.number && a.a !== undefined && a.operands.length === b.operands.length;

const isSymmetric = (term: Term): boolean =>
  (term.kind === K.opaque || term.kind === K.test) && term.b !== undefined && opOf(term).swapped === opOf(term);
