/** The types that the immediates of GC instructions give to their operands and results. */
import { type Instr, instr } from './instr.js';
import type { Declarations, Field } from './module.js';
import { O, VARYING } from './ops.js';
import { latticeOf } from './type-lattice.js';
import {
  Heap,
  type HeapType,
  heapOf,
  I32,
  isNullable,
  refType,
  type Signature,
  unpacked,
  type ValType,
} from './types.js';

/** The type that a `ref.test` or `ref.cast` names. */
export function targetOf({ op, index }: Instr): ValType {
  return refType(index, op === O.refTestNull || op === O.refCastNull);
}

export function testInstr(target: ValType): Instr {
  return instr(isNullable(target) ? O.refTestNull : O.refTest, heapOf(target));
}

export function castInstr(target: ValType): Instr {
  return instr(isNullable(target) ? O.refCastNull : O.refCast, heapOf(target));
}

/** The field of a struct, or the element of an array, that an instruction reads or writes. */
export function accessedField({ index, second }: Instr, { types }: Declarations): Field {
  const { kind, fields } = types[index];
  return fields[kind === 'struct' ? second : 0];
}

const reference = (heap: HeapType): ValType => refType(heap, true);
const gives = (params: ValType[], ...results: ValType[]): Signature => ({ params, results });

/** For the GC instructions whose number of operands is fixed. A conversion is null just if its operand is: `VARYING`. */
export function gcSignature(each: Instr, module: Declarations): Signature {
  const { op, index, second } = each;
  const object = reference(index);
  const field = (): ValType => unpacked(accessedField(each, module).type);
  switch (op.family) {
    case 'struct.get':
      return gives([object], field());
    case 'struct.set':
      return gives([object, field()]);
    case 'struct.new_default':
      return gives([], refType(index, false));
    case 'array.new':
      return gives(op.secondSpace ? [I32, I32] : [field(), I32], refType(index, false));
    case 'array.new_default':
      return gives([I32], refType(index, false));
    case 'array.get':
      return gives([object, I32], field());
    case 'array.set':
      return gives([object, I32, field()]);
    case 'array.len':
      return gives([reference(Heap.array)], I32);
    case 'array.fill':
      return gives([object, I32, field(), I32]);
    case 'array.copy':
      return gives([object, I32, reference(second), I32, I32]);
    case 'array.init':
      return gives([object, I32, I32, I32]);
    case 'ref.test':
      return gives([reference(latticeOf(module).top(index))], I32);
    case 'ref.cast':
      return gives([reference(latticeOf(module).top(index))], targetOf(each));
    case 'ref.eq':
      return gives([reference(Heap.eq), reference(Heap.eq)], I32);
    case 'ref.i31':
      return gives([I32], refType(Heap.i31, false));
    case 'i31.get':
      return gives([reference(Heap.i31)], I32);
    default:
      return gives([reference(op === O.anyConvertExtern ? Heap.extern : Heap.any)], VARYING);
  }
}

/** The result of an instruction that passes on its operand: `ref.as_non_null`, or a conversion. */
export function passedOnType({ op }: Instr, operand: ValType): ValType {
  if (op === O.refAsNonNull) return refType(heapOf(operand), false);
  return refType(op === O.anyConvertExtern ? Heap.any : Heap.extern, isNullable(operand));
}
