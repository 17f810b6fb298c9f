/**
 * The origins of inlined instructions. Each stands for a pair: the instruction's earlier origin, and that of the call
 * which it replaced. So a stack trace can be given back the frames that inlining took out of it.
 */
import { type Instr, withOrigin } from '../wasm/instr.js';
import { isMerged, MAX_ORIGIN, placeOf, unmarked } from '../wasm/origin.js';

/** It only grows, so all drafts of a program can share it. */
export class InlinedOrigins {
  private readonly pairs: number[] = [];

  /** Its origins are numbered from the size of the input, so that none is an offset. */
  constructor(private readonly first: number) {}

  /** `each`, copied to the place of `call`. */
  copy(each: Instr, call: Instr): Instr {
    const origin = this.first + this.pairs.length / 2;
    if (placeOf(each.origin) === 0 || call.origin === 0 || origin > MAX_ORIGIN) return each;
    this.pairs.push(each.origin, call.origin);
    return withOrigin(each, origin);
  }

  /** The offset in the input of the instruction alone, and whether it was merged, before or after any inlining. */
  source(origin: number): { offset: number; merged: boolean } {
    let [next, merged] = [origin, isMerged(origin)];
    while (unmarked(next) >= this.first) {
      const pair = 2 * (unmarked(next) - this.first);
      next = this.pairs[pair];
      merged ||= isMerged(next);
    }
    return { offset: unmarked(next), merged };
  }

  /** The offsets in the input of the instruction and then of each call around it, and whether any was merged. */
  resolve(origin: number): { offsets: number[]; merged: boolean } {
    const offsets: number[] = [];
    let merged = false;
    for (const pending = [origin]; pending.length > 0; ) {
      const next = pending.pop() as number;
      merged ||= isMerged(next);
      const pair = 2 * (unmarked(next) - this.first);
      if (pair < 0) offsets.push(unmarked(next));
      else pending.push(this.pairs[pair + 1], this.pairs[pair]);
    }
    return { offsets, merged };
  }
}
