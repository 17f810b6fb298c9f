/** Shows that two terms are equal for each way into the latest join, with its phis replaced by their values there. */
import type { Join, Path, Term } from '../terms/term.js';
import type { Terms } from '../terms/terms.js';
import { type Inquiry, THOROUGH } from './inquiry.js';

const MAX_DEPTH = 400;
const LATER_FACTS = 32;

/** Gives each term's value if the path came into the join on this arm. A phi that is left in still has its meaning. */
function substitution(terms: Terms, join: Join, arm: number): (term: Term) => Term {
  const values = new Map<Term, Term>();
  const substitute = (term: Term, depth: number): Term => {
    if (!term.join || term.join.order < join.order || depth > MAX_DEPTH) return term;
    if (term.arms) return term.join === join ? term.arms[arm] : term;
    let value = values.get(term);
    if (!value) {
      terms.steps.spend(1);
      const [a, b, c] = term.operands.map((operand) => substitute(operand, depth + 1));
      value = terms.rebuild(term, a, b, c);
      values.set(term, value);
    }
    return value;
  };
  return (term) => substitute(term, 0);
}

/** Gives the path from which on the two are equal. */
export function byArrivals(inquiry: Inquiry, a: Term, b: Term): Path | undefined {
  const { terms, facts } = inquiry;
  const start = facts.path;
  const own = [a.join, b.join].filter((each): each is Join => each !== undefined && facts.includes(each.path));
  if (own.length === 0 && inquiry.effort < THOROUGH) return undefined;
  let join: Join | undefined = own.sort((x, y) => y.order - x.order)[0];
  const later: Term[] = [];
  for (let at: Path | undefined = start; at && at !== join?.path && later.length < LATER_FACTS; at = at.before) {
    terms.steps.spend(1 / 8);
    if (at.holds) later.unshift(at.holds);
    join ??= at.join;
    if (at.join === join && join) break;
  }
  if (!join) return undefined;
  let from = join.path;
  const isEqual = join.arrivals.every((arrival, arm) => {
    const there = substitution(terms, join, arm);
    const [x, y] = [there(a), there(b)];
    if (x === y) return true;
    facts.enter(arrival);
    // Without the later facts first, since that answer holds on more paths.
    if (own.length > 0 && inquiry.same(x, y, true)) return true;
    from = start;
    for (const fact of later) {
      const holds = terms.truth(there(fact));
      if (facts.decide(holds) === false) return true;
      facts.add(holds);
    }
    return (later.length > 0 || own.length === 0) && inquiry.same(x, y, true);
  });
  facts.enter(start);
  return isEqual ? from : undefined;
}
