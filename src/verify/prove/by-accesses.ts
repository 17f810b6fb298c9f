/** Shows that an access is in bounds: by the range of its address, or by an earlier one whose address is written otherwise. */
import { PAGE_BYTES } from '../../wasm/module.js';
import { K, type Path, type Term } from '../terms/term.js';
import { splitAddress } from '../terms/terms.js';
import type { Inquiry } from './inquiry.js';

const ACCESSES_TRIED = 12;

/** One access may have in its offset what the other adds to its address. What is left is that this sum does not wrap. */
function endsWith(inquiry: Inquiry, goal: Term, known: Term): boolean {
  const { terms } = inquiry;
  const [address, other] = [goal.a as Term, known.a as Term];
  const gap = known.number - goal.number;
  if (Math.abs(gap) >= 2 ** 31 || !inquiry.same(address, terms.binary(K.add, other, terms.int(other.type, gap))))
    return false;
  return gap >= 0 || inquiry.same(terms.less(K.lt_u, address, other), terms.one);
}

export function byAccesses(inquiry: Inquiry, goal: Term): boolean {
  const { terms, facts, ranges } = inquiry;
  const [address, memory] = goal.operands;
  const { min } = terms.types.module.memories[memory.number];
  if (ranges.of(address).max + BigInt(goal.number) <= BigInt(min) * BigInt(PAGE_BYTES)) return true;
  const [base, offset] = splitAddress(terms, address);
  const tried = new Set([base]);
  for (let at: Path | undefined = facts.path; at && tried.size < ACCESSES_TRIED && inquiry.left > 0; at = at.before) {
    const { holds } = at;
    terms.steps.spend(1 / 8);
    if (holds?.kind !== K.inBounds || holds.b !== memory) continue;
    const [otherBase] = splitAddress(terms, holds.a as Term);
    const moved = terms.inBounds(
      terms.binary(K.add, otherBase, terms.int(address.type, offset)),
      goal.number,
      memory.number,
    );
    if (!tried.has(otherBase) && facts.decide(moved) && inquiry.same(base, otherBase)) return true;
    tried.add(otherBase);
    if (at.depth >= facts.path.depth - ACCESSES_TRIED && endsWith(inquiry, goal, holds)) return true;
  }
  return false;
}
