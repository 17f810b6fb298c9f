/**
 * Scalar replacement: an object that is only read and written, and never passed on, becomes a variable for each field.
 *
 *   box = struct.new(1); if (c) struct.set 0 (box, 2); f(struct.get 0 (box))   →   f(phi(2, 1))
 */

import type { Budget } from '../ir/budget.js';
import type { Block, Func, Value } from '../ir/ir.js';
import { removeTrivialPhis } from '../ir/phis.js';
import { SsaVariable } from '../ir/repair.js';
import { groupBy, ints } from '../support/collections.js';
import { O } from '../wasm/ops.js';
import { unpacked, VOID } from '../wasm/types.js';
import { initialValue, replaceRead } from './fields.js';

/** The field or element that a use of the object reads or writes. Undefined if it does anything else, or may trap. */
function fieldOf(object: Value, [{ op, instr, args }, position]: [Value, number]): number | undefined {
  if (position !== 0) return undefined;
  const family = op.family;
  if (family === 'struct.get' || family === 'struct.set') return instr.second;
  if ((family !== 'array.get' && family !== 'array.set') || !args[1].isConstant) return undefined;
  const index = (args[1].instr.constant as number) >>> 0;
  return index < object.args.length ? index : undefined;
}

/** `accesses` are those of one field, in the order in which they stand in their blocks. */
function replaceField(func: Func, object: Value, field: number, accesses: readonly Value[], budget: Budget): void {
  const initial = initialValue(func, object, field) as Value;
  const leaving = new Map([[object.block as Block, initial]]);
  const seen = new Map<Value, Value | undefined>();
  for (const access of accesses) {
    const block = access.block as Block;
    if (access.type === VOID) leaving.set(block, access.args[access.args.length - 1]);
    else seen.set(access, leaving.get(block));
  }
  const { kind, fields } = func.module.types[object.instr.index];
  const variable = new SsaVariable(func, unpacked(fields[kind === 'struct' ? field : 0].type), leaving, budget);
  // What a read sees may be another of these reads. As an operand, it follows when that one is replaced.
  for (const [read, value] of seen) read.addArg(value ?? variable.atStart(read.block as Block));
  for (const read of seen.keys()) replaceRead(func, read, read.args[read.args.length - 1]);
}

export function replaceAllocations(func: Func, budget: Budget): boolean {
  if (!func.features.has('gc')) return false;
  const order = ints(func.valueCount);
  const objects: Value[] = [];
  for (const block of func.blocks) {
    block.instructions().forEach((value, at) => {
      order[value.id] = at;
      if (value.op === O.structNew || value.op === O.structNewDefault || value.op === O.arrayNewFixed)
        objects.push(value);
    });
  }
  let changed = false;
  // An object may be held by a later one, and be free once that is gone.
  for (const object of objects.reverse()) {
    const uses = object.uses().sort(([a], [b]) => order[a.id] - order[b.id]);
    if (uses.some((use) => fieldOf(object, use) === undefined)) continue;
    for (const [field, group] of groupBy(uses, (use) => fieldOf(object, use) as number)) {
      const accesses = group.map(([user]) => user);
      replaceField(func, object, field, accesses, budget);
    }
    for (const write of [...object.users]) write.remove();
    object.remove();
    changed = true;
  }
  if (changed) removeTrivialPhis(func);
  return changed;
}
