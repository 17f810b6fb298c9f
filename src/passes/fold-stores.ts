/**
 * Makes a struct with the values that are stored in it before anything else sees it. The allocation moves down to the
 * last such store, which it may, since it has no effect.
 *
 *   p = struct.new_default $Point; x = f(); struct.set 0 (p, x); g(p)   →   x = f(); p = struct.new $Point (x, 0); g(p)
 */

import { Dominators } from '../ir/dominators.js';
import { type Block, type Func, Ir, type Value } from '../ir/ir.js';
import { Loops } from '../ir/loops.js';
import { LOCAL_BYTES } from '../ir/sizes.js';
import type { Goal } from '../options.js';
import { ints } from '../support/collections.js';
import { instrSize } from '../wasm/encode-code.js';
import { withFields } from '../wasm/instr.js';
import { O } from '../wasm/ops.js';
import { initialValue } from './fields.js';

/** A compressor pays little for a run of zeros and nulls, so they count for this share of their bytes. */
const SHARE_OF_DEFAULTS = 0.25;

/** Where a use takes place: for a phi, at the end of the predecessor. */
function placeOf([user, position]: [Value, number]): Value {
  return user.op === Ir.phi ? (user.block as Block).preds[position].from.terminator : user;
}

/** The stores to the object of which each comes before all later uses, on every path and only once. */
function firstStores(object: Value, order: Int32Array, dominators: Dominators, loops: Loops): Value[] {
  const places = object
    .uses()
    .map(placeOf)
    .sort((a, b) => order[a.id] - order[b.id]);
  const last = places.at(-1)?.block as Block;
  const others = places.findIndex(({ op, args, block }) => {
    const isStore = op === O.structSet && args[1] !== object;
    return (
      !isStore ||
      loops.of(block as Block) !== loops.of(object.block as Block) ||
      !dominators.dominates(block as Block, last)
    );
  });
  return others === -1 ? places : places.slice(0, others);
}

function fold(func: Func, object: Value, stores: readonly Value[], defaultShare: number): boolean {
  const fields = func.module.types[object.instr.index].fields.map(
    (_, field) => initialValue(func, object, field) as Value,
  );
  const spelledOut = new Set(object.op === O.structNewDefault ? fields.keys() : []);
  let gain = 0;
  for (const { instr, args } of stores) {
    fields[instr.second] = args[1];
    spelledOut.delete(instr.second);
    gain += instrSize(instr) + LOCAL_BYTES;
  }
  for (const field of spelledOut) gain -= defaultShare * instrSize(fields[field].instr);
  if (stores.length === 0 || gain <= 0) return false;
  object.moveBefore(stores[stores.length - 1]);
  func.rewrite(object, withFields(object.instr, { op: O.structNew }), fields);
  for (const store of stores) store.remove();
  return true;
}

export function foldStores(func: Func, goal: Goal): boolean {
  if (!func.features.has('gc')) return false;
  const dominators = new Dominators(func);
  const order = ints(func.valueCount);
  const objects: Value[] = [];
  let count = 0;
  for (const block of dominators.preorder) {
    for (let value: Value | undefined = block.first; value; value = value.next) {
      order[value.id] = ++count;
      if (value.op === O.structNew || value.op === O.structNewDefault) objects.push(value);
    }
  }
  if (objects.length === 0) return false;
  const loops = new Loops(func, dominators);
  let changed = false;
  for (const object of objects) {
    const stores = firstStores(object, order, dominators, loops);
    if (!fold(func, object, stores, goal === 'raw' ? 1 : SHARE_OF_DEFAULTS)) continue;
    order[object.id] = order[stores[stores.length - 1].id];
    changed = true;
  }
  return changed;
}
