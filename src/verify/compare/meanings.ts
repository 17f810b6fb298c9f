/** What each instruction without an effect gives, and what it requires in order not to trap. */
import { targetOf } from '../../wasm/gc.js';
import type { Instr } from '../../wasm/instr.js';
import type { Field } from '../../wasm/module.js';
import { O, type Op, op, type Space } from '../../wasm/ops.js';
import { Heap, I8, I16, I32, I64, refType, unpacked, V128 } from '../../wasm/types.js';
import { nameOf } from '../change.js';
import { Undecided } from '../steps.js';
import { PER_MEMORY } from '../terms/algebra.js';
import { numericMeaning } from '../terms/numeric.js';
import { NULL } from '../terms/reference-types.js';
import { type Allocation, K, STATE, type Term } from '../terms/term.js';
import { isFromSegment, PER_TYPE, Question, type Terms } from '../terms/terms.js';
import type { Evaluator } from './evaluator.js';

export type Meaning = (machine: Evaluator, args: readonly Term[], each: Instr) => Term;

/** An engine makes an array up to this long, or else runs out of memory, which may happen anywhere. */
const SAFE_ARRAY_LENGTH = 1 << 20;

/** An array up to this long is a list of its elements. */
const LISTED_LENGTH = 32;

const bitsIn = ({ type }: Field): number | undefined => (type === I8 ? 8 : type === I16 ? 16 : undefined);

/** A value as a field keeps it. */
export function packed(terms: Terms, field: Field, value: Term): Term {
  const bits = bitsIn(field);
  return bits && value.type === I32 ? terms.lowBits(value, bits) : value;
}

function unpack(terms: Terms, field: Field, { op }: Instr, value: Term): Term {
  return op.isSigned ? terms.signExtend(value, bitsIn(field) as number) : packed(terms, field, value);
}

export function notNull({ terms, require }: Evaluator, value: Term): Term {
  require(terms.not(terms.isA(value, NULL)));
  return value;
}

/** Requires an access to be in bounds. Gives its address, with the offset, and its width and memory as one number. */
export function access({ terms, side, require }: Evaluator, base: Term, each: Instr): [address: Term, access: number] {
  const { op, index, constant: offset } = each;
  const memory = nameOf(side, 'memory', index);
  if (typeof offset === 'bigint' || offset > 2 ** 52) throw new Undecided('an offset is too large');
  require(terms.inBounds(base, offset + op.width, memory));
  return [
    offset === 0 ? base : terms.binary(K.add, base, terms.int(base.type, offset)),
    op.width + PER_MEMORY * memory,
  ];
}

export function fieldNumber({ terms, side }: Evaluator, { index, second }: Instr): number {
  return PER_TYPE * declarerName(terms, nameOf(side, 'type', index), second) + second;
}

export const declarerName = (terms: Terms, type: number, field: number): number =>
  nameOf(terms.change.before, 'type', terms.types.declarerOf(type, field));

export function requireElement(machine: Evaluator, array: Term, index: Term): void {
  const { terms } = machine;
  machine.require(terms.less(K.lt_u, index, lengthOf(machine, array)));
}

function lengthOf(machine: Evaluator, array: Term): Term {
  const isPrivate = array.kind === K.private && array.allocation?.maker.op !== O.arrayNewFixed;
  const length = isPrivate ? machine.fieldsOf(array).at(-1) : machine.terms.measure(notNull(machine, array));
  // Otherwise a cast of it has failed.
  return length?.type === I32 ? length : machine.terms.zero;
}

export const laneShape = (width: number): string => `i${8 * width}x${16 / width}`;

/** For each load of eight bytes into wider lanes: the op that widens them. */
const WIDENING_LOADS = new Map(
  [1, 2, 4].flatMap((width) =>
    ['s', 'u'].map((sign) => [
      op(`v128.load${8 * width}x${8 / width}_${sign}`),
      op(`${laneShape(2 * width)}.extend_low_${laneShape(width)}_${sign}`),
    ]),
  ),
);

function load(what: Op): Meaning {
  const { width, isSigned, isShapeless, shape, modifiers } = what;
  const widening = WIDENING_LOADS.get(what);
  const finish = (terms: Terms, bytes: Term, vector: Term | undefined, lane: number): Term => {
    if (!isShapeless) {
      const value = shape?.type === I64 && width < 8 ? terms.widen(bytes) : bytes;
      return isSigned ? terms.signExtend(value, 8 * width) : value;
    }
    if (width === 16) return bytes;
    if (modifiers.includes('splat')) return terms.opaque(op(`${laneShape(width)}.splat`), 0, bytes);
    const placed = terms.opaque(
      op(`${laneShape(width)}.replace_lane`),
      lane,
      vector ?? terms.constant(V128, 0n),
      bytes,
    );
    return widening ? terms.opaque(widening, 0, placed) : placed;
  };
  return (machine, [base, vector], each) => {
    const { terms, world, side } = machine;
    const [address, number] = access(machine, base, each);
    const bytes = side.declarations.memories[each.index].shared
      ? terms.sharedLoad(world[0], address, number, machine.turnAt(terms.sharedLoad(world[0], address, number, 0)))
      : terms.load(world[0], address, number);
    return finish(terms, bytes, vector, each.lane);
  };
}

/** The object is private: it is only a list of fields until it is handed out. A longer array has a value and a length. */
const allocate: Meaning = (machine, args, each) => {
  const { terms, side } = machine;
  const { op, index, second } = each;
  const isException = op === O.throw;
  const name = nameOf(side, isException ? 'tag' : 'type', index);
  const declared = isException ? [] : side.declarations.types[index].fields;
  const isStruct = op === O.structNew || op === O.structNewDefault;
  const defaults =
    op === O.structNewDefault || op === ARRAY_NEW_DEFAULT
      ? declared.map(({ type }) => terms.zeroOf(terms.types.of(side, unpacked(type))))
      : [];
  const hasLength = !isException && !isStruct && op !== O.arrayNewFixed;
  let fields = [...defaults, ...args].map((value, at, all) =>
    isException || (hasLength && at === all.length - 1) ? value : packed(terms, declared[isStruct ? at : 0], value),
  );
  if (hasLength && !(fields[1].isConstant && fields[1].number >>> 0 <= SAFE_ARRAY_LENGTH)) {
    machine.require(terms.lookUp(K.allowed, I32, name, fields[1]));
  }
  const isShort = hasLength && fields[1].isConstant && fields[1].number >>> 0 <= LISTED_LENGTH;
  if (isShort) fields = new Array<Term>(fields[1].number).fill(fields[0]);
  const object = terms.unique(K.private, refType(isException ? Heap.exn : name, false));
  const maker = isStruct ? O.structNew : isException ? op : hasLength && !isShort ? ARRAY_NEW : O.arrayNewFixed;
  object.allocation = { maker: { ...each, op: maker, second }, name, fields, heap: undefined };
  return machine.setFields(object, fields);
};
const [ARRAY_NEW, ARRAY_NEW_DEFAULT] = ['array.new', 'array.new_default'].map(op);

/** The heap says whether the segment has been dropped, so the same heap, range and type give the same content. */
const allocateFromSegment: Meaning = (machine, [offset, length], each) => {
  const { terms, side, world } = machine;
  const name = nameOf(side, 'type', each.index);
  const segment = terms.i32(nameOf(side, each.op.secondSpace as Space, each.second));
  const source = terms.make(K.read, STATE, Question.segment, world[2], segment, terms.i32(name));
  const content = terms.make(K.read, STATE, Question.list, source, offset);
  machine.require(terms.lookUp(K.allowed, I32, name, length, content));
  const object = terms.unique(K.private, refType(name, false));
  object.allocation = { maker: each, name, fields: [content, length], heap: undefined };
  return machine.setFields(object, object.allocation.fields);
};

const tableSize = ({ terms, side, world }: Evaluator, table: number): Term =>
  terms.lookUp(
    K.read,
    side.declarations.tables[table].addressType,
    Question.tableSize,
    world[2],
    terms.i32(nameOf(side, 'table', table)),
  );

/** A reference to an import whose exact type only the host knows. Like an imported global, it is some value of its type. */
export function openImport(terms: Terms, func: number): Term {
  const { before } = terms.change;
  const type = terms.types.of(before, refType(before.declarations.functions[func], false));
  return terms.lookUp(K.read, type, Question.global, terms.zero, terms.i32(~func));
}

const BY_FAMILY: Readonly<Record<string, Meaning | undefined>> = {
  'global.get': (machine, _, { index }) => machine.setting.globals.read(machine, index),
  'memory.size': ({ terms, side, world }, _, { index }) =>
    terms.lookUp(
      K.read,
      side.declarations.memories[index].addressType,
      Question.memorySize,
      world[0],
      terms.i32(nameOf(side, 'memory', index)),
    ),
  'table.size': (machine, _, { index }) => tableSize(machine, index),
  'table.get': (machine, [slot], { index }) => {
    const { terms, side, world } = machine;
    machine.require(terms.less(K.lt_u, slot, tableSize(machine, index)));
    const type = terms.types.of(side, side.declarations.tables[index].elementType);
    return terms.lookUp(K.read, type, Question.slot, world[2], terms.i32(nameOf(side, 'table', index)), slot);
  },
  'ref.null': ({ terms }) => terms.null,
  'ref.func': ({ terms, side }, _, { index }) => {
    const name = nameOf(side, 'func', index);
    if (terms.change.known.openImports.includes(name)) return openImport(terms, name);
    const type = terms.types.of(side, refType(side.declarations.functions[index], false));
    return terms.make(K.function, type, name);
  },
  'ref.is_null': ({ terms }, [value]) => terms.isA(value, NULL),
  'ref.as_non_null': (machine, [value]) => notNull(machine, value),
  'ref.eq': ({ terms }, [a, b]) => terms.same(a, b),
  'ref.test': ({ terms, side }, [value], each) => terms.isA(value, terms.types.of(side, targetOf(each))),
  'ref.cast': ({ terms, side, require }, [value], each) => {
    require(terms.isA(value, terms.types.of(side, targetOf(each))));
    return value;
  },
  'any.convert_extern': (_, [value]) => value,
  'extern.convert_any': (_, [value]) => value,
  'ref.i31': ({ terms }, [bits]) => terms.i31(bits),
  'i31.get': (machine, [value], { op }) => {
    const bits = lengthOf(machine, value);
    return op.isSigned ? machine.terms.signExtend(bits, 31) : machine.terms.lowBits(bits, 31);
  },
  throw: allocate,
  'struct.new': allocate,
  'struct.new_default': allocate,
  'array.new': allocate,
  'array.new_default': allocate,
  'array.new_fixed': allocate,
  'array.len': (machine, [array]) => lengthOf(machine, array),
  'struct.get': (machine, [object], each) => {
    const { terms, side, world } = machine;
    const field = side.declarations.types[each.index].fields[each.second];
    const number = fieldNumber(machine, each);
    if (!isOfType(machine, notNull(machine, object), each)) return unreached(machine, field);
    const value =
      object.kind === K.private ? machine.fieldsOf(object)[each.second] : terms.field(world[2], object, number);
    return unpack(terms, field, each, value);
  },
  'array.get': (machine, [array, index], each) => {
    const { terms, side, world } = machine;
    const [field] = side.declarations.types[each.index].fields;
    requireElement(machine, array, index);
    if (!isOfType(machine, array, each)) return unreached(machine, field);
    const type = terms.types.of(side, unpacked(field.type));
    const value =
      array.kind === K.private
        ? terms.firstElement({ ...(array.allocation as Allocation), fields: machine.fieldsOf(array) }, index, type)
        : terms.element(world[2], array, index, declarerName(terms, nameOf(side, 'type', each.index), 0));
    return unpack(terms, field, each, value);
  },
};

/** False only after a check that has failed. */
function isOfType({ terms, side }: Evaluator, object: Term, { index }: Instr): boolean {
  return terms.isA(object, terms.types.of(side, refType(index, false))) !== terms.zero;
}

function unreached({ terms, side }: Evaluator, { type }: Field): Term {
  return terms.zeroOf(terms.types.of(side, unpacked(type)));
}

const meanings: Meaning[] = [];

function define(what: Op): Meaning {
  if (isFromSegment(what)) return allocateFromSegment;
  const special = BY_FAMILY[what.family] ?? (what.width > 0 ? load(what) : undefined);
  if (special) return special;
  const numeric = numericMeaning(what);
  return ({ terms, require }, args, each) => numeric(terms, args, require, each);
}

export function constantOf(machine: Evaluator, each: Instr): Term {
  const [{ terms }, { op, constant }] = [machine, each];
  if (op.immediate === 'i32' || op.immediate === 'f32') return terms.i32(constant as number);
  if (op === O.refNull) return terms.null;
  if (typeof constant === 'bigint') return terms.constant(op === O.v128Const ? V128 : I64, constant);
  return meaningOf(op)(machine, [], each);
}

export function meaningOf(what: Op): Meaning {
  meanings[what.id] ??= define(what);
  return meanings[what.id];
}
