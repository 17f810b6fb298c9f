/**
 * Replaces a read of a mutable field by the value that an earlier write or read left there, when nothing
 * between can have changed it. Fields do not alias unless one type declares both.
 *
 *   struct.set $Point 0 (p, x); struct.set $Size 0 (s, y); f(struct.get $Point 0 (p))   →   …; f(x)
 */
import { uncast } from '../analysis/references.js';
import { reversePostorder } from '../ir/dominators.js';
import type { Block, Func, Value } from '../ir/ir.js';
import { Effect } from '../wasm/effects.js';
import { O } from '../wasm/ops.js';
import { isBottom } from '../wasm/type-lattice.js';
import { refType } from '../wasm/types.js';
import { initialValue, isFieldRead, isPacked, replaceRead } from './fields.js';

/** How many earlier accesses are remembered along a path. */
const SPAN = 48;

/** A field of `object`, as the struct type `owner` names it, holds `value`. */
interface Content {
  object: Value;
  owner: number;
  field: number;
  value: Value;
}

function mayAlias({ types }: Func, a: Content, b: Content): boolean {
  if (a.field !== b.field || isBottom(types.meet(refType(a.owner, false), refType(b.owner, false)))) return false;
  const areNew = (a.object.effects & b.object.effects & Effect.allocates) !== 0;
  return a.object === b.object || !areNew;
}

function contentOf(access: Value, value: Value): Content {
  return { object: uncast(access.args[0]), owner: access.instr.index, field: access.instr.second, value };
}

function canStandIn(func: Func, read: Value, value: Value): boolean {
  return value.isConstant || (!isPacked(func, read) && func.types.matches(value.type, read.type));
}

function initialContents(func: Func, object: Value): Content[] {
  const owner = object.instr.index;
  return func.module.types[owner].fields
    .slice(0, SPAN)
    .flatMap(({ mutable }, field) =>
      mutable ? [{ object, owner, field, value: initialValue(func, object, field) as Value }] : [],
    );
}

export function forwardFields(func: Func): boolean {
  if (!func.features.has('gc')) return false;
  const atEnd = new Map<Block, readonly Content[]>();
  let changed = false;
  for (const block of reversePostorder(func)) {
    // A latch has not been seen yet, so nothing is known at the start of a loop.
    const [first = [], ...others] = block.preds.map(({ from }) => atEnd.get(from) ?? []);
    let valid = first.filter((content) => others.every((list) => list.includes(content)));
    for (const value of [...block.instructions(), block.terminator]) {
      if (value.op === O.structSet) {
        const written = contentOf(value, value.args[1]);
        valid = [...valid.filter((content) => !mayAlias(func, content, written)), written];
      } else if (value.op === O.structNew || value.op === O.structNewDefault) {
        valid.push(...initialContents(func, value));
      } else if (isFieldRead(value) && value.effects & Effect.readsHeap) {
        const read = contentOf(value, value);
        const known = valid.findLast((content) => content.object === read.object && mayAlias(func, content, read));
        if (known && canStandIn(func, value, known.value)) {
          replaceRead(func, value, known.value);
          changed = true;
        } else if (!isPacked(func, value)) valid.push(read);
      } else if (value.effects & Effect.writesHeap && value.op.feature !== 'gc') valid = [];
      if (valid.length > SPAN) valid = valid.slice(-SPAN);
    }
    atEnd.set(block, valid);
  }
  return changed;
}
