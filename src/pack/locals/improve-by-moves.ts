/**
 * Improves the indices one web at a time. A web may take an index from its neighbours, if it gains more than they lose.
 *
 *   a in 4 would gain 20 bits in 2, where b loses 5 by leaving   →   a in 2, b in 4
 */
import { ONE_BYTE_INDICES } from '../../stack/locals/assign-locals.js';
import type { Assignment, FunctionState } from './assignment.js';

/** Those that are driven out can also take the index that has just come free, so their regrets overstate the loss. */
const EVICTION_COST_SHARE = 0.3;
/** A move that is this many bits behind is not finished. */
const HOPELESS_BITS = 3;
/** Keeps the time linear: a web may drive out only this many accesses for each of its own. */
const EVICTIONS_PER_USE = 16;

/** The taken index that looks better than `free` by most, or -1. */
function bestTakenIndex({ gains, evictionCosts }: Assignment, { frame }: FunctionState, free: number): number {
  let best = -1;
  let bestEstimate = gains[free];
  for (let index = Math.min(frame.slots.length, ONE_BYTE_INDICES) - 1; index >= 0; index--) {
    const estimate = gains[index] - EVICTION_COST_SHARE * evictionCosts[index];
    if (evictionCosts[index] === 0 || estimate <= bestEstimate) continue;
    bestEstimate = estimate;
    best = index;
  }
  return best;
}

function moveWeb(assignment: Assignment, state: FunctionState, web: number): void {
  const { gains } = assignment;
  const { neighbours, indices } = state.frame;
  const free = assignment.score(state, web);
  const taken = bestTakenIndex(assignment, state, free);
  assignment.move(state, web, taken < 0 ? free : taken);
  if (taken < 0) return;
  let gain = gains[taken] - gains[free];
  let allowance = EVICTIONS_PER_USE * state.uses[web];
  const evicted: number[] = [];
  for (let item = neighbours.starts[web]; item < neighbours.starts[web + 1] && gain > -HOPELESS_BITS; item++) {
    const other = neighbours.items[item];
    if (indices[other] !== taken) continue;
    allowance -= state.uses[other];
    const newIndex = allowance < 0 ? -1 : assignment.score(state, other);
    gain += newIndex < 0 ? -Infinity : gains[newIndex] - gains[taken];
    if (allowance >= 0) evicted.push(other);
    if (newIndex >= 0) assignment.move(state, other, newIndex);
  }
  if (gain > 0) return;
  for (const other of evicted) assignment.move(state, other, taken);
  assignment.move(state, web, free);
}

export function improveByMoves(assignment: Assignment): void {
  assignment.preferFrequentSlots();
  for (const state of assignment.functions) for (const web of state.movable) moveWeb(assignment, state, web);
}
