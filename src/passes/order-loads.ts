/**
 * Sorts by offset a run of loads from one address whose results only go to phis. Each becomes a store to a local, in an
 * order that is free, and the same order in every function compresses best. Asyncify's rewinding is made of such runs.
 *
 *   b = load offset=8 (p); c = load offset=12 (p); a = load offset=4 (p)   →   a = …; b = …; c = …
 */
import { type Func, Ir, type Value } from '../ir/ir.js';
import { isPlainAccess, offsetOf } from './memory-access.js';

const SHORTEST_RUN = 3;

function onlyFeedsPhis(value: Value, func: Func): boolean {
  return isPlainAccess(value, func.module) && value.args.length === 1 && value.users.every(({ op }) => op === Ir.phi);
}

function sort(run: readonly Value[], next: Value): boolean {
  if (run.length < SHORTEST_RUN) return false;
  const sorted = run.toSorted((a, b) => offsetOf(a) - offsetOf(b));
  if (sorted.every((load, at) => load === run[at])) return false;
  for (const load of sorted) {
    load.moveBefore(next);
    // The load that showed this one to be in bounds may now come after it.
    load.effects = load.op.effects;
  }
  return true;
}

/** Returns whether anything changed. */
export function orderLoads(func: Func): boolean {
  let changed = false;
  for (const block of func.blocks) {
    const run: Value[] = [];
    for (let value: Value | undefined = block.first; value; value = value.next) {
      const isMember = onlyFeedsPhis(value, func);
      if (run.length > 0 && (!isMember || value.args[0] !== run[0].args[0]))
        changed = sort(run.splice(0), value) || changed;
      if (isMember) run.push(value);
    }
  }
  return changed;
}
