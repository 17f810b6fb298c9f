/** Integer terms as a diagram for each bit. A term that is not opened up is a variable, which can only hide equalities. */
import type { Shape } from '../../wasm/shapes.js';
import { isRef } from '../../wasm/types.js';
import { laneOf, loadWidth, opOf } from '../terms/algebra.js';
import { NOTHING, NULL } from '../terms/reference-types.js';
import { K, type Term } from '../terms/term.js';
import type { Terms } from '../terms/terms.js';
import { type Bdd, FALSE, TOO_LARGE, TRUE } from './bdd.js';
import { anyOf } from './range.js';
import type { Ranges } from './ranges.js';

const MAX_VARIABLES = 128;

/** Lowest bit first. */
type Vector = readonly number[];

/** The vector instructions that only move bits. */
const MOVES_BITS = new Set(['splat', 'extract', 'replace', 'shuffle']);

export function canOpen(term: Term): boolean {
  const { kind, a, b } = term;
  if (!a || isRef(term.type)) return false;
  if (kind === K.mul) return (b as Term).isConstant;
  if (kind === K.opaque) return MOVES_BITS.has(opOf(term).stem);
  if (kind === K.eq) return !isRef(a.type);
  return (kind >= K.add && kind <= K.signExtend) || kind === K.lt_u || kind === K.lt_s || kind === K.not;
}

/** All that `Bits` makes of some terms, as text. Undefined if it would also relate variables to other terms. */
export function keyOf(
  roots: readonly Term[],
  opened: ReadonlySet<Term>,
  standIn: (term: Term) => Term,
  ranges: Ranges,
): string | undefined {
  const places = new Map<Term, number>();
  const placeOf = (term: Term): number => places.get(term) ?? places.set(term, places.size).size - 1;
  const words = [
    roots
      .map(
        (root) =>
          `${root.kind === K.not ? '!' : ''}${placeOf(root.kind === K.not ? (root.a as Term) : root)}/${placeOf(root)}`,
      )
      .join(),
  ];
  const addresses = new Set<Term | undefined>();
  for (const term of places.keys()) {
    const { kind, type, number, a, b } = term;
    const other = standIn(term);
    if (other !== term) words.push(`=${placeOf(other)}`);
    else if (term.isConstant) words.push(`${type} ${term.value}`);
    else if (opened.has(term)) words.push(`${type} ${kind} ${number} ${term.operands.map(placeOf)}`);
    else if (
      kind === K.isA ||
      ((kind === K.lt_u || kind === K.lt_s) && !b?.isConstant) ||
      (kind === K.load && a && addresses.has(b))
    )
      return undefined;
    else words.push(`${type}?${term.isInteger ? Object.values(ranges.of(term)) : ''}`);
    if (kind === K.load) addresses.add(b);
  }
  return words.join(';');
}

export class Bits {
  /** What is known of the variables. */
  given = TRUE;
  private readonly vectors = new Map<Term, Vector>();
  private readonly orderings = new Map<Term, Vector>();
  private readonly variables: Term[] = [];

  constructor(
    private readonly bdd: Bdd,
    private readonly terms: Terms,
    private readonly ranges: Ranges,
    private readonly opened: ReadonlySet<Term>,
    /** Gives one term for all that are known to be equal. */
    private readonly standIn: (term: Term) => Term,
  ) {}

  /** `shift` is how far up the bits will have moved when they meet those of other terms. */
  of(term: Term, shift = 0): Vector {
    let vector = this.vectors.get(term);
    if (vector) return vector;
    const other = this.standIn(term);
    if (other !== term) vector = this.of(other, shift);
    else if (term.isConstant) vector = this.constant(term, term.value);
    else vector = this.opened.has(term) ? this.open(term, shift) : (this.ordering(term) ?? this.variable(term, shift));
    this.vectors.set(term, vector);
    return vector;
  }

  assume(f: number): void {
    this.given = this.bdd.and(this.given, f);
  }

  /** Also assumes the bounds of the variables, which are often not needed. */
  assumeBounds(): void {
    for (const term of this.variables.filter(({ isInteger, isBoolean }) => isInteger && !isBoolean)) {
      const [{ ones, possible, min, max, least, most }, all] = [this.ranges.of(term), anyOf(term)];
      const isNotBelow = (x: Vector, y: Vector, isSigned: boolean): void =>
        this.assume(this.bdd.not(this.less(x, y, isSigned)));
      const vector = this.of(term);
      if (min > ones) isNotBelow(vector, this.constant(term, min), false);
      if (max < possible) isNotBelow(this.constant(term, max), vector, false);
      if (least >= 0n || most < 0n) continue;
      if (least > all.least) isNotBelow(vector, this.constant(term, least), true);
      if (most < all.most) isNotBelow(this.constant(term, most), vector, true);
    }
  }

  private constant(term: Term, value: bigint): Vector {
    const digits = BigInt.asUintN(term.width, value).toString(2);
    return this.each(term, (bit) => (digits[digits.length - 1 - bit] === '1' ? TRUE : FALSE));
  }

  private each({ width }: Term, bitAt: (bit: number) => number): Vector {
    const vector = new Array<number>(width);
    for (let bit = 0; bit < width; bit++) vector[bit] = bitAt(bit);
    return vector;
  }

  /** Of two different values, just one is the lesser. So the comparisons of one pair share their variables. */
  private ordering(term: Term): Vector | undefined {
    const { bdd, terms } = this;
    const [a, b] = term.operands;
    if ((term.kind !== K.lt_u && term.kind !== K.lt_s) || b.isConstant) return undefined;
    const isFirst = a.id < b.id;
    const ordered = isFirst ? term : terms.make(term.kind, term.type, 0, b, a);
    const [less] = this.orderings.get(ordered) ?? this.variable(ordered, 0);
    this.orderings.set(ordered, [less]);
    this.vectors.delete(ordered);
    const f = bdd.choose(this.of(terms.eq(a, b))[0], FALSE, isFirst ? less : bdd.not(less));
    return this.each(term, (bit) => (bit === 0 ? f : FALSE));
  }

  /** The bits of all variables take turns, highest first, which keeps sums and comparisons small. */
  private variable(term: Term, shift: number): Vector {
    const place = this.variables.push(term) - 1;
    if (place === MAX_VARIABLES) throw TOO_LARGE;
    const { ones, possible } = term.isInteger ? this.ranges.of(term) : { ones: 0n, possible: -1n };
    const [isSet, mayBeSet] = [this.constant(term, ones), this.constant(term, possible)];
    const row = (bit: number): number => (possible === 1n ? 0 : 0x10000 - bit - shift);
    const vector = this.each(term, (bit) =>
      isSet[bit] === mayBeSet[bit] ? isSet[bit] : this.bdd.variable(row(bit) * MAX_VARIABLES + place),
    );
    this.vectors.set(term, vector);
    for (const other of this.variables.slice(0, place)) {
      if (other.kind !== term.kind || other.a !== term.a) continue;
      if (term.kind === K.isA) this.relateTests(term, other);
      else if (term.kind === K.load && term.b === other.b && !term.c) this.relateLoads(term, other);
    }
    return vector;
  }

  private relateTests(first: Term, second: Term): void {
    const { bdd } = this;
    const { types } = this.terms;
    const [[f], [g]] = [this.of(first), this.of(second)];
    if (types.isWithin(first.number, second.number)) this.assume(bdd.choose(f, g, TRUE));
    if (types.isWithin(second.number, first.number)) this.assume(bdd.choose(g, f, TRUE));
    const both = types.meet(first.number, second.number);
    if (both === NOTHING) this.assume(bdd.not(bdd.and(f, g)));
    else if (both === NULL && first.number !== NULL && second.number !== NULL) {
      this.assume(bdd.choose(bdd.and(f, g), this.of(this.terms.isA(first.a as Term, NULL))[0], TRUE));
    }
  }

  /** Two loads from one address agree in the bytes that both read. */
  private relateLoads(first: Term, second: Term): void {
    if (first.number - loadWidth(first) !== second.number - loadWidth(second)) return;
    const shared = 8 * Math.min(loadWidth(first), loadWidth(second));
    this.assume(this.equal(this.of(first).slice(0, shared), this.of(second).slice(0, shared)));
  }

  private equal(x: Vector, y: Vector): number {
    const { bdd } = this;
    return x.reduce((all, f, bit) => bdd.choose(bdd.xor(f, y[bit]), FALSE, all), TRUE);
  }

  private less(x: Vector, y: Vector, isSigned = false): number {
    const { bdd } = this;
    const top = isSigned ? x.length - 1 : -1;
    return x.reduce((lower, f, bit) => bdd.choose(bdd.xor(f, y[bit]), bit === top ? f : y[bit], lower), FALSE);
  }

  private sum(x: Vector, y: Vector, subtracts: boolean): Vector {
    const { bdd } = this;
    let carry = FALSE;
    return x.map((f, bit) => {
      const differ = bdd.xor(f, y[bit]);
      const result = bdd.xor(differ, carry);
      carry = subtracts ? bdd.choose(differ, y[bit], carry) : bdd.choose(differ, carry, f);
      return result;
    });
  }

  private shifted(kind: number, x: Vector, count: number): Vector {
    const { length } = x;
    if (kind === K.rotl) return x.map((_, bit) => x[(bit + length - count) % length]);
    if (kind === K.shl) return x.map((_, bit) => (bit < count ? FALSE : x[bit - count]));
    return x.map((_, bit) => (bit + count < length ? x[bit + count] : kind === K.shr_s ? x[length - 1] : FALSE));
  }

  private product(x: Vector, factor: bigint): Vector {
    let total: Vector = x.map(() => FALSE);
    for (let rest = factor < 0n ? -factor : factor, bit = 0; rest > 0n; rest >>= 1n, bit++) {
      if (rest & 1n) total = this.sum(total, this.shifted(K.shl, x, bit), factor < 0n);
    }
    return total;
  }

  private moved(term: Term, x: Vector, y: Vector): Vector {
    const { stem, shape, isSigned } = opOf(term);
    const { bits } = shape as Shape;
    const start = laneOf(term) * bits;
    const byteAt = (bit: number): number => Number(((term.c as Term).bits >> BigInt(bit & ~7)) & 0xffn);
    return this.each(term, (bit) => {
      if (stem === 'splat') return x[bit % bits];
      if (stem === 'replace') return bit >= start && bit < start + bits ? y[bit - start] : x[bit];
      if (stem === 'extract') return bit < bits || isSigned ? x[start + Math.min(bit, bits - 1)] : FALSE;
      return (byteAt(bit) < 16 ? x : y)[8 * (byteAt(bit) % 16) + (bit % 8)];
    });
  }

  private open(term: Term, shift: number): Vector {
    const { bdd } = this;
    const { kind, number } = term;
    const count = kind >= K.shl && kind <= K.shr_s && term.b?.isConstant ? Number(term.b.value) : 0;
    const below = term.isBoolean ? 0 : shift + (kind === K.shl ? count : -count);
    const isCount = (at: number): boolean => at === 1 && kind >= K.shl && kind <= K.rotl;
    const [x, y, z] = term.operands.map((operand, at) => this.of(operand, isCount(at) ? 64 : below));
    const truth = (f: number): Vector => this.each(term, (bit) => (bit === 0 ? f : FALSE));
    if (kind === K.opaque) return this.moved(term, x, y);
    if (kind === K.add || kind === K.sub) return this.sum(x, y, kind === K.sub);
    if (kind === K.mul) return this.product(x, (term.b as Term).value);
    if (kind === K.and) return x.map((f, bit) => bdd.and(f, y[bit]));
    if (kind === K.or) return x.map((f, bit) => bdd.or(f, y[bit]));
    if (kind === K.xor) return x.map((f, bit) => bdd.xor(f, y[bit]));
    if (kind === K.select) return y.map((f, bit) => bdd.choose(x[0], f, z[bit]));
    if (kind === K.wrap || kind === K.widen) return this.each(term, (bit) => (bit < 32 ? x[bit] : FALSE));
    if (kind === K.signExtend) return x.map((_, bit) => x[Math.min(bit, number - 1)]);
    if (kind === K.eq) return truth(this.equal(x, y));
    if (kind === K.not) return truth(bdd.not(x[0]));
    if (kind === K.lt_u || kind === K.lt_s) return truth(this.less(x, y, kind === K.lt_s));
    return y.slice(0, Math.log2(x.length)).reduce((vector: Vector, f, power) => {
      const moved = f === FALSE ? vector : this.shifted(kind, vector, 1 << power);
      return vector.map((stays, bit) => bdd.choose(f, moved[bit], stays));
    }, x);
  }
}
