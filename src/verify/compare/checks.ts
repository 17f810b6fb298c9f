/** Matches the traps of the two sides. */
import type { Term } from '../terms/term.js';
import type { State, Tools } from './state.js';

/** Those of `checks` that `others` do not imply. The rest become facts, for if one of them fails, both sides trap. */
function unimplied({ facts, prover }: Tools, checks: readonly Term[], others: readonly Term[], effort: number): readonly Term[] {
  if (checks.length === 0) return checks;
  const start = facts.path;
  for (const other of others) facts.add(other);
  const implied = new Set(checks.filter((check) => prover.holds(check, effort) && facts.add(check)));
  if (others.length === 0) return checks.filter((check) => !implied.has(check));
  facts.enter(start);
  for (const check of implied) facts.add(check);
  return checks.filter((check) => !implied.has(check));
}

/** The state without the checks that both sides make, or that cannot fail. The facts must be at its path. */
export function settle(tools: Tools, state: State, effort: number): State {
  const { facts, terms } = tools;
  const { left, right } = state;
  if (left.checks.length === 0 && right.checks.length === 0) return { ...state, path: facts.path };
  const isShared = (check: Term, at: number): boolean => right.checks[at] === check || right.checks.includes(check);
  const isOpen = (check: Term): boolean => facts.decide(check) !== true;
  let ours: readonly Term[] = left.checks.filter((check, at) => check === terms.zero || !(isShared(check, at) && facts.add(check)));
  let theirs: readonly Term[] = right.checks.filter(isOpen);
  // What one side's checks leave open may follow from facts that the other's have become.
  for (let before = Infinity; ours.length + theirs.length < before; ) {
    before = ours.length + theirs.length;
    if (before === 0 || effort === 0 || ours.includes(terms.zero) || theirs.includes(terms.zero)) break;
    ours = unimplied(tools, ours, theirs, effort);
    theirs = unimplied(tools, theirs, ours, effort);
  }
  return { ...state, left: { ...left, checks: ours }, right: { ...right, checks: theirs }, path: facts.path };
}
