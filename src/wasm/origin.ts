/** An origin may carry a mark: the instruction also does the work of others like it. */
import { type Instr, withOrigin } from './instr.js';

/** Offsets stay below it, since no file may be larger. */
const MERGED = 0x4000_0000;
export const MAX_ORIGIN = MERGED - 1;

/** `each`, when identical code from another place has been dropped in its favour. */
export function asMerged(each: Instr): Instr {
  return each.origin === 0 ? each : withOrigin(each, each.origin | MERGED);
}

export function isMerged(origin: number): boolean {
  return (origin & MERGED) !== 0;
}

export function unmarked(origin: number): number {
  return origin & ~MERGED;
}
