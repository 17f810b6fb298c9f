/**
 * Replaces a load by the value that an earlier store or load left there, when nothing between can have changed it.
 *
 *   store offset=4 (p, x); store offset=8 (p, y); f(load offset=4 (p))   →   …; f(x)
 */
import { reversePostorder } from '../ir/dominators.js';
import type { Block, Func, Value } from '../ir/ir.js';
import type { Goal } from '../run/options.js';
import { Effect } from '../wasm/effects.js';
import { isPlainAccess, isStore, offsetOf } from './memory-access.js';

/** How many earlier accesses are remembered along a path. */
const MEMORY_SPAN = 32;

function startOf(access: Value): number {
  const [address] = access.args;
  return offsetOf(access) + (address.isConstant ? (address.instr.constant as number) >>> 0 : 0);
}

function sameBase(a: Value, b: Value): boolean {
  const [first, second] = [a.args[0], b.args[0]];
  return a.instr.index === b.instr.index && (first === second || (first.isConstant && second.isConstant));
}

function areDisjoint(a: Value, b: Value): boolean {
  return sameBase(a, b) && (startOf(a) + a.op.width <= startOf(b) || startOf(b) + b.op.width <= startOf(a));
}

/** What `load` gives, if `earlier` shows it. */
function valueFrom(earlier: Value, load: Value): Value | undefined {
  if (load.args.length > 1 || !sameBase(earlier, load) || startOf(earlier) !== startOf(load)) return undefined;
  if (earlier.op === load.op) return earlier;
  const isWhole = earlier.op.name.endsWith('.store') && load.op.name.endsWith('.load');
  return isWhole && earlier.args[1].type === load.type ? earlier.args[1] : undefined;
}

function pays(value: Value, goal: Goal): boolean {
  // A load is short and common, so for the compressor it only pays to reuse what has a local already.
  return goal === 'raw' || value.users.length > 1 || !value.block;
}

export function forwardLoads(func: Func, goal: Goal): boolean {
  // Other threads may write at any time, and programs rely on plain loads to see that.
  if (func.module.memories.some(({ shared }) => shared)) return false;
  const atEnd = new Map<Block, readonly Value[]>();
  let changed = false;
  for (const block of reversePostorder(func)) {
    // A latch has not been seen yet, so nothing is known at the start of a loop.
    const [first = [], ...others] = block.preds.map(({ from }) => atEnd.get(from) ?? []);
    let valid = first.filter((access) => others.every((list) => list.includes(access)));
    for (const value of [...block.instructions(), block.terminator]) {
      if (!isPlainAccess(value, func.module)) {
        if (value.effects & Effect.writesMemory) valid = [];
        continue;
      }
      if (isStore(value)) valid = valid.filter((access) => areDisjoint(access, value));
      const source = isStore(value) ? undefined : valid.findLast((access) => valueFrom(access, value));
      const known = source && valueFrom(source, value);
      if (known && pays(known, goal)) {
        value.replaceUsesWith(known);
        value.remove();
        changed = true;
      } else if (valid.push(value) > MEMORY_SPAN) valid.shift();
    }
    atEnd.set(block, valid);
  }
  return changed;
}
