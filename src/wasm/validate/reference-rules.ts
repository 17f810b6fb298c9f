/** Typing rules for references, casts, structs and arrays. */
import type { Instr } from '../instr.js';
import { LIMITS } from '../limits.js';
import type { Field } from '../module.js';
import { O } from '../ops.js';
import { Heap, type HeapType, heapOf, I32, isNullable, isRef, refType, unpacked, type ValType } from '../types.js';
import type { Checker, Rule } from './checker.js';
import { checkLimit, entryAt, invalid } from './invalid.js';
import { UNKNOWN } from './type-system.js';
import { applySignature } from './value-rules.js';

const orNull = (heap: HeapType): ValType => refType(heap, true);
const notNull = (heap: HeapType): ValType => refType(heap, false);
const valueType = ({ type }: Field): ValType => unpacked(type);

function structFields({ types }: Checker, index: number): Field[] {
  return types.definition(index, 'struct').fields;
}

function arrayElement({ types }: Checker, index: number): Field {
  return types.definition(index, 'array').fields[0];
}

/** The type that reading a field gives. The `_s` and `_u` forms are for packed fields, and only for them. */
function readType(field: Field, { op }: Instr): ValType {
  const packed = valueType(field) !== field.type;
  if (packed === (op.isSigned === undefined)) invalid(`the field is ${packed ? '' : 'not '}packed`);
  return valueType(field);
}

function checkMutable({ mutable }: Field): void {
  if (!mutable) invalid('the field is immutable');
}

function writeType(field: Field): ValType {
  checkMutable(field);
  return valueType(field);
}

function checkDefault({ type }: Field): void {
  if (!isNullable(type)) invalid('a field has no default value');
}

function checkSegmentFits(checker: Checker, { op, index, second }: Instr): void {
  const { type } = arrayElement(checker, index);
  if (op.secondSpace === 'elem') checker.expect(checker.module.elements[second].type, type);
  else if (isRef(type)) invalid('references cannot come from a data segment');
}

/** A conditional branch whose last value is a reference of type `sent`. */
function branchWith(checker: Checker, label: number, sent: ValType): void {
  const types = checker.labelTypes(label);
  if (types.length === 0) invalid(`label ${label} takes no reference`);
  checker.push(sent);
  checker.apply(types, types.slice(0, -1));
}

function popCastOperand(checker: Checker, heap: HeapType): void {
  checker.types.checkValType(orNull(heap));
  checker.pop(orNull(checker.types.top(heap)));
}

function conversion(from: HeapType, to: HeapType): Rule {
  return (checker) => {
    const operand = checker.pop(orNull(from));
    checker.push(refType(to, operand !== UNKNOWN && isNullable(operand)));
  };
}

export const REFERENCE_RULES: Readonly<Record<string, Rule>> = {
  'ref.null'(checker, { index }) {
    checker.types.checkValType(orNull(index));
    checker.push(orNull(index));
  },
  'ref.func'(checker, instr) {
    if (!checker.context.declaredFunctions.has(instr.index)) invalid(`function ${instr.index} is not declared`);
    applySignature(checker, instr);
  },
  'ref.is_null'(checker) {
    checker.popRef();
    checker.push(I32);
  },
  'ref.as_non_null': (checker) => checker.push(notNull(heapOf(checker.popRef()))),
  'ref.eq': (checker) => checker.apply([orNull(Heap.eq), orNull(Heap.eq)], [I32]),
  'ref.i31': (checker) => checker.apply([I32], [notNull(Heap.i31)]),
  'i31.get_s i31.get_u': (checker) => checker.apply([orNull(Heap.i31)], [I32]),
  'any.convert_extern': conversion(Heap.extern, Heap.any),
  'extern.convert_any': conversion(Heap.any, Heap.extern),

  'ref.test ref.test_null'(checker, { index }) {
    popCastOperand(checker, index);
    checker.push(I32);
  },
  'ref.cast ref.cast_null'(checker, { op, index }) {
    popCastOperand(checker, index);
    checker.push(refType(index, op === O.refCastNull));
  },
  br_on_null(checker, { index }) {
    const heap = heapOf(checker.popRef());
    const types = checker.labelTypes(index);
    checker.apply(types, [...types, notNull(heap)]);
  },
  br_on_non_null: (checker, { index }) => branchWith(checker, index, notNull(heapOf(checker.popRef()))),
  'br_on_cast br_on_cast_fail'(checker, { op, index, list }) {
    const [source, target] = list;
    for (const type of list) checker.types.checkValType(type);
    checker.expect(target, source);
    checker.pop(source);
    const failed = refType(heapOf(source), isNullable(source) && !isNullable(target));
    const [sent, kept] = op === O.brOnCast ? [target, failed] : [failed, target];
    branchWith(checker, index, sent);
    checker.push(kept);
  },

  'struct.new': (checker, { index }) => checker.apply(structFields(checker, index).map(valueType), [notNull(index)]),
  'struct.new_default'(checker, { index }) {
    structFields(checker, index).forEach(checkDefault);
    checker.push(notNull(index));
  },
  'struct.get struct.get_s struct.get_u'(checker, instr) {
    const field = entryAt(structFields(checker, instr.index), instr.second, 'field');
    checker.apply([orNull(instr.index)], [readType(field, instr)]);
  },
  'struct.set'(checker, { index, second }) {
    checker.popAll([orNull(index), writeType(entryAt(structFields(checker, index), second, 'field'))]);
  },

  'array.new': (checker, { index }) => checker.apply([valueType(arrayElement(checker, index)), I32], [notNull(index)]),
  'array.new_default'(checker, { index }) {
    checkDefault(arrayElement(checker, index));
    checker.apply([I32], [notNull(index)]);
  },
  'array.new_fixed'(checker, { index, second }) {
    checkLimit(second, LIMITS.operands, 'elements in an array.new_fixed');
    checker.apply(new Array<ValType>(second).fill(valueType(arrayElement(checker, index))), [notNull(index)]);
  },
  'array.new_data array.new_elem'(checker, instr) {
    checkSegmentFits(checker, instr);
    checker.apply([I32, I32], [notNull(instr.index)]);
  },
  'array.get array.get_s array.get_u'(checker, instr) {
    checker.apply([orNull(instr.index), I32], [readType(arrayElement(checker, instr.index), instr)]);
  },
  'array.set': (checker, { index }) => checker.popAll([orNull(index), I32, writeType(arrayElement(checker, index))]),
  'array.len': (checker) => checker.apply([orNull(Heap.array)], [I32]),
  'array.fill'(checker, { index }) {
    checker.popAll([orNull(index), I32, writeType(arrayElement(checker, index)), I32]);
  },
  'array.copy'(checker, { index, second }) {
    const destination = arrayElement(checker, index);
    checkMutable(destination);
    checker.expect(arrayElement(checker, second).type, destination.type);
    checker.popAll([orNull(index), I32, orNull(second), I32, I32]);
  },
  'array.init_data array.init_elem'(checker, instr) {
    checkMutable(arrayElement(checker, instr.index));
    checkSegmentFits(checker, instr);
    checker.popAll([orNull(instr.index), I32, I32, I32]);
  },
};
