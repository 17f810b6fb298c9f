/**
 * Decides where each block's code nests, after Ramsey's "Beyond Relooper" (2022).
 * A block with one way in is written at its edge. Any other follows a Wasm `block` around the code of its dominator,
 * or around the loop or `try` that it leaves. The handlers of a region follow as one, with a `try` in place of the `block`.
 *
 *   A: branch B, C;  B: jump M;  C: jump M   →   block { A, with B and C at its edges }; M
 */

import type { Budget } from '../src/ir/budget.js';
import { Dominators } from '../src/ir/dominators.js';
import { isUnconditional } from '../src/ir/edges.js';
import { type Block, type Func, Ir } from '../src/ir/ir.js';
import { layoutRanks } from '../src/ir/layout.js';
import { type Loop, Loops } from '../src/ir/loops.js';
import { Regions } from '../src/ir/regions.js';
import { ints } from '../src/support/collections.js';
import { companionsInLoops, type Spot, TryExits } from './try-nesting.js';

/** Exits from a loop that have more instructions than this go after it, where engines expect cold code. */
const MAX_EXIT_IN_LOOP = 30;

export interface Nest {
  /** Its code comes after an `end`, and is reached by a branch or by falling through. */
  labelled: boolean;
  /** The labelled blocks that follow its code, inside the loop that it heads if any, in order. */
  inner: Block[];
  /** The labelled blocks that follow the loop that it heads, in order. */
  outer: Block[];
  /** It and all that nests under it have numbers from `first` to `last`. */
  first: number;
  last: number;
}

function firstAtLeast(sorted: readonly number[], bound: number): number | undefined {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle] < bound) low = middle + 1;
    else high = middle;
  }
  return sorted[low];
}

export class Nesting {
  readonly loops: Loops;
  readonly regions: Regions;
  private readonly nests: Nest[];
  /** For a target: the sorted numbers of its predecessors, and of those that end in a plain jump. */
  private readonly sources = new Map<Block, { all: number[]; jumps: number[] }>();

  constructor(func: Func, sizeOf: (block: Block) => number, budget: Budget) {
    const dominators = new Dominators(func);
    const ranks = layoutRanks(func, dominators);
    this.regions = new Regions(func);
    const hasHandlers = this.regions.all.length > 0;
    this.loops = new Loops(
      func,
      dominators,
      hasHandlers ? companionsInLoops(this.regions, dominators, ranks) : undefined,
    );
    this.nests = new Array(func.blockCount);
    const dominatedSize = ints(func.blockCount);
    for (const block of dominators.order.toReversed()) {
      this.nests[block.id] = { labelled: false, inner: [], outer: [], first: 0, last: 0 };
      dominatedSize[block.id] += sizeOf(block);
      dominatedSize[dominators.parent(block)?.id ?? block.id] += dominatedSize[block.id];
    }

    const regionOf = ({ handler }: Block): number => handler?.region ?? 0;
    const order = dominators.order.toSorted((a, b) => ranks[a.id] - ranks[b.id] || regionOf(a) - regionOf(b));
    const exits = hasHandlers ? new TryExits(func, this.regions, this.loops, dominators, budget) : undefined;
    const lastOfLoop = new Map(order.map((block) => [this.loops.of(block), block]));
    const parents = new Array<Block>(func.blockCount);
    for (const block of order) {
      const dominator = dominators.parent(block);
      if (!dominator || parents[block.id]) continue;
      const ways = block.preds.filter(({ from }) => !dominators.dominates(block, from)).length;
      const left = this.outermostLoopLeft(dominator, block);
      const needsLabel = ways > 1 || block.handler !== undefined || dominator.terminator.op === Ir.switch;
      const leavesLoop =
        left !== undefined &&
        (needsLabel || lastOfLoop.get(left) === dominator || dominatedSize[block.id] > MAX_EXIT_IN_LOOP);
      const nearest: Spot = leavesLoop
        ? { parent: left.header, side: 'outer' }
        : { parent: dominator, side: needsLabel ? 'inner' : 'inline' };
      const members = block.handler ? this.regions.of(block).handlers : [block];
      const { parent, side } = exits?.place(members, nearest) ?? nearest;
      for (const member of members) {
        parents[member.id] = parent;
        this.of(member).labelled = side !== 'inline';
      }
      if (side !== 'inline') this.of(parent)[side].push(members[0]);
    }
    this.number(order, parents);
  }

  of(block: Block): Nest {
    return this.nests[block.id];
  }

  /** Whether any code under `root` has an edge to `target`. */
  reaches(root: Block, target: Block): boolean {
    return this.hasUnder(root, this.sourcesOf(target).all);
  }

  /** Whether any code under `root` ends in a jump to `target`, which costs nothing if `target` comes next. */
  jumpsTo(root: Block, target: Block): boolean {
    return this.hasUnder(root, this.sourcesOf(target).jumps);
  }

  private hasUnder(root: Block, numbers: readonly number[]): boolean {
    const { first, last } = this.of(root);
    return (firstAtLeast(numbers, first) ?? Number.POSITIVE_INFINITY) <= last;
  }

  private sourcesOf(target: Block): { all: number[]; jumps: number[] } {
    let sources = this.sources.get(target);
    if (!sources) {
      const numbers = (edges: Block['preds']): number[] =>
        edges.map(({ from }) => this.of(from).first).sort((a, b) => a - b);
      const needsJump = (edge: Block['preds'][number]): boolean =>
        isUnconditional(edge) ||
        !edge.from.terminator.op.ends ||
        (edge.from.terminator.op === Ir.branch &&
          edge.from.succs.every(({ to }) => this.of(to).labelled || this.of(to).first <= this.of(edge.from).first));
      sources = { all: numbers(target.preds), jumps: numbers(target.preds.filter(needsJump)) };
      this.sources.set(target, sources);
    }
    return sources;
  }

  private outermostLoopLeft(from: Block, to: Block): Loop | undefined {
    let left: Loop | undefined;
    for (let loop = this.loops.of(from); loop && !this.loops.contains(loop, to); loop = loop.parent) left = loop;
    return left;
  }

  /** `order` has each block after its parent. */
  private number(order: readonly Block[], parents: readonly Block[]): void {
    const counts = ints(parents.length).fill(1);
    for (const block of order.slice(1).reverse()) {
      counts[parents[block.id].id] += counts[block.id];
    }
    for (const block of order.slice(1)) {
      const [parent, nest] = [this.of(parents[block.id]), this.of(block)];
      nest.first = nest.last = parent.last + 1;
      parent.last += counts[block.id];
    }
  }
}
