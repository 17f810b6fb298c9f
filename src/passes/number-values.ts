/**
 * Gives equal computations one value. Lowering decides later whether to share it or compute it again.
 *
 *   a = x + y; …; b = y + x; f(b)   →   a = x + y; …; f(a)
 */
import { Dominators } from '../ir/dominators.js';
import { type Block, type Func, Ir, type Value } from '../ir/ir.js';
import { Effect } from '../wasm/effects.js';
import { sameInstr } from '../wasm/instr.js';

function hashOf({ op, instr, args, block }: Value): number {
  let hash = op === Ir.phi ? (block as Block).id : Math.min(op.id, op.swapped?.id ?? op.id) + 1021 * instr.index;
  if (op.swapped)
    return (hash + Math.imul(args[0].id + args[1].id, 0x9e3779b1) + Math.imul(args[0].id, args[1].id)) >> 1;
  for (const arg of args) hash = Math.imul(hash ^ arg.id, 0x9e3779b1);
  return hash >> 1;
}

function isSame(a: Value, b: Value): boolean {
  if (a.op.swapped === b.op && a.args[0] === b.args[1] && a.args[1] === b.args[0]) return true;
  if (a.op === Ir.phi && a.block !== b.block) return false;
  return sameInstr(a.instr, b.instr) && a.args.every((arg, position) => arg === b.args[position]);
}

export function numberValues(func: Func): boolean {
  const dominators = new Dominators(func);
  // Going in preorder, an entry that does not dominate the current block will never be of use again.
  const seen = new Map<number, Value>();
  let changed = false;
  for (const block of dominators.preorder) {
    for (const value of [...block.phis, ...block.instructions()]) {
      // If the earlier one did not trap, this one will not.
      if ((value.effects & ~Effect.traps) !== 0 || value.op === Ir.result) continue;
      const hash = hashOf(value);
      const earlier = seen.get(hash);
      if (earlier && dominators.dominates(earlier.block as Block, block) && isSame(earlier, value)) {
        value.replaceUsesWith(earlier);
        value.remove();
        changed = true;
      } else {
        seen.set(hash, value);
      }
    }
  }
  return changed;
}
