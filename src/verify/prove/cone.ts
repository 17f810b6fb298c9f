/** Chooses the small part of two terms, and the few facts, that a proof on the level of bits looks at. */
import { K, type Path, type Term } from '../terms/term.js';
import { canOpen } from './bits.js';

const FACTS_SPAN = 400;
const FACT_DEPTH = 5;

export interface Reach {
  /** How many terms to open, and how many of them may be common to both sides. */
  terms: number;
  shared: number;
  /** How many may be comparisons. Each one of other values doubles the size of a diagram. */
  comparisons: number;
  facts: number;
}

export interface Cone {
  opened: Set<Term>;
  facts: Term[];
}

type Find = (term: Term) => Term;

const isLogic = ({ kind, b }: Term): boolean => kind === K.select || (kind >= K.and && kind <= K.xor && !b?.isConstant);

/** Opens the latest terms first, so that it is known by then whether both sides have a term. */
function openGoal(a: Term, b: Term, reach: Reach, find: Find, opened: Set<Term>): Set<Term> {
  const sides = new Map([
    [a, 1],
    [b, 2],
  ]);
  const [own, common]: Term[][] = [[a, b], []];
  let { comparisons } = reach;
  const open = (term: Term, into: Term[]): void => {
    const isComparison = term.isBoolean && term.kind !== K.not && !(term.b?.isConstant && isLogic(term.a as Term));
    if (isComparison && comparisons-- <= 0) return;
    opened.add(term);
    for (const operand of term.operands.map(find)) {
      if (!sides.has(operand)) into.push(operand);
      sides.set(operand, (sides.get(operand) ?? 0) | (sides.get(term) as number));
    }
  };
  while (own.length > 0 && opened.size < reach.terms) {
    const term = own.sort((x, y) => x.id - y.id).pop() as Term;
    if (sides.get(term) === 3) common.push(term);
    else if (canOpen(term)) open(term, own);
  }
  const most = opened.size + reach.shared;
  for (const term of common) if (opened.size < most && canOpen(term)) open(term, common);
  return new Set([...sides.keys()].filter((term) => !term.isConstant));
}

export function coneOf(a: Term, b: Term, path: Path, reach: Reach, find: Find): Cone {
  const opened = new Set<Term>();
  const inCone = openGoal(a, b, reach, find, opened);
  for (const term of [...inCone]) if (term.kind === K.isA) inCone.add(term.a as Term);
  const facts: Term[] = [];
  /** Whether a term leads to the cone. If so, it is opened on the way there. */
  const touches = (term: Term, depth: number): boolean => {
    if (term.kind === K.isA) return inCone.has(term.a as Term);
    if (depth < FACT_DEPTH && inCone.has(term)) return true;
    if (depth === 0 || !canOpen(term)) return false;
    const leads = (leadsOn(term.a, depth) | leadsOn(term.b, depth) | leadsOn(term.c, depth)) > 0;
    if (leads) opened.add(term);
    return leads;
  };
  const leadsOn = (operand: Term | undefined, depth: number): number =>
    operand && !operand.isConstant && touches(operand, depth - 1) ? 1 : 0;
  // A second round finds the facts about what the first ones compare with.
  for (let round = 0; round < 2 && reach.facts > 0; round++) {
    let at: Path | undefined = path;
    for (let left = FACTS_SPAN; at && left > 0 && facts.length < reach.facts; at = at.before) {
      const { holds } = at;
      left--;
      if (!holds || holds.kind === K.inBounds) continue;
      if (!facts.includes(holds) && touches(holds.kind === K.not ? (holds.a as Term) : holds, FACT_DEPTH))
        facts.push(holds);
    }
    if (reach.shared === 0) break;
    for (const fact of facts) {
      for (const operand of (fact.kind === K.not ? (fact.a as Term) : fact).operands) {
        if (!operand.isConstant) inCone.add(operand);
      }
    }
  }
  return { opened, facts };
}
