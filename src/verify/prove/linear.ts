/** Compares sums of multiples, which are too large for diagrams. */
import { K, type Term } from '../terms/term.js';

const MAX_TERMS = 64;

/** The terms that are left of `a − b`, each with its factor, when all that is common has been cancelled. */
export function difference(a: Term, b: Term, find: (term: Term) => Term): [Term, bigint][] | undefined {
  const open = new Map<Term, bigint>();
  const rest: [Term, bigint][] = [];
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
    } else rest.push([term, factor]);
  }
  return BigInt.asIntN(a.width, constant) === 0n ? rest : undefined;
}
