import type { Dominators } from './dominators.js';
import type { Func } from './ir.js';

/** By block id: numbers that grow along every edge but back edges, and otherwise keep to the input's order. */
export function layoutRanks(func: Func, dominators: Dominators): Float64Array {
  const ranks = new Float64Array(func.blockCount);
  for (const block of dominators.order) {
    ranks[block.id] = block.handler?.region ?? block.position;
    for (const { from } of block.preds) {
      if (!dominators.dominates(block, from)) ranks[block.id] = Math.max(ranks[block.id], ranks[from.id] + 2 ** -20);
    }
  }
  return ranks;
}
