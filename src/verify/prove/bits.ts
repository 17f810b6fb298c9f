/** Integer terms as a diagram for each bit. A term that is not opened up is a variable, which can only hide equalities. */
import { isRef } from '../../wasm/types.js';
import { isInteger, loadWidth, opOf } from '../terms/algebra.js';
import { NOTHING, NULL } from '../terms/reference-types.js';
import { K, type Term } from '../terms/term.js';
import type { Terms } from '../terms/terms.js';
import { type Bdd, FALSE, TOO_LARGE, TRUE } from './bdd.js';
import { possibleBits } from './zeros.js';

const MAX_VARIABLES = 128;

/** Lowest bit first. */
type Vector = readonly number[];

export function canOpen(term: Term): boolean {
  const { kind, a, b } = term;
  if (!a || !isInteger(term.type)) return false;
  if (kind === K.mul) return (b as Term).isConstant;
  if (kind === K.eq) return !isRef(a.type);
  return (kind >= K.add && kind <= K.signExtend) || kind === K.lt_u || kind === K.lt_s || kind === K.not;
}

export class Bits {
  /** What is known of the variables. */
  given = TRUE;
  private readonly vectors = new Map<Term, Vector>();
  private readonly variables: Term[] = [];

  constructor(
    private readonly bdd: Bdd,
    private readonly terms: Terms,
    private readonly opened: ReadonlySet<Term>,
    /** Gives one term for all that are known to be equal. */
    private readonly standIn: (term: Term) => Term,
  ) {}

  of(term: Term): Vector {
    let vector = this.vectors.get(term);
    if (vector) return vector;
    const other = this.standIn(term);
    if (other !== term) vector = this.of(other);
    else if (term.isConstant) vector = this.each(term, (bit) => Number((term.value >> BigInt(bit)) & 1n));
    else vector = this.opened.has(term) ? this.open(term) : this.variable(term);
    this.vectors.set(term, vector);
    return vector;
  }

  assume(f: number): void {
    this.given = this.bdd.and(this.given, f);
  }

  private each({ width }: Term, bitAt: (bit: number) => number): Vector {
    const vector = new Array<number>(width);
    for (let bit = 0; bit < width; bit++) vector[bit] = bitAt(bit);
    return vector;
  }

  /** The bits of all variables take turns, highest first, which keeps sums and comparisons small. */
  private variable(term: Term): Vector {
    const place = this.variables.push(term) - 1;
    if (place === MAX_VARIABLES) throw TOO_LARGE;
    const possible = possibleBits(term);
    const row = (bit: number): number => (possible === 1n ? 0 : 64 - bit);
    const vector = this.each(term, (bit) =>
      (possible >> BigInt(bit)) & 1n ? this.bdd.variable(row(bit) * MAX_VARIABLES + place) : FALSE,
    );
    this.vectors.set(term, vector);
    for (const other of this.variables.slice(0, place)) {
      if (other.kind !== term.kind || other.a !== term.a) continue;
      if (term.kind === K.isA) this.relateTests(term, other);
      else if (term.kind === K.load && term.b === other.b) this.relateLoads(term, other);
    }
    const { b } = term;
    if (term.kind === K.opaque && b?.isConstant && b.value !== 0n && opOf(term).name.endsWith('rem_u')) {
      this.assume(this.less(vector, this.of(b)));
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

  private open(term: Term): Vector {
    const { bdd } = this;
    const { kind, number } = term;
    const [x, y, z] = term.operands.map((operand) => this.of(operand));
    const truth = (f: number): Vector => this.each(term, (bit) => (bit === 0 ? f : FALSE));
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
