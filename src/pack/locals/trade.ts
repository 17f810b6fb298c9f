/**
 * Improves the indices one web at a time. A web may take an index from its neighbours, if it gains more than they lose.
 *
 *   a in 4 would gain 20 bits in 2, where b loses 5 by leaving   →   a in 2, b in 4
 */
import { ONE_BYTE_INDICES } from '../../flow/assign-locals.js';
import type { Board, FunctionState } from './board.js';

/** Those that are driven out can also take the index that has just come free, so their regrets overstate the loss. */
const TOLL_SHARE = 0.3;
/** A trade that is this many bits behind is not finished. */
const HOPELESS_BITS = 3;
/** Keeps the time linear: a web may drive out only this many accesses for each of its own. */
const EVICTIONS_PER_USE = 16;

/** The taken index that looks better than `free` by most, or -1. */
function covetedIndex({ gains, tolls }: Board, { frame }: FunctionState, free: number): number {
  let best = -1;
  let hope = gains[free];
  for (let index = Math.min(frame.slots.length, ONE_BYTE_INDICES) - 1; index >= 0; index--) {
    const estimate = gains[index] - TOLL_SHARE * tolls[index];
    if (tolls[index] === 0 || estimate <= hope) continue;
    hope = estimate;
    best = index;
  }
  return best;
}

function tradeWeb(board: Board, state: FunctionState, web: number): void {
  const { gains } = board;
  const { neighbours, indices } = state.frame;
  const free = board.weigh(state, web);
  const coveted = covetedIndex(board, state, free);
  board.move(state, web, coveted < 0 ? free : coveted);
  if (coveted < 0) return;
  let gain = gains[coveted] - gains[free];
  let allowance = EVICTIONS_PER_USE * state.uses[web];
  const evicted: number[] = [];
  for (let item = neighbours.starts[web]; item < neighbours.starts[web + 1] && gain > -HOPELESS_BITS; item++) {
    const other = neighbours.items[item];
    if (indices[other] !== coveted) continue;
    allowance -= state.uses[other];
    const refuge = allowance < 0 ? -1 : board.weigh(state, other);
    gain += refuge < 0 ? -Infinity : gains[refuge] - gains[coveted];
    if (allowance >= 0) evicted.push(other);
    if (refuge >= 0) board.move(state, other, refuge);
  }
  if (gain > 0) return;
  for (const other of evicted) board.move(state, other, coveted);
  board.move(state, web, free);
}

export function trade(board: Board): void {
  board.preferFrequentSlots();
  for (const state of board.functions) for (const web of state.movable) tradeWeb(board, state, web);
}
