import type { Block, Func } from './ir.js';

/** The reachable blocks, each before its successors except along back edges. */
export function reversePostorder(func: Func): Block[] {
  const order: Block[] = [];
  const nextEdge = new Int32Array(func.blockCount).fill(-1);
  const stack = [func.entry];
  nextEdge[func.entry.id] = 0;
  while (stack.length > 0) {
    const block = stack[stack.length - 1];
    const successor = block.succs[block.succs.length - 1 - nextEdge[block.id]++]?.to;
    if (!successor) order.push(stack.pop() as Block);
    else if (nextEdge[successor.id] === -1) {
      nextEdge[successor.id] = 0;
      stack.push(successor);
    }
  }
  return order.reverse();
}

/**
 * The dominator tree. Wasm control flow is reducible and every pass keeps it so, which lets one pass of Cooper, Harvey
 * and Kennedy's algorithm find it. It describes the graph as it was when it was built.
 */
export class Dominators {
  /** Reverse postorder. */
  readonly order: Block[];
  /** Each block before those it dominates, which follow it without a gap. */
  readonly preorder: Block[] = [];
  /** By block id: its place in `order`, or -1 if it is unreachable. */
  readonly rank: Int32Array;
  private readonly parents: (Block | undefined)[];
  private readonly childLists: Block[][];
  private readonly enter: Int32Array;
  private readonly size: Int32Array;

  constructor(func: Func) {
    this.order = reversePostorder(func);
    this.rank = new Int32Array(func.blockCount).fill(-1);
    this.parents = new Array(func.blockCount);
    this.childLists = new Array(func.blockCount);
    this.enter = new Int32Array(func.blockCount);
    this.size = new Int32Array(func.blockCount);
    this.order.forEach((block, rank) => {
      const forward = block.preds.map((edge) => edge.from).filter((from) => this.rank[from.id] !== -1);
      // Latest first, so that a long chain of predecessors is climbed once.
      if (forward.length > 2) forward.sort((a, b) => this.rank[b.id] - this.rank[a.id]);
      this.rank[block.id] = rank;
      this.childLists[block.id] = [];
      if (rank === 0) return;
      const parent = forward.reduce((a, b) => this.common(a, b));
      this.parents[block.id] = parent;
      this.childLists[parent.id].push(block);
    });
    for (const block of this.order.toReversed()) {
      this.size[block.id]++;
      const parent = this.parents[block.id];
      if (parent) this.size[parent.id] += this.size[block.id];
    }
    for (const stack = [func.entry]; stack.length > 0; ) {
      const block = stack.pop() as Block;
      this.enter[block.id] = this.preorder.push(block) - 1;
      for (const child of this.childLists[block.id].toReversed()) stack.push(child);
    }
  }

  parent(block: Block): Block | undefined {
    return this.parents[block.id];
  }

  /** In reverse postorder. */
  children(block: Block): readonly Block[] {
    return this.childLists[block.id];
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
