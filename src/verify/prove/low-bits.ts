/**
 * Leaves out of a term all that has no say in the bits that are read of it. Carries only go upwards, so the low bits
 * of a sum or a product depend on the low bits of its operands alone.
 *
 *   ((x >>s 8) * 3 + (y & 0xffff)) & 0xff   →   ((x >>u 8) * 3 + y) & 0xff
 */
import type { Algebra } from '../terms/algebra.js';
import { K, type Term } from '../terms/term.js';

const MAX_DEPTH = 48;
const NARROWED_DEPTH = 6;

export class LowBits {
  private readonly forms = new Map<number, Term>();

  constructor(private readonly terms: Algebra) {}

  /** A term whose lowest `count` bits are those of `term`. */
  of(term: Term, count = term.width, depth = 0): Term {
    if (!term.isInteger || depth > MAX_DEPTH) return term;
    if (count < term.width && term.isConstant) return this.terms.constant(term.type, BigInt.asIntN(count, term.value));
    if (term.kind < K.add || term.kind > K.signExtend) return term;
    const key = term.id * 128 + count;
    const form =
      this.forms.get(key) ?? this.reduce(term, count, (operand, bits) => this.of(operand as Term, bits, depth + 1));
    this.forms.set(key, form);
    return form;
  }

  /** The low half of a 64-bit term, worked out in 32 bits. */
  private narrow(term: Term, depth: number): Term {
    const { terms } = this;
    const { kind, a, b, c } = term;
    const low = (operand: Term | undefined): Term => this.narrow(operand as Term, depth + 1);
    if (depth < NARROWED_DEPTH && kind === K.select) return terms.select(a as Term, low(b), low(c));
    const isCarried = (kind >= K.add && kind <= K.xor) || (kind === K.shl && b?.isConstant && b.value < 32n);
    return depth < NARROWED_DEPTH && isCarried ? terms.binary(kind, low(a), low(b)) : terms.wrap(term);
  }

  private reduce(term: Term, count: number, low: (operand: Term | undefined, count: number) => Term): Term {
    const { terms } = this;
    const { kind, width, a, b, c } = term;
    terms.steps.spend(1);
    if (kind === K.signExtend)
      return count <= term.number ? low(a, count) : terms.signExtend(low(a, term.number), term.number);
    if (kind === K.wrap) return this.narrow(low(a, count), 0);
    if (kind === K.and && b?.isConstant) {
      const mask = BigInt.asUintN(count, b.value);
      if (count > 32 && mask === 0xffffffffn) return terms.widen(this.narrow(low(a, 32), 0));
      const inner = low(a, mask.toString(2).length);
      return mask === BigInt.asUintN(count, -1n) ? inner : terms.binary(K.and, inner, terms.constant(term.type, mask));
    }
    const shift = kind >= K.shl && kind <= K.shr_s && b?.isConstant ? Number(b.value) : undefined;
    if (kind === K.shl && shift !== undefined)
      return shift >= count ? terms.int(term.type, 0) : terms.binary(kind, low(a, count - shift), b as Term);
    if (count === width) return term;
    if (kind === K.widen) return terms.widen(low(a, Math.min(count, 32)));
    if (kind === K.select) return terms.select(a as Term, low(b, count), low(c, count));
    if (kind <= K.xor) return terms.binary(kind, low(a, count), low(b, count));
    if (kind === K.shl) return terms.binary(kind, low(a, count), b as Term);
    return shift !== undefined && count + shift <= width
      ? terms.binary(K.shr_u, low(a, count + shift), b as Term)
      : term;
  }
}
