/**
 * Terms for references, and for what is read from the memories, the heap and the globals. Each of those three is a term
 * too, a state: a symbol after a call, and otherwise the state before with one more write.
 */
import { O, type Op } from '../../wasm/ops.js';
import { Heap, I32, I64, isRef, refType, unpacked, V128, type ValType } from '../../wasm/types.js';
import type { Change } from '../change.js';
import { type Steps, Undecided } from '../steps.js';
import { Algebra, hasAddend, loadWidth, PER_MEMORY } from './algebra.js';
import { NULL, ReferenceTypes } from './reference-types.js';
import { type Allocation, K, type Kind, STATE, type Term } from './term.js';

/** A field's number is its index plus this many times the name of the type that declares it. */
export const PER_TYPE = 16_384;

/** The numbers of the terms of kind `read`. */
export const Question = {
  measure: 0,
  tag: 1,
  list: 2,
  item: 3,
  payload: 4,
  tableSize: 5,
  memorySize: 6,
  slot: 7,
  global: 8,
  segment: 9,
} as const;

export const loadedType = (width: number): ValType => (width <= 4 ? I32 : width === 8 ? I64 : V128);

/** An address as a base, which is zero for a constant, and a constant that is added to it. */
export function splitAddress(terms: Algebra, address: Term): [base: Term, offset: number] {
  if (address.type !== I32) return [address, 0];
  if (address.isConstant) return [terms.zero, address.number];
  return hasAddend(address) ? [address.a as Term, (address.b as Term).number] : [address, 0];
}

/** `array.new_data` and `array.new_elem`. The fields of such an array are its content, as one term, and its length. */
export const isFromSegment = ({ secondSpace }: Op): boolean => secondSpace === 'data' || secondSpace === 'elem';

export const isExact = ({ kind, allocation }: Term): boolean =>
  allocation !== undefined || kind === K.function || kind === K.i31;

export class Terms extends Algebra {
  readonly types: ReferenceTypes;
  readonly null = this.make(K.constant, NULL, 0);
  private span = 0;

  constructor(
    readonly change: Change,
    /** How many writes and joins a read looks back past, for a comparison in which one side may have left it out. */
    private readonly readSpan: number,
    expected: number,
    steps: Steps,
  ) {
    super(expected, steps);
    this.types = new ReferenceTypes(change.before.declarations);
  }

  /** A value of which nothing is known but its type. */
  unknown(type: ValType): Term {
    return this.unique(K.symbol, type);
  }

  /** A value of which is known only that the same question gets the same answer. */
  lookUp(kind: Kind, type: ValType, number: number, a?: Term, b?: Term, c?: Term): Term {
    return this.make(kind, type, number, a, b, c);
  }

  zeroOf(type: ValType): Term {
    return isRef(type) ? this.null : this.int(type, 0);
  }

  isA(value: Term, target: ValType): Term {
    const answer = this.types.decide(value.type, isExact(value), target);
    return answer === undefined ? this.make(K.isA, I32, target, value) : this.i32(Number(answer));
  }

  same(a: Term, b: Term): Term {
    if (a === b) return this.one;
    if (a.kind === K.private || b.kind === K.private) return this.zero;
    if (a === this.null || b === this.null) return this.isA(a === this.null ? b : a, NULL);
    if (a.kind === K.i31 && b.kind === K.i31) return this.eq(a.a as Term, b.a as Term);
    return isExact(a) && isExact(b) ? this.zero : this.eq(a, b);
  }

  i31(bits: Term): Term {
    return this.make(K.i31, refType(Heap.i31, false), 0, this.lowBits(bits, 31));
  }

  /** What never changes about a reference: the bits of an `i31`, the length of an array, or the tag of an exception. */
  measure(value: Term): Term {
    const { allocation } = value;
    if (value.kind === K.i31) return value.a as Term;
    if (allocation?.maker.op === O.throw) return this.tag(allocation.name);
    if (allocation?.maker.op === O.arrayNewFixed) return this.i32(allocation.fields.length);
    return allocation?.fields.at(-1) ?? this.lookUp(K.read, I32, Question.measure, value);
  }

  /** Two imports may be one tag, but none is one of the module's own. */
  tag(name: number): Term {
    if (name >= this.change.known.importedTags) return this.i32(name);
    return this.binary(K.or, this.lookUp(K.read, I32, Question.tag, this.i32(name)), this.i32(1 << 31));
  }

  /** Whether `end` bytes from the address are in the memory now. A memory never shrinks, so that stays true. */
  inBounds(address: Term, end: number, memory: number): Term {
    const { min } = this.change.before.declarations.memories[memory];
    if (!address.isConstant) return this.make(K.inBounds, I32, end, address, this.i32(memory));
    const total = Number(BigInt.asUintN(address.width, address.value)) + end;
    if (!Number.isSafeInteger(total)) return this.zero;
    if (total <= Number(min) * 0x10000) return this.one;
    return this.make(K.inBounds, I32, total, this.int(address.type, 0), this.i32(memory));
  }

  /** The bytes at an address, with zeros above them. `access` is the width and the memory. */
  load(state: Term, address: Term, access: number): Term {
    const width = access % PER_MEMORY;
    this.span = this.readSpan;
    return this.read(K.load, loadedType(width), access, state, address, undefined);
  }

  /** Other threads may write at any time, so each load of a place has a value of its own, told apart by its `turn`. */
  sharedLoad(state: Term, address: Term, access: number, turn: number): Term {
    return this.make(K.load, loadedType(access % PER_MEMORY), access, state, address, this.i32(turn));
  }

  field(heap: Term, object: Term, field: number): Term {
    const { type, mutable } =
      this.change.before.declarations.types[Math.floor(field / PER_TYPE)].fields[field % PER_TYPE];
    this.span = this.readSpan;
    const valueType = this.types.of(this.change.before, unpacked(type));
    return this.read(K.field, valueType, field, mutable ? heap : this.zero, object, undefined);
  }

  element(heap: Term, array: Term, index: Term, declarer: number): Term {
    const { type, mutable } = this.change.before.declarations.types[declarer].fields[0];
    this.span = this.readSpan;
    const valueType = this.types.of(this.change.before, unpacked(type));
    return this.read(K.element, valueType, declarer, mutable ? heap : this.zero, array, index);
  }

  /** An element of an array that has not been written to. */
  firstElement({ maker, fields }: Allocation, index: Term, type: ValType): Term {
    if (isFromSegment(maker.op)) return this.lookUp(K.read, type, Question.item, fields[0], index);
    if (maker.op !== O.arrayNewFixed) return fields[0];
    if (index.isConstant) return fields[index.number] ?? this.zeroOf(type);
    if (fields.some(({ kind }) => kind === K.private)) throw new Undecided('an index into an array of new objects');
    const all = fields.reduce((list, each) => this.make(K.read, STATE, Question.list, list, each), this.zero);
    return this.make(K.read, type, Question.item, all, index);
  }

  private read(kind: Kind, type: ValType, number: number, from: Term, place: Term, index: Term | undefined): Term {
    const { allocation } = place;
    for (let state = from; ; state = state.a as Term) {
      if (allocation && (state === allocation.heap || state === this.zero) && allocation.name >= 0) {
        const first = index ? this.firstElement(allocation, index, type) : allocation.fields[number % PER_TYPE];
        if (first) return first;
      }
      const looksBack = this.span-- > 0;
      if (looksBack && state.arms) {
        const [first, ...others] = state.arms.map((arm) => this.read(kind, type, number, arm, place, index));
        if (this.span > 0 && others.every((other) => other === first)) return first;
      }
      if (!looksBack || state.kind < K.stored) return this.lookUp(kind, type, number, state, place, index);
      const isSamePlace = state.number === number && state.b === place;
      if (isSamePlace && kind === (state.kind === K.stored ? K.load : K.field)) return state.c as Term;
      if (!this.isApart(state, kind, number, place)) return this.lookUp(kind, type, number, state, place, index);
    }
  }

  private isApart(write: Term, kind: Kind, number: number, place: Term): boolean {
    if (kind === K.element) return write.kind === K.fieldSet;
    if (write.kind === K.elementSet) return true;
    const written = write.b as Term;
    if (kind === K.field) return write.number !== number || (isExact(written) && isExact(place));
    const width = number % PER_MEMORY;
    const [[base, offset], [otherBase, otherOffset]] = [splitAddress(this, place), splitAddress(this, written)];
    if (base !== otherBase || number - width !== write.number - loadWidth(write)) return false;
    return (otherOffset - offset) >>> 0 >= width && (offset - otherOffset) >>> 0 >= loadWidth(write);
  }

  /** Any term with other operands. */
  override rebuild(term: Term, a: Term, b: Term | undefined, c: Term | undefined): Term {
    const { kind, number } = term;
    if (a === term.a && b === term.b && c === term.c) return term;
    if (kind === K.load) return c ? this.sharedLoad(a, b as Term, number, c.number) : this.load(a, b as Term, number);
    if (kind === K.field) return this.field(a, b as Term, number);
    if (kind === K.element) return this.element(a, b as Term, c as Term, number);
    if (kind === K.i31) return this.i31(a);
    if (kind === K.isA) return this.isA(a, number);
    if (kind === K.inBounds) return this.inBounds(a, number, (b as Term).number);
    if (kind === K.eq && isRef(a.type)) return this.same(a, b as Term);
    if (kind === K.read && number === Question.measure) return this.measure(a);
    const isKept = kind === K.allowed || (kind >= K.read && kind <= K.elementSet);
    return isKept ? this.make(kind, term.type, number, a, b, c) : super.rebuild(term, a, b, c);
  }
}
