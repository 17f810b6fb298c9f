/**
 * Symbolic values. A term is made only once, so terms that are built alike are the same object. Floats are held as their
 * bits, in terms of type `I32` and `I64`.
 */
import type { Instr } from '../../wasm/instr.js';
import { I32, I64, type ValType } from '../../wasm/types.js';
import type { Steps } from '../steps.js';

/** From `add` to `rotl`, the names are those of Wasm's integer instructions. From `eq` on, terms are 0 or 1. */
export const KINDS = [
  ...['constant', 'symbol', 'phi', 'private', 'function', 'i31'],
  ...['add', 'sub', 'mul', 'and', 'or', 'xor', 'shl', 'shr_u', 'shr_s', 'rotl'],
  ...['select', 'wrap', 'widen', 'signExtend', 'opaque'],
  ...['load', 'field', 'element', 'read', 'stored', 'fieldSet', 'elementSet'],
  ...['eq', 'lt_u', 'lt_s', 'not', 'test', 'isA', 'inBounds', 'allowed'],
] as const;

export type Kind = number;
export const K = Object.fromEntries(KINDS.map((name, kind) => [name, kind])) as Record<(typeof KINDS)[number], Kind>;

/** The type of a state of the memories, of the globals or of the heap. */
export const STATE: ValType = 0;

/** The conditions that hold on a way through both functions, newest first. */
export interface Path {
  readonly before: Path | undefined;
  readonly depth: number;
  /** It is not zero. */
  readonly holds: Term | undefined;
  /** Or: two terms have been shown equal. */
  readonly equal: readonly [Term, Term] | undefined;
  /** Or: several ways have met here. */
  readonly join: Join | undefined;
}

export interface Join {
  /** Higher for later joins. */
  readonly order: number;
  readonly arrivals: readonly Path[];
  path: Path;
}

/** How an object or an exception began. */
export interface Allocation {
  maker: Instr;
  /** The name of its type or tag, or -1 if `fields` does not tell its content. */
  name: number;
  /** The operands of `maker`. For a struct, its fields when it was first seen from outside. */
  fields: readonly Term[];
  /** The heap in which its mutable fields had those values. */
  heap: Term | undefined;
}

/** That `end` bytes from a base address plus `offset` lie within a memory. */
export interface Bound {
  offset: number;
  end: number;
  memory: Term;
  before: Bound | undefined;
}

/** `ones` are bits that are set, and `possible` those that may be. Then come unsigned bounds, and signed ones. */
export interface Range {
  ones: bigint;
  possible: bigint;
  min: bigint;
  max: bigint;
  least: bigint;
  most: bigint;
}

/** A comparison of a term whose answer is known. */
export interface Guard {
  comparison: Term;
  holds: boolean;
  /** Whether the term is in its first operand. */
  isFirst: boolean;
  before: Guard | undefined;
}

export class Term {
  /** The value of a 64-bit or vector constant, as in `Instr.constant`. That of a 32-bit one is `number`. */
  bits = 0n;
  /** The latest join that one of the phis in it belongs to. */
  join: Join | undefined = undefined;
  /** A phi's value for each arrival. */
  arms: readonly Term[] | undefined = undefined;
  allocation: Allocation | undefined = undefined;
  /** What the symbol of a loop is taken to keep to. */
  assumed: Range | undefined = undefined;
  /** Its range when that was last worked out, on which path, and the latest guard then. */
  last: { range: Range; path: Path; guards: Guard | undefined } | undefined = undefined;
  /** These four say what holds on the current path, and belong to `Facts`. */
  known: Term | undefined = undefined;
  narrowed: ValType;
  bound: Bound | undefined = undefined;
  guard: Guard | undefined = undefined;
  nextInBucket: Term | undefined = undefined;

  constructor(
    /** Higher than those of its operands. */
    readonly id: number,
    readonly kind: Kind,
    readonly type: ValType,
    /** What else tells terms of one kind apart: a width, an index, an op. */
    readonly number: number,
    readonly a: Term | undefined,
    readonly b: Term | undefined,
    readonly c: Term | undefined,
  ) {
    this.narrowed = type;
  }

  get isConstant(): boolean {
    return this.kind === K.constant;
  }

  get isBoolean(): boolean {
    return this.kind >= K.eq;
  }

  get isInteger(): boolean {
    return this.type === I32 || this.type === I64;
  }

  get width(): number {
    return this.type === I32 ? 32 : this.type === I64 ? 64 : 128;
  }

  /** Of a constant. Integers are signed. */
  get value(): bigint {
    return this.type === I32 ? BigInt(this.number) : this.bits;
  }

  get operands(): Term[] {
    const { a, b, c } = this;
    return !a ? [] : !b ? [a] : !c ? [a, b] : [a, b, c];
  }
}

const later = (join: Join | undefined, term: Term | undefined): Join | undefined =>
  term?.join && (!join || term.join.order > join.order) ? term.join : join;

export class TermTable {
  private buckets: (Term | undefined)[];
  private readonly wide = new Map<ValType, Map<bigint, Term>>();
  private count = 0;
  readonly zero: Term;
  readonly one: Term;

  constructor(
    expected: number,
    readonly steps: Steps,
  ) {
    this.buckets = new Array(1 << (32 - Math.clz32(Math.min(expected, 1 << 22) + 16))).fill(undefined);
    [this.zero, this.one] = [this.i32(0), this.i32(1)];
  }

  /** The term just as it is given. */
  make(kind: Kind, type: ValType, number: number, a?: Term, b?: Term, c?: Term): Term {
    const bucket = this.bucketOf(kind, number, a, b, c);
    for (let term = this.buckets[bucket]; term; term = term.nextInBucket) {
      const hasOperands = term.a === a && term.b === b && term.c === c;
      if (hasOperands && term.kind === kind && term.number === number && term.type === type) return term;
    }
    this.steps.spend(1);
    const term = new Term(this.count++, kind, type, number, a, b, c);
    term.join = later(later(a?.join, b), c);
    term.nextInBucket = this.buckets[bucket];
    this.buckets[bucket] = term;
    if (this.count > 2 * this.buckets.length) this.grow();
    return term;
  }

  private bucketOf(kind: Kind, number: number, a: Term | undefined, b: Term | undefined, c: Term | undefined): number {
    let hash = Math.imul(number + kind * 0x3b9a, 0x2c9277b5);
    hash = Math.imul(hash ^ (a ? a.id : 0), 0x9e3779b1);
    hash = Math.imul(hash ^ (b ? b.id : 0), 0x85ebca6b);
    return Math.imul(hash ^ (c ? c.id : 0), 0x9e3779b1) >>> (Math.clz32(this.buckets.length) + 1);
  }

  private grow(): void {
    const old = this.buckets;
    this.buckets = new Array(4 * old.length).fill(undefined);
    for (let term of old) {
      while (term) {
        const next = term.nextInBucket;
        const bucket = this.bucketOf(term.kind, term.number, term.a, term.b, term.c);
        term.nextInBucket = this.buckets[bucket];
        this.buckets[bucket] = term;
        term = next;
      }
    }
  }

  /** A term that is the same as no other. */
  unique(kind: Kind, type: ValType): Term {
    return new Term(this.count, kind, type, this.count++, undefined, undefined, undefined);
  }

  i32(value: number): Term {
    return this.make(K.constant, I32, value | 0);
  }

  constant(type: ValType, value: bigint): Term {
    if (type === I32) return this.i32(Number(BigInt.asIntN(32, value)));
    const bits = type === I64 ? BigInt.asIntN(64, value) : BigInt.asUintN(128, value);
    const ofType = this.wide.get(type) ?? new Map<bigint, Term>();
    const term = ofType.get(bits) ?? this.unique(K.constant, type);
    term.bits = bits;
    this.wide.set(type, ofType.set(bits, term));
    return term;
  }

  int(type: ValType, value: number): Term {
    return type === I32 ? this.i32(value) : this.constant(type, BigInt(value));
  }
}
