import type { Block } from '../src/ir/ir.js';

/** A block starts at 0, where its phis are defined. Instruction `i` reads, and then writes, at `i + 1`. */
export const BLOCK_START = 0;
/** Where copies for the phis of the successors go: after every instruction, and before the terminator reads. */
export const COPY_POINT = 2 ** 29;
export const TERMINATOR = COPY_POINT + 1;
export const BLOCK_END = COPY_POINT + 2;

/** A local to be, with the stretches of code in which it holds a value that is still needed. */
export class Variable {
  /** For each block, half-open ranges as start, end, start, end… */
  private readonly busy = new Map<Block, number[]>();
  private mergedInto: Variable | undefined = undefined;

  /** The variable that stands for this one after coalescing. */
  get leader(): Variable {
    let leader: Variable = this;
    while (leader.mergedInto) leader = leader.mergedInto;
    return leader;
  }

  occupy(block: Block, start: number, end: number): void {
    const ranges = this.busy.get(block);
    if (ranges) ranges.push(start, end);
    else this.busy.set(block, [start, end]);
  }

  /** Frees the variable from `point` to the end of the block. */
  releaseFrom(block: Block, point: number): void {
    const ranges = this.busy.get(block) ?? [];
    for (let at = 1; at < ranges.length; at += 2) ranges[at] = Math.min(ranges[at], point);
  }

  isFree(block: Block, start: number, end: number): boolean {
    const ranges = this.busy.get(block);
    if (!ranges) return true;
    for (let at = 0; at < ranges.length; at += 2) if (start < ranges[at + 1] && ranges[at] < end) return false;
    return true;
  }

  /** Makes two leaders one variable, unless both are needed at the same time. */
  tryMerge(other: Variable): boolean {
    const [small, large] = this.busy.size < other.busy.size ? [this, other] : [other, this];
    for (const [block, ranges] of small.busy) {
      for (let at = 0; at < ranges.length; at += 2) if (!large.isFree(block, ranges[at], ranges[at + 1])) return false;
    }
    for (const [block, ranges] of small.busy) {
      for (let at = 0; at < ranges.length; at += 2) large.occupy(block, ranges[at], ranges[at + 1]);
    }
    small.busy.clear();
    small.mergedInto = large;
    return true;
  }
}
