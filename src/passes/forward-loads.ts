/**
 * Replaces a load by the value that an earlier store or load left there, when nothing between can have changed it.
 *
 *   store offset=4 (p, x); store offset=8 (p, y); f(load offset=4 (p))   →   …; f(x)
 */
import { reversePostorder } from '../ir/dominators.js';
import type { Block, Func, Value } from '../ir/ir.js';
import type { Goal } from '../options.js';
import { append } from '../support/collections.js';
import { Effect } from '../wasm/effects.js';
import { isPlainAccess, isStore, offsetOf } from './memory-access.js';

/** How many earlier accesses are remembered along a path. */
const MEMORY_SPAN = 32;
const MIN_LOADS_FOR_A_LOCAL = 3;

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

/** Whether `load` gives what `earlier` read or wrote. */
function repeatsValue(earlier: Value, load: Value): boolean {
  if (load.args.length > 1 || !sameBase(earlier, load) || startOf(earlier) !== startOf(load)) return false;
  if (earlier.op === load.op) return true;
  return earlier.op.verb === 'store' && load.op.verb === 'load' && earlier.args[1].type === load.type;
}

function pays(value: Value, loads: number, goal: Goal): boolean {
  // A load is short and common, so for the compressor it only pays to reuse what has a local already, or is read often.
  return goal === 'raw' || value.users.length > 1 || !value.block || loads >= MIN_LOADS_FOR_A_LOCAL;
}

/** A latch has not been seen yet, so nothing is known at the start of a loop. */
function validAtStart({ preds }: Block, atEnd: readonly (readonly Value[] | undefined)[]): Value[] {
  const first = (preds.length > 0 && atEnd[preds[0].from.id]) || [];
  if (preds.length < 2) return first.slice();
  return first.filter((access) => preds.every(({ from }) => atEnd[from.id]?.includes(access)));
}

function outliving(valid: readonly Value[], store: Value): Value[] {
  return valid.filter((access) => areDisjoint(access, store));
}

function sourceOf(load: Value, valid: readonly Value[]): Value | undefined {
  for (let at = valid.length - 1; at >= 0; at--) if (repeatsValue(valid[at], load)) return valid[at];
  return undefined;
}

export function forwardLoads(func: Func, goal: Goal): boolean {
  // Other threads may write at any time, and programs rely on plain loads to see that.
  if (func.module.memories.some(({ shared }) => shared)) return false;
  const atEnd = new Array<readonly Value[] | undefined>(func.blockCount);
  /** By earlier access: the loads that it makes needless. */
  const repeats = new Map<Value, Value[]>();
  for (const block of reversePostorder(func)) {
    let valid = validAtStart(block, atEnd);
    for (let value: Value | undefined = block.first; value; value = value.next) {
      if (!isPlainAccess(value, func.module)) {
        if (value.effects & Effect.writesMemory && valid.length > 0) valid = [];
        continue;
      }
      if (isStore(value)) valid = outliving(valid, value);
      const source = isStore(value) ? undefined : sourceOf(value, valid);
      if (source) append(repeats, source, value);
      else if (valid.push(value) > MEMORY_SPAN) valid.shift();
    }
    atEnd[block.id] = valid;
  }
  let changed = false;
  for (const [source, loads] of repeats) {
    const known = isStore(source) ? source.args[1] : source;
    for (const load of pays(known, loads.length, goal) ? loads : []) {
      load.replaceUsesWith(known);
      load.remove();
      changed = true;
    }
  }
  return changed;
}
