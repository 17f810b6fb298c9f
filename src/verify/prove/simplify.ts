/** A term, with what the current path says about it and its nearest operands. */
import { op } from '../../wasm/ops.js';
import { isNullable, notNull } from '../../wasm/types.js';
import { opOf } from '../terms/algebra.js';
import { NULL } from '../terms/reference-types.js';
import { K, type Term } from '../terms/term.js';
import type { Inquiry } from './inquiry.js';

export const SIMPLIFY_DEPTH = 4;

/** Where no operand is negative, the signed and the unsigned form of these agree, and one of the two is kept. */
const ONE_SIGN = /\.(div_s|rem_s|convert_i64_u)$/;

function withOneSign({ terms, ranges }: Inquiry, term: Term): Term {
  const { name } = opOf(term);
  if (!ONE_SIGN.test(name) || term.operands.some((each) => ranges.of(each).least < 0n)) return term;
  return terms.opaque(op(name.slice(0, -1) + (name.endsWith('s') ? 'u' : 's')), 0, term.a as Term, term.b);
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
  if (simpler.kind === K.opaque) return facts.find(withOneSign(inquiry, simpler));
  return facts.find(simpler.kind === K.isA ? withNarrowestTest(inquiry, simpler) : simpler);
}
