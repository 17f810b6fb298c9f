/** Matches the traps of the two sides. */
import { QUICK } from '../prove/inquiry.js';
import type { Term } from '../terms/term.js';
import type { Cursor } from './machine.js';
import type { State, Tools } from './state.js';

/** Those of `checks` that `others` do not imply. The rest become facts, for if one of them fails, both sides trap. */
function unimplied(
  { facts, prover, unproved }: Tools,
  checks: readonly Term[],
  others: readonly Term[],
  effort: number,
): readonly Term[] {
  if (checks.length === 0) return checks;
  const start = facts.path;
  for (const other of others) facts.add(other);
  const isImplied = (check: Term): boolean => {
    const context = others.at(-1) ?? check;
    if (effort <= QUICK && unproved.get(check) === context) return facts.decide(check) === true;
    if (prover.holds(check, effort)) return true;
    unproved.set(check, context);
    return false;
  };
  const implied = new Set(checks.filter((check) => isImplied(check) && facts.add(check)));
  if (others.length === 0) return checks.filter((check) => !implied.has(check));
  facts.enter(start);
  for (const check of implied) facts.add(check);
  return checks.filter((check) => !implied.has(check));
}

const NONE: readonly Term[] = [];

const withChecks = ({ block, values, objects, movedAt }: Cursor, checks: readonly Term[]): Cursor => ({
  block,
  values,
  checks,
  objects,
  movedAt,
});

/** The state without the checks that both sides make, or that cannot fail. The facts must be at its path. */
export function settle(tools: Tools, state: State, effort: number): State {
  const { facts, terms } = tools;
  const { left, right, world, mayLoop } = state;
  if (left.checks.length === 0 && right.checks.length === 0) return { left, right, world, path: facts.path, mayLoop };
  let [ours, theirs] = [NONE, NONE];
  let shared = 0;
  for (const check of left.checks) {
    if (check === terms.zero || (right.checks[shared] !== check && !right.checks.includes(check)))
      ours = [...ours, check];
    else if (facts.add(check)) shared++;
  }
  if (shared < right.checks.length) theirs = right.checks.filter((check) => facts.decide(check) !== true);
  // What one side's checks leave open may follow from facts that the other's have become.
  for (let before = Infinity; ours.length + theirs.length < before; ) {
    before = ours.length + theirs.length;
    if (before === 0 || effort === 0 || ours.includes(terms.zero) || theirs.includes(terms.zero)) break;
    ours = unimplied(tools, ours, theirs, effort);
    theirs = unimplied(tools, theirs, ours, effort);
  }
  return { left: withChecks(left, ours), right: withChecks(right, theirs), world, path: facts.path, mayLoop };
}
