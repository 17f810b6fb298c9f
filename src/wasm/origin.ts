/**
 * What an origin may say besides a place. It may carry a mark, that the instruction also does the work of others like it.
 * And a conditional branch may have a hint as its origin: a branch cannot trap, so no stack trace needs its place.
 */
import { type Instr, withOrigin } from './instr.js';

/** Offsets stay below it, since no file may be larger. */
const MERGED = 0x4000_0000;
export const MAX_ORIGIN = MERGED - 1;

/** These offsets lie in the header of the file, so they are those of no instruction. */
const UNLIKELY = 1;
const LIKELY = 2;

/** Whether the condition is likely to be true. Undefined if the branch has no hint. */
export function branchHint(origin: number): boolean | undefined {
  return origin === LIKELY || (origin === UNLIKELY ? false : undefined);
}

export function withBranchHint(branch: Instr, isLikely: boolean | undefined): Instr {
  return isLikely === undefined ? branch : withOrigin(branch, isLikely ? LIKELY : UNLIKELY);
}

/** `branch`, once its condition has been negated. */
export function withOppositeHint(branch: Instr): Instr {
  const isLikely = branchHint(branch.origin);
  return isLikely === undefined ? branch : withBranchHint(branch, !isLikely);
}

/** The offset or inlined origin alone, which is 0 for a branch with a hint. */
export function placeOf(origin: number): number {
  return origin > LIKELY ? origin : 0;
}

/** `each`, when identical code from another place has been dropped in its favour. Its hint may not hold for that. */
export function asMerged(each: Instr): Instr {
  return withOrigin(each, placeOf(each.origin) && each.origin | MERGED);
}

/** The one instruction that stands for identical copies. It keeps an origin, and so a hint, that they all share. */
export function standingFor(copies: readonly Instr[]): Instr {
  const [first] = copies;
  return copies.every(({ origin }) => origin === first.origin) ? first : asMerged(first);
}

/** `standingFor`, for each instruction of code that is the same in all `copies` but for its immediates. */
export function codeStandingFor(copies: readonly (readonly Instr[])[]): Instr[] {
  return copies[0].map((each, at) => (each.origin === 0 ? each : standingFor(copies.map((code) => code[at]))));
}

export function isMerged(origin: number): boolean {
  return (origin & MERGED) !== 0;
}

export function unmarked(origin: number): number {
  return origin & ~MERGED;
}
