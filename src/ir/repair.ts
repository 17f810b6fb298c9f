import type { Budget } from './budget.js';
import { type Block, type Func, Ir, type Value } from './ir.js';

/**
 * Restores SSA form after phi `original` has gained `copies`, which are phis of other blocks that stand for it there.
 * Each use then reads whichever reaches it, through new phis where several do. Many of those are trivial.
 */
export function repairUses(func: Func, original: Value, copies: readonly Value[], budget: Budget): void {
  const known = new Map<Block, Value>([original, ...copies].map((phi) => [phi.block as Block, phi]));
  const unfilled: Value[] = [];
  const valueIn = (start: Block): Value => {
    const path: Block[] = [];
    let block = start;
    for (; !known.has(block) && block.preds.length === 1; block = block.preds[0].from) path.push(block);
    if (!known.has(block)) {
      known.set(block, func.addPhi(block, original.type));
      unfilled.push(known.get(block) as Value);
    }
    const value = known.get(block) as Value;
    for (const passed of path) known.set(passed, value);
    budget.spend(path.length + 1);
    return value;
  };

  for (const [user, position] of original.uses()) {
    const block = user.block as Block;
    user.setArg(position, valueIn(user.op === Ir.phi ? block.preds[position].from : block));
  }
  for (let phi = unfilled.pop(); phi; phi = unfilled.pop()) {
    for (const { from } of (phi.block as Block).preds) phi.addArg(valueIn(from));
  }
}
