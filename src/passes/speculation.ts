/** What may be run before the branch that guards it. */
import type { Block, Value } from '../ir/ir.js';
import { O } from '../wasm/ops.js';

function isCheapAndPure({ op }: Value): boolean {
  const { shape, verb } = op;
  if (shape) return op.effects === 0 && !op.divides && verb !== 'sqrt';
  return op === O.select || op === O.globalGet;
}

/** The instructions of a block with one predecessor, up to `end`, if at most `limit` and all could run there instead. */
export function speculable(block: Block, limit: number, end = block.terminator): Value[] | undefined {
  if (block.preds.length > 1 || block.phis.length > 0) return undefined;
  const instructions: Value[] = [];
  for (let value = block.first; value !== end; value = value.next as Value) {
    if (!isCheapAndPure(value) || instructions.push(value) > limit) return undefined;
  }
  return instructions;
}
