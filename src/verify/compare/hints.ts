/**
 * The trail that the SSA passes leave: a value keeps its number, and a branch its origin. That only says what is worth
 * trying to prove, so a wrong hint can cost a proof but never give one.
 */
import { isRef } from '../../wasm/types.js';
import type { Block, Flow } from '../flow/flow.js';
import { QUICK, THOROUGH } from '../prove/inquiry.js';
import type { Path, Term } from '../terms/term.js';
import type { Cursor, Setting } from './machine.js';
import type { Tools } from './state.js';

export const hasHints = ({ left, right }: { left: Flow; right: Flow }): boolean => left.values > 0 && right.values > 0;

/** For a new value that may or may not be equal to the one whose origin it has. */
const FOLD_EFFORT = 4 * QUICK;

/** By value that only the right side has: the value of the left side that a fold has most likely replaced by it. */
function replacedValues(left: Flow, right: Flow): Map<number, number> {
  const replaced = new Map<number, number>();
  for (const [origin, register] of right.lastByOrigin ?? []) {
    const earlier = left.lastByOrigin?.get(origin);
    if (earlier !== undefined && register >= left.values) replaced.set(register, earlier);
  }
  return replaced;
}

/**
 * Where both sides compute the same value in different ways, the second goes on with the term of the first. So each
 * fold is proved alone, and all that is built on it is the same term again.
 */
export function sharingValues(
  { prover, facts }: Tools,
  { left, right }: { left: Flow; right: Flow },
): Setting['onValue'] {
  const replaced = replacedValues(left, right);
  const offers: ({ flow: Flow; value: Term; path: Path } | undefined)[] = [];
  return ({ flow }, own, value) => {
    const register = (flow === right && replaced.get(own)) || own;
    const offer = offers[register];
    if (!offer || offer.flow === flow || !facts.includes(offer.path)) {
      offers[register] = { flow, value, path: facts.path };
      return value;
    }
    offers[register] = undefined;
    if (value === offer.value || value.isConstant || isRef(value.type)) return value;
    // Folds are free to change the bits that nothing reads.
    const isPartlyRead = left.hints?.get(register)?.demanded !== undefined;
    const isSure = !isPartlyRead && register === own;
    const effort = isSure ? THOROUGH : register === own ? QUICK : FOLD_EFFORT;
    return prover.equal(offer.value, value, effort, isSure) ? offer.value : value;
  };
}

/** Whether the left side has yet to go round a dispatch loop, which the right has gone past: a phi has two constants. */
export function isBehind(left: Cursor, right: Cursor): boolean {
  return left.block.live.some((register, slot) => {
    const other = left.values[slot].isConstant ? right.values[right.block.live.indexOf(register)] : undefined;
    return other?.isConstant === true && other !== left.values[slot] && other.type === left.values[slot].type;
  });
}

function firstExit(block: Block): Block {
  let last = block;
  while (last.exit === 'jump' && last.next[0].rank > last.rank) [last] = last.next;
  return last;
}

const shareSource = (left: Block, right: Block): boolean =>
  left.sources.some((source) => right.sources.includes(source));

/** Whether the right side's branch is likely to test the same as the left's, or the opposite. Undefined if there is no hint. */
export function hasSameSense({ targets: [yes, no] }: Block, { targets }: Block): boolean | undefined {
  const [same, opposite] = [yes === targets[0] || no === targets[1], yes === targets[1] || no === targets[0]];
  return same === opposite ? undefined : same;
}

export const isGoneFrom = ({ branches }: Flow, { sources }: Block): boolean =>
  !sources.some((source) => branches.has(source));

/** Whether two headers, or two exits, are likely to be the same place. */
export function areInStep(left: Block, right: Block): boolean {
  if (left.sources.length === 0 || right.sources.length === 0) return true;
  return shareSource(left, right) || (left.stop !== undefined && shareSource(firstExit(left), firstExit(right)));
}
