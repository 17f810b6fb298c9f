/** Shows that an access is in bounds: by the range of its address, or by an earlier one whose address is written otherwise. */
import { append } from '../../support/collections.js';
import { PAGE_BYTES } from '../../wasm/module.js';
import { K, type Path, type Term } from '../terms/term.js';
import { splitAddress } from '../terms/terms.js';
import type { Inquiry } from './inquiry.js';

const ACCESSES_TRIED = 12;

interface Access {
  holds: Term;
  isRecent: boolean;
}

/** One access may have in its offset what the other adds to its address. What is left is that this sum does not wrap. */
function endsWith(inquiry: Inquiry, goal: Term, known: Term): boolean {
  const { terms } = inquiry;
  const [address, other] = [goal.a as Term, known.a as Term];
  const gap = known.number - goal.number;
  if (Math.abs(gap) >= 2 ** 31 || !inquiry.same(address, terms.binary(K.add, other, terms.int(other.type, gap))))
    return false;
  return gap >= 0 || inquiry.same(terms.less(K.lt_u, address, other), terms.one);
}

/** The latest accesses on the path, by their bases. */
function earlierAccesses(inquiry: Inquiry, base: Term, memory: Term): Map<Term, Access[]> {
  const { terms, facts } = inquiry;
  const earlier = new Map<Term, Access[]>([[base, []]]);
  for (let at: Path | undefined = facts.path; at && earlier.size < ACCESSES_TRIED && inquiry.left > 0; at = at.before) {
    const { holds, depth } = at;
    terms.steps.spend(1 / 8);
    if (holds?.kind !== K.inBounds || holds.b !== memory) continue;
    const [other] = splitAddress(terms, holds.a as Term);
    append(earlier, other, { holds, isRecent: depth >= facts.path.depth - ACCESSES_TRIED });
  }
  return earlier;
}

export function byAccesses(inquiry: Inquiry, goal: Term): boolean {
  const { terms, facts, ranges } = inquiry;
  const [address, memory] = goal.operands;
  const { min } = terms.types.module.memories[memory.number];
  if (ranges.of(address).max + BigInt(goal.number) <= BigInt(min) * BigInt(PAGE_BYTES)) return true;
  const [base, offset] = splitAddress(terms, address);
  // A question that has no answer may use up all steps, so the likeliest go first.
  const likeness = ([other, accesses]: [Term, Access[]]): number =>
    Number(other.kind === base.kind) + Number(accesses.some(({ holds }) => holds.number === goal.number));
  const shows = ([other, accesses]: [Term, Access[]]): boolean => {
    const moved = terms.binary(K.add, other, terms.int(address.type, offset));
    const covers = other !== base && facts.decide(terms.inBounds(moved, goal.number, memory.number));
    if (covers && inquiry.same(base, other)) return true;
    return accesses.some(({ holds, isRecent }) => isRecent && endsWith(inquiry, goal, holds));
  };
  return [...earlierAccesses(inquiry, base, memory)].sort((x, y) => likeness(y) - likeness(x)).some(shows);
}
