/** A term, with what the current path says about it and its nearest operands. */
import { SHAPES } from '../../wasm/shapes.js';
import { isNullable, notNull } from '../../wasm/types.js';
import { opOf, withVerb } from '../terms/algebra.js';
import { NULL } from '../terms/reference-types.js';
import { K, type Term } from '../terms/term.js';
import type { Inquiry } from './inquiry.js';

export const SIMPLIFY_DEPTH = 4;

/** Where no operand is negative, the signed and the unsigned form agree, and one of the two is kept. */
function withOneSign({ terms, ranges }: Inquiry, term: Term): Term {
  const what = opOf(term);
  const isConversion = what.stem === 'convert' && what.source === SHAPES.i64 && !what.isSigned;
  if (!(isConversion || (what.divides && what.isSigned)) || term.operands.some((each) => ranges.of(each).least < 0n))
    return term;
  return terms.opaque(withVerb(what, isConversion ? 'convert_i64_s' : `${what.stem}_u`), 0, term.a as Term, term.b);
}

/** A signed quotient by a constant, with its signs moved outside and the factors that both operands share cancelled. */
function inLowestTerms(inquiry: Inquiry, term: Term): Term {
  const { terms, ranges } = inquiry;
  const [what, a, b] = [opOf(term), term.a as Term, term.b];
  if (what.verb !== 'div_s' || !b?.isConstant) return withOneSign(inquiry, term);
  const least = -(1n << BigInt(term.width - 1));
  const divide = (dividend: Term, divisor: bigint): Term => {
    const quotient = divisor === 1n ? dividend : terms.opaque(what, 0, dividend, terms.constant(term.type, divisor));
    return divisor !== 1n && quotient.kind === K.opaque ? inLowestTerms(inquiry, quotient) : quotient;
  };
  const negated = (value: Term): Term => terms.binary(K.sub, terms.int(term.type, 0), value);
  if (b.value < 0n && b.value > least) return negated(divide(a, -b.value));
  if (b.value <= 0n) return term;
  const isNegation = a.kind === K.sub && a.a?.isConstant && a.a.value === 0n;
  if (isNegation && ranges.of(a.b as Term).least > least) return negated(divide(a.b as Term, b.value));
  if (a.kind === K.shl && a.b?.isConstant && b.value % 2n === 0n) {
    const [range, count] = [ranges.of(a.a as Term), a.b.value];
    const isExact = range.least << count >= least && range.most << count < -least;
    if (isExact) return divide(terms.binary(K.shl, a.a as Term, terms.constant(term.type, count - 1n)), b.value / 2n);
  }
  return withOneSign(inquiry, term);
}

function withNarrowestTest({ terms, facts }: Inquiry, { a, number: target }: Term): Term {
  const [value, type] = [a as Term, facts.typeOf(a as Term)];
  if (terms.types.isWithin(notNull(type), target) && !isNullable(target)) return terms.not(terms.isA(value, NULL));
  return terms.isA(value, terms.types.meet(type, target));
}

export function simplify(inquiry: Inquiry, original: Term, depth = SIMPLIFY_DEPTH): Term {
  const { terms, facts } = inquiry;
  const term = facts.find(original);
  if (!term.a || depth === 0) return term;
  const answer = term.isBoolean ? facts.decide(term) : undefined;
  if (answer !== undefined) return terms.i32(Number(answer));
  const [a, b, c] = term.operands.map((operand) => simplify(inquiry, operand, depth - 1));
  const simpler = terms.rebuild(term, a, b, c);
  if (simpler.kind === K.inBounds && simpler !== term && facts.decide(simpler)) return terms.one;
  if (simpler.kind === K.opaque) return facts.find(inLowestTerms(inquiry, simpler));
  return facts.find(simpler.kind === K.isA ? withNarrowestTest(inquiry, simpler) : simpler);
}
