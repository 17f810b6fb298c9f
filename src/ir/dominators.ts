import { ints } from '../support/collections.js';
import type { Block, Edge, Func } from './ir.js';

/** The reachable blocks, each before its successors except along back edges. */
export function reversePostorder(func: Func): Block[] {
  const order: Block[] = [];
  // By block id: one more than the successors that are left to visit, or 0 until the block is reached.
  const left = ints(func.blockCount);
  const stack: Block[] = [];
  left[func.entry.id] = func.entry.succs.length + 1;
  for (let block: Block | undefined = func.entry; block; ) {
    if (left[block.id] === 1) {
      order.push(block);
      block = stack.pop();
      continue;
    }
    const to: Block = block.succs[--left[block.id] - 1].to;
    if (left[to.id] !== 0) continue;
    left[to.id] = to.succs.length + 1;
    stack.push(block);
    block = to;
  }
  return order.reverse();
}

const FEW_EDGES = 8;

/** So that a long chain of predecessors is climbed once. */
function latestFirst(edges: readonly Edge[], rank: Int32Array): Edge[] {
  return edges.toSorted((a, b) => rank[b.from.id] - rank[a.from.id]);
}

/**
 * The dominator tree. Wasm control flow is reducible and every pass keeps it so, which lets one pass of Cooper, Harvey
 * and Kennedy's algorithm find it. It describes the graph as it was when it was built.
 */
export class Dominators {
  /** Reverse postorder. */
  readonly order: Block[];
  /** Each block before those it dominates, which follow it without a gap. */
  readonly preorder: Block[];
  /** By block id: its place in `order`, or -1 if it is unreachable. */
  readonly rank: Int32Array;
  private readonly parents: (Block | undefined)[];
  private readonly enter: Int32Array;
  private readonly size: Int32Array;

  constructor(func: Func) {
    this.order = reversePostorder(func);
    this.rank = ints(func.blockCount).fill(-1);
    this.parents = new Array(func.blockCount);
    this.enter = ints(func.blockCount);
    this.size = ints(func.blockCount);
    const { order, parents, enter, size } = this;
    for (let rank = 0; rank < order.length; rank++) {
      parents[order[rank].id] = this.commonPredecessor(order[rank]);
      this.rank[order[rank].id] = rank;
    }
    for (let rank = order.length - 1; rank > 0; rank--) {
      const { id } = order[rank];
      size[(parents[id] as Block).id] += ++size[id];
    }
    size[func.entry.id]++;
    // By block id: how many of the places after its own its children have taken so far.
    const taken = ints(func.blockCount);
    this.preorder = order.slice();
    for (let rank = 1; rank < order.length; rank++) {
      const { id } = order[rank];
      const parent = (parents[id] as Block).id;
      enter[id] = enter[parent] + 1 + taken[parent];
      taken[parent] += size[id];
      this.preorder[enter[id]] = order[rank];
    }
  }

  /** The nearest block that dominates all of its predecessors that have a rank so far. */
  private commonPredecessor({ preds }: Block): Block | undefined {
    const { rank } = this;
    const edges = preds.length > FEW_EDGES ? latestFirst(preds, rank) : preds;
    let common: Block | undefined;
    for (let at = 0; at < edges.length; at++) {
      const { from } = edges[at];
      if (rank[from.id] !== -1) common = common ? this.common(common, from) : from;
    }
    return common;
  }

  parent(block: Block): Block | undefined {
    return this.parents[block.id];
  }

  /** Every block dominates itself. */
  dominates(a: Block, b: Block): boolean {
    const distance = this.enter[b.id] - this.enter[a.id];
    return distance >= 0 && distance < this.size[a.id];
  }

  /** The nearest block that dominates both. */
  common(first: Block, second: Block): Block {
    let a = first;
    let b = second;
    while (a !== b) {
      if (this.rank[a.id] > this.rank[b.id]) a = this.parents[a.id] as Block;
      else b = this.parents[b.id] as Block;
    }
    return a;
  }
}
