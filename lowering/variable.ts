import type { Block } from '../src/ir/ir.js';
import type { TypeLattice, TypeRange } from '../src/wasm/type-lattice.js';

/** A block starts at 0, where its phis are defined. Instruction `i` reads, and then writes, at `i + 1`. */
export const BLOCK_START = 0;
/** Where copies for the phis of the successors go: after every instruction, and before the terminator reads. */
export const COPY_POINT = 2 ** 29;
export const TERMINATOR = COPY_POINT + 1;
export const BLOCK_END = COPY_POINT + 2;

/** A local to be, with the stretches of code in which it holds a value that is still needed. */
export class Variable {
  /** For each block, half-open ranges as start, end and the id of the value that is held there. */
  private readonly busy = new Map<Block, number[]>();
  private mergedInto: Variable | undefined = undefined;

  constructor(public range: TypeRange) {}

  /** The variable that stands for this one after coalescing. */
  get leader(): Variable {
    let leader: Variable = this;
    while (leader.mergedInto) leader = leader.mergedInto;
    return leader;
  }

  occupy(block: Block, start: number, end: number, held: number): void {
    const ranges = this.busy.get(block);
    if (ranges) ranges.push(start, end, held);
    else this.busy.set(block, [start, end, held]);
  }

  /** Frees the variable from `point` to the end of the block. */
  releaseFrom(block: Block, point: number): void {
    const ranges = this.busy.get(block) ?? [];
    for (let at = 1; at < ranges.length; at += 3) ranges[at] = Math.min(ranges[at], point);
  }

  /** Whether it holds nothing there but, at most, the value with the id `held`. */
  isFree(block: Block, start: number, end: number, held: number): boolean {
    const ranges = this.busy.get(block);
    if (!ranges) return true;
    for (let at = 0; at < ranges.length; at += 3) {
      if (start < ranges[at + 1] && ranges[at] < end && ranges[at + 2] !== held) return false;
    }
    return true;
  }

  /** Makes two leaders one variable, unless both are needed at the same time or no type suits both. */
  tryMerge(other: Variable, types: TypeLattice): boolean {
    const range = types.overlap(this.range, other.range);
    if (!range) return false;
    const [small, large] = this.busy.size < other.busy.size ? [this, other] : [other, this];
    for (const [block, ranges] of small.busy) {
      for (let at = 0; at < ranges.length; at += 3) {
        if (!large.isFree(block, ranges[at], ranges[at + 1], ranges[at + 2])) return false;
      }
    }
    for (const [block, ranges] of small.busy) {
      for (let at = 0; at < ranges.length; at += 3) large.occupy(block, ranges[at], ranges[at + 1], ranges[at + 2]);
    }
    small.busy.clear();
    small.mergedInto = large;
    large.range = range;
    return true;
  }
}
