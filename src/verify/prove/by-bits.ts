/** Shows that two terms agree in each bit, on diagrams of ever more of the terms and of the facts. */
import { isRef } from '../../wasm/types.js';
import { K, STATE, type Term } from '../terms/term.js';
import { Bdd, FALSE, TOO_LARGE } from './bdd.js';
import { Bits, canOpen, keyOf } from './bits.js';
import { type Cone, coneOf, type Reach } from './cone.js';
import { type Inquiry, isAlike } from './inquiry.js';

export const WITHOUT_FACTS: readonly Reach[] = [
  { terms: 8, comparisons: 2, shared: 0, facts: 0 },
  { terms: 24, comparisons: 0, shared: 0, facts: 0 },
];
/** For a long chain of conditions, whose comparisons stay closed. */
export const LONG_LOGIC: readonly Reach[] = [{ terms: 96, comparisons: 0, shared: 0, facts: 0 }];
export const WITH_FACTS: readonly Reach[] = [
  { terms: 4, comparisons: 2, shared: 0, facts: 6 },
  { terms: 16, comparisons: 4, shared: 3, facts: 12 },
  { terms: 40, comparisons: 12, shared: 12, facts: 48 },
];
/** A reach is tried only on a question that has so many steps for each of its terms. */
const STEPS_PER_TERM = 32;
const CHOICES_PER_STEP = 16;
const CHOICES_PER_TERM = 1000;

/** The answers so far, by the shape of the question. Unrolled loops and later attempts ask the same again. */
export type Lemmas = Map<string, boolean>;

let shared: Bdd | undefined;

/** For the terms that will be variables: an earlier one that is equal, where there is one. */
function standInsFor(inquiry: Inquiry, roots: readonly Term[], opened: ReadonlySet<Term>): (term: Term) => Term {
  const standIns = new Map<Term, Term>();
  const leaves: Term[] = [];
  for (const term of [...new Set([...roots, ...[...opened].flatMap((each) => each.operands)])].sort(
    (x, y) => x.id - y.id,
  )) {
    if (opened.has(term) || term.isConstant) continue;
    const known = inquiry.facts.find(term);
    const isTwin = (other: Term): boolean =>
      isAlike(term, other) && (term.isBoolean || !canOpen(term)) && inquiry.byOperands(term, other);
    const other = known === term ? leaves.find(isTwin) : known;
    if (other) standIns.set(term, other);
    else leaves.push(term);
  }
  return (term) => standIns.get(term) ?? term;
}

function agree(bdd: Bdd, bits: Bits, a: Term, b: Term, facts: readonly Term[]): boolean {
  const [x, y] = [bits.of(a), bits.of(b)];
  const differences = x.map((f, bit) => bdd.xor(f, y[bit]));
  const isShown = (): boolean => differences.every((f) => bdd.and(bits.given, f) === FALSE);
  if (isShown()) return true;
  bits.assumeBounds();
  const isShownWith = (fact: Term): boolean => {
    bits.assume(fact.kind === K.not ? bdd.not(bits.of(fact.a as Term)[0]) : bits.of(fact)[0]);
    return isShown();
  };
  return isShown() || facts.some(isShownWith);
}

function within(inquiry: Inquiry, lemmas: Lemmas, a: Term, b: Term, { opened, facts }: Cone): boolean {
  const { terms, ranges } = inquiry;
  const standIn = standInsFor(inquiry, [a, b], opened);
  const key = keyOf([a, b, ...facts], opened, standIn, ranges);
  terms.steps.spend(8 + opened.size);
  let answer = key === undefined ? undefined : lemmas.get(key);
  if (answer !== undefined) return answer;
  const most = CHOICES_PER_TERM * (opened.size + facts.length + 1);
  const limit = Math.min((CHOICES_PER_STEP * inquiry.left) / 2, most);
  shared ??= new Bdd();
  shared.reset(limit);
  try {
    answer = agree(shared, new Bits(shared, terms, ranges, opened, standIn), a, b, facts);
  } catch (error) {
    if (error !== TOO_LARGE) throw error;
    if (limit === most) answer = false;
  }
  terms.steps.spend(shared.work / CHOICES_PER_STEP);
  if (key !== undefined && answer !== undefined) lemmas.set(key, answer);
  return answer === true;
}

export function byBits(inquiry: Inquiry, lemmas: Lemmas, a: Term, b: Term, reaches: readonly Reach[]): boolean {
  if (isRef(a.type) || a.type === STATE) return false;
  const { terms, facts } = inquiry;
  let last = '';
  return reaches.some((reach) => {
    if (inquiry.left < 0 || reach.terms * STEPS_PER_TERM > inquiry.effort) return false;
    const cone = coneOf(a, b, facts.path, reach, (term) => facts.find(term));
    const extent = `${[...cone.opened].map(({ id }) => id)} ${cone.facts.length}`;
    terms.steps.spend(4 + reach.facts);
    if (extent === last || (cone.opened.size + cone.facts.length === 0 && !a.isConstant && !b.isConstant)) return false;
    last = extent;
    return within(inquiry, lemmas, a, b, cone);
  });
}
