/** The fields of structs, and the elements of short arrays, as the passes on objects see them. */
import type { Func, Value } from '../ir/ir.js';
import { accessedField } from '../wasm/gc.js';
import { plain } from '../wasm/instr.js';
import { O, op } from '../wasm/ops.js';
import { I8, I16, I32, unpacked } from '../wasm/types.js';

export function isFieldRead({ op }: Value): boolean {
  return op.family === 'struct.get';
}

/** What an allocation puts into a field or an element. Undefined if it does not list them. */
export function initialValue(func: Func, { op, instr, args }: Value, field: number): Value | undefined {
  if (op === O.structNewDefault) return func.constant(unpacked(func.module.types[instr.index].fields[field].type));
  return op === O.structNew || op === O.arrayNewFixed ? args[field] : undefined;
}

export function isPacked(func: Func, access: Value): boolean {
  const { type } = accessedField(access.instr, func.module);
  return type === I8 || type === I16;
}

/** Replaces a read by the value that was stored, cut to the width of its field. */
export function replaceRead(func: Func, read: Value, stored: Value): void {
  const apply = (name: string, operand: Value, constant: number): Value =>
    func.insert(read, plain(op(name)), I32, [operand, func.constant(I32, constant)]);
  let value = stored;
  if (isPacked(func, read)) {
    const spare = accessedField(read.instr, func.module).type === I8 ? 24 : 16;
    value = !read.op.isSigned
      ? apply('i32.and', stored, -1 >>> spare)
      : apply('i32.shr_s', apply('i32.shl', stored, spare), spare);
  }
  read.replaceUsesWith(value);
  read.remove();
}
