/**
 * What handlers add to the choice of where code nests. Two things must hold: the `try` of a region stands inside that
 * of its parent, and a `rethrow` stands inside the `catch` that it names. Beyond that, code goes where it stood in the
 * input, so that few calls end up inside a `try` that is not theirs.
 */

import type { Budget } from '../src/ir/budget.js';
import type { Dominators } from '../src/ir/dominators.js';
import type { Block, Func } from '../src/ir/ir.js';
import type { Loops } from '../src/ir/loops.js';
import { type Regions, rethrowersOf } from '../src/ir/regions.js';
import { ints } from '../src/support/collections.js';

/** Where a block is written: at its edge in `parent`, after the code of `parent`, or after the loop that it heads. */
export interface Spot {
  parent: Block;
  side: 'inline' | 'inner' | 'outer';
}

/** For `Loops`: the blocks that must be written inside a loop that holds this one, though they never go round it. */
export function companionsInLoops(
  regions: Regions,
  dominators: Dominators,
  ranks: Float64Array,
): (block: Block) => Block[] {
  return (block) => {
    if (block.handler) return [...regions.tiedTo(block), ...rethrowersOf(block)];
    const latches = block.preds.filter(({ from }) => dominators.dominates(block, from));
    if (latches.length === 0) return [];
    const end = latches.reduce((last, { from }) => Math.max(last, ranks[from.id]), 0);
    return regions.all
      .map(({ handlers }) => handlers[0])
      .filter((handler) => ranks[handler.id] < end && dominators.dominates(block, handler));
  };
}

/** Moves each block out of the body of every `try` whose handlers come before it in the order. */
export class TryExits {
  /** By block id: the innermost handler that it may not leave, since it leads to a `rethrow` of that one. */
  private readonly heldIn: (Block | undefined)[];
  private readonly spots: (Spot | undefined)[];
  /** By block id: when it was placed, counting from 1, and when the last `try` on each side of it was. */
  private readonly times: Int32Array;
  private readonly lastTry: Record<'inner' | 'outer', Int32Array>;
  /** For each `try` so far: when it was placed, and when its parent was. */
  private readonly trys: { time: number; parentTime: number }[] = [];
  private now = 0;

  constructor(
    { blockCount }: Func,
    regions: Regions,
    private readonly loops: Loops,
    dominators: Dominators,
    private readonly budget: Budget,
  ) {
    this.heldIn = new Array(blockCount);
    this.spots = new Array(blockCount);
    this.times = ints(blockCount);
    this.lastTry = { inner: ints(blockCount), outer: ints(blockCount) };
    for (const handler of dominators.order.filter((block) => block.handler)) {
      const held = new Set(rethrowersOf(handler));
      for (const block of held) {
        if (block === handler) continue;
        this.heldIn[block.id] = handler;
        for (const { from } of block.preds) held.add(from);
        for (const tied of regions.tiedTo(block)) held.add(tied);
      }
      budget.spend(held.size);
    }
  }

  /** To be called in order, for each block or for the handlers of a region together. */
  place(members: readonly Block[], nearest: Spot): Spot {
    const spot = this.outsideEarlierTrys(members[0], nearest);
    this.now++;
    for (const { id } of members) {
      this.spots[id] = spot;
      this.times[id] = this.now;
    }
    if (members[0].handler && spot.side !== 'inline') {
      this.lastTry[spot.side][spot.parent.id] = this.now;
      this.trys.push({ time: this.now, parentTime: this.times[spot.parent.id] });
    }
    return spot;
  }

  private outsideEarlierTrys(block: Block, nearest: Spot): Spot {
    const { loops, times, lastTry, trys } = this;
    // The parent has left each `try` that was there before it.
    let highest = Number.POSITIVE_INFINITY;
    for (let at = trys.length - 1; at >= 0 && trys[at].time > times[nearest.parent.id]; at--) {
      highest = Math.min(highest, trys[at].parentTime);
    }
    let found = nearest;
    let childTime = Number.POSITIVE_INFINITY;
    for (let spot: Spot | undefined = nearest; spot && times[spot.parent.id] >= highest; ) {
      const { parent, side }: Spot = spot;
      this.budget.spend(1);
      if (side !== 'outer') {
        if (lastTry.inner[parent.id] > (side === 'inner' ? childTime : 0)) found = { parent, side: 'inner' };
        if (loops.isHeader(parent) && loops.contains(loops.of(parent), block)) break;
      }
      if (lastTry.outer[parent.id] > (side === 'outer' ? childTime : 0)) found = { parent, side: 'outer' };
      if (parent === this.heldIn[block.id]) break;
      childTime = times[parent.id];
      spot = this.spots[parent.id];
    }
    return found;
  }
}
