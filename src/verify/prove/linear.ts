/** Compares sums of multiples, which are too large for diagrams. */
import { type Algebra, opOf, withVerb } from '../terms/algebra.js';
import { K, type Term } from '../terms/term.js';

const MAX_TERMS = 64;

/** A factor as a sum of multiples of simpler terms, if it is one. */
function addendsOf(terms: Algebra, factor: Term): [Term, bigint][] | undefined {
  const { kind, type, a, b } = factor;
  if (!a || !b) return undefined;
  if (kind === K.add || kind === K.sub)
    return [
      [a, 1n],
      [b, kind === K.add ? 1n : -1n],
    ];
  if (!b.isConstant) return undefined;
  if (kind === K.mul || kind === K.shl) return [[a, kind === K.mul ? b.value : 1n << b.value]];
  if (kind !== K.and || b.value < 0n || (b.value & (b.value + 1n)) !== 0n) return undefined;
  // The low bits of a number are what is left without its high bits.
  const high = terms.binary(K.shr_u, a, terms.int(type, b.value.toString(2).length));
  return [
    [a, 1n],
    [high, -(b.value + 1n)],
  ];
}

/** Writes a product, or a shift that is one, as a sum of simpler ones. Says whether it could. */
function expandProduct(terms: Algebra, term: Term, add: (part: Term, times: bigint) => void): boolean {
  const { kind, type } = term;
  const [a, b] = [term.a as Term, term.b as Term];
  if (kind === K.shl && !a.isConstant) {
    add(terms.binary(K.mul, a, terms.binary(K.shl, terms.int(type, 1), b)), 1n);
    return true;
  }
  if (kind === K.and && b.isConstant && a.kind === K.shl && a.b?.isConstant) {
    add(terms.binary(K.and, a.a as Term, terms.constant(type, b.value >> a.b.value)), 1n << a.b.value);
    return true;
  }
  for (const [factor, other] of kind === K.mul
    ? [
        [a, b],
        [b, a],
      ]
    : []) {
    const addends = addendsOf(terms, factor);
    for (const [addend, times] of addends ?? []) add(terms.binary(K.mul, addend, other), times);
    if (addends) return true;
  }
  return false;
}

/** What is left of `a − b` when all that is common has been cancelled: terms with their factors, and a constant. */
export function difference(
  terms: Algebra,
  a: Term,
  b: Term,
  find: (term: Term) => Term,
  /** Whether products are multiplied out too, which may hide that they have equal factors. */
  multiplies = false,
): { rest: [Term, bigint][]; constant: bigint } | undefined {
  const open = new Map<Term, bigint>();
  const rest = new Map<Term, bigint>();
  let constant = 0n;
  const add = (each: Term | undefined, factor: bigint): void => {
    const term = find(each as Term);
    if (term.isConstant) constant += factor * term.value;
    else open.set(term, BigInt.asIntN(a.width, (open.get(term) ?? 0n) + factor));
  };
  add(a, 1n);
  add(b, -1n);
  for (let count = 0; open.size > 0; count++) {
    if (count === MAX_TERMS) return undefined;
    const [term, factor] = [...open].reduce((latest, each) => (each[0].id > latest[0].id ? each : latest));
    open.delete(term);
    if (factor === 0n) continue;
    const by = term.b?.isConstant ? term.b.value : undefined;
    if (term.kind === K.add || term.kind === K.sub) {
      add(term.a, factor);
      add(term.b, term.kind === K.add ? factor : -factor);
    } else if (term.kind === K.mul && by !== undefined) add(term.a, factor * by);
    else if (term.kind === K.shl && by !== undefined) add(term.a, factor << by);
    else if (term.kind === K.xor && by === -1n) {
      add(term.a, -factor);
      constant -= factor;
    } else if (term.kind === K.opaque && opOf(term).stem === 'rem') {
      const quotient = terms.opaque(
        withVerb(opOf(term), opOf(term).isSigned ? 'div_s' : 'div_u'),
        0,
        term.a as Term,
        term.b,
      );
      add(term.a, factor);
      add(terms.binary(K.mul, quotient, term.b as Term), -factor);
    } else if (multiplies && expandProduct(terms, term, (part, times) => add(part, factor * times))) continue;
    else rest.set(term, BigInt.asIntN(a.width, (rest.get(term) ?? 0n) + factor));
  }
  return { rest: [...rest].filter(([, factor]) => factor !== 0n), constant: BigInt.asIntN(a.width, constant) };
}
