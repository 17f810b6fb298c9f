/** Compares sums of multiples, which are too large for diagrams. */
import { op } from '../../wasm/ops.js';
import { type Algebra, opOf } from '../terms/algebra.js';
import { K, type Term } from '../terms/term.js';

const MAX_TERMS = 64;

/** What is left of `a − b` when all that is common has been cancelled: terms with their factors, and a constant. */
export function difference(
  terms: Algebra,
  a: Term,
  b: Term,
  find: (term: Term) => Term,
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
    } else if (term.kind === K.opaque && opOf(term).name.includes('.rem_')) {
      const quotient = terms.opaque(op(opOf(term).name.replace('rem', 'div')), 0, term.a as Term, term.b);
      add(term.a, factor);
      add(terms.binary(K.mul, quotient, term.b as Term), -factor);
    } else rest.set(term, BigInt.asIntN(a.width, (rest.get(term) ?? 0n) + factor));
  }
  return { rest: [...rest].filter(([, factor]) => factor !== 0n), constant: BigInt.asIntN(a.width, constant) };
}
