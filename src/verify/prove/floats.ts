/**
 * One form for float arithmetic that differs only in the order of operands or in where a sign stands. The results are
 * the same, except that a NaN which arithmetic makes may get another sign or operand's payload, as the standard allows.
 */
import { I32 } from '../../wasm/types.js';
import { type Algebra, opOf, withVerb } from '../terms/algebra.js';
import { K, type Term } from '../terms/term.js';

const MAX_DEPTH = 8;
/** The operations that treat both signs alike. */
const SYMMETRIC = new Set(['add', 'sub', 'mul', 'div', 'promote', 'demote']);

const signBit = ({ width }: Term): bigint => -(1n << BigInt(width - 1));
const verbOf = (term: Term): string | undefined =>
  term.kind === K.opaque && opOf(term).shape?.isFloat && opOf(term).shape?.lanes === 1 ? opOf(term).stem : undefined;
const negated = (terms: Algebra, term: Term): Term =>
  terms.binary(K.xor, term, terms.constant(term.type, signBit(term)));

/** The bits of 1 / x, if x is a power of two and both are normal numbers. */
function reciprocal({ type, value }: Term): bigint | undefined {
  const [fraction, bias] = type === I32 ? [23n, 127n] : [52n, 1023n];
  const exponent = value >> fraction;
  return exponent << fraction === value && exponent > 0n && exponent < 2n * bias
    ? (2n * bias - exponent) << fraction
    : undefined;
}

/** An operand of arithmetic, as a term and whether it is negated. */
function unsigned(terms: Algebra, term: Term, depth: number): [Term, boolean] {
  if (term.isConstant) return term.value < 0n ? [negated(terms, term), true] : [term, false];
  if (depth > MAX_DEPTH) return [term, false];
  if (term.kind === K.xor && term.b?.isConstant && term.b.value === signBit(term)) {
    const [inner, isNegated] = unsigned(terms, term.a as Term, depth + 1);
    return [inner, !isNegated];
  }
  const verb = verbOf(term);
  if (!verb || !SYMMETRIC.has(verb)) return [term, false];
  const [[a, negatesA], [b, negatesB] = []] = term.operands.map((operand) => unsigned(terms, operand, depth + 1));
  if (!b) return [terms.opaque(opOf(term), 0, a), negatesA];
  const apply = (name: string, x: Term, y: Term): Term => {
    const swaps = name !== 'div' && x.id > y.id;
    return terms.opaque(withVerb(opOf(term), name), 0, swaps ? y : x, swaps ? x : y);
  };
  const signed = (x: Term, isNegated: boolean): Term => (isNegated ? negated(terms, x) : x);
  const two = terms.constant(term.type, 1n << BigInt(term.width - 2));
  if (verb === 'add' && a === b && negatesA === negatesB) return [apply('mul', a, two), negatesA];
  if (verb === 'add' || verb === 'sub')
    return [apply('add', signed(a, negatesA), signed(b, negatesB !== (verb === 'sub'))), false];
  const factor = verb === 'div' && b.isConstant ? reciprocal(b) : undefined;
  return [
    factor === undefined ? apply(verb, a, b) : apply('mul', a, terms.constant(b.type, factor)),
    negatesA !== negatesB,
  ];
}

export function floatForm(terms: Algebra, term: Term): Term {
  if (verbOf(term.kind === K.xor ? (term.a as Term) : term) === undefined) return term;
  const [plain, isNegated] = unsigned(terms, term, 0);
  return isNegated ? negated(terms, plain) : plain;
}
