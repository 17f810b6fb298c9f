/** The control-flow graph of stack code. */
import { Effect } from '../wasm/effects.js';
import type { Instr } from '../wasm/instr.js';
import { O } from '../wasm/ops.js';

/** The instructions from `start` up to but not including `end`. A block may be empty. */
export interface FlowBlock {
  start: number;
  end: number;
  /** Indices into the graph. Blocks that cannot be reached have no edges. */
  successors: number[];
  predecessors: number[];
}

/** The entry block comes first and has no predecessor. Every instruction is in exactly one block. */
export type FlowGraph = FlowBlock[];

const NONE = -1;
const CATCH_ALL_KIND = 2;

interface Construct {
  /** Where a branch to it goes. For all but a loop, this block is made by the first branch. */
  target: number;
  isLoop: boolean;
  /** The block that ends in this `if`, until its `else` is met. */
  condition: number;
  /** An empty block that every exception of a `try` body goes through, on its way to the catches. */
  dispatch: number;
  /** The dispatch block for exceptions that are thrown directly inside it. */
  handler: number;
}

class GraphBuilder {
  readonly blocks: FlowGraph = [];
  private readonly open: Construct[] = [];
  private current = this.newBlock();

  constructor() {
    this.push(NONE);
  }

  private newBlock(): number {
    return this.blocks.push({ start: 0, end: 0, successors: [], predecessors: [] }) - 1;
  }

  private link(from: number, to: number): void {
    if (from !== NONE && to !== NONE) this.blocks[from].successors.push(to);
  }

  private push(handler: number): Construct {
    const construct = { target: NONE, isLoop: false, condition: NONE, dispatch: NONE, handler };
    this.open.push(construct);
    return construct;
  }

  private at(depth: number): Construct {
    return this.open[this.open.length - 1 - depth];
  }

  private targetOf(construct: Construct): number {
    if (construct.target === NONE) construct.target = this.newBlock();
    return construct.target;
  }

  /** Goes on in another block, which is entered from `from`. */
  private continueIn(block: number, from: number): void {
    const { end } = this.blocks[this.current];
    this.blocks[block].start = this.blocks[block].end = end;
    this.link(from, block);
    this.current = block;
  }

  private enter({ op, list }: Instr): void {
    const { handler } = this.at(0);
    const dispatch = op === O.try || op === O.tryTable ? this.newBlock() : NONE;
    if (op === O.tryTable) {
      for (let at = 0; at < list.length; at += 3) this.link(dispatch, this.targetOf(this.at(list[at + 2])));
      if (!list.some((kind, at) => at % 3 === 0 && kind >= CATCH_ALL_KIND)) this.link(dispatch, handler);
    }
    const construct = this.push(dispatch === NONE ? handler : dispatch);
    if (op === O.try) {
      // The first edge stands for what no clause catches. `catch_all` and `delegate` take it away.
      this.blocks[dispatch].successors.push(handler);
      construct.dispatch = dispatch;
    } else if (op === O.if) {
      construct.condition = this.current;
      this.continueIn(this.newBlock(), this.current);
    } else if (op === O.loop) {
      construct.isLoop = true;
      this.continueIn(this.targetOf(construct), this.current);
    }
  }

  private nextArm({ op }: Instr): void {
    const construct = this.at(0);
    this.link(this.current, this.targetOf(construct));
    this.continueIn(this.newBlock(), op === O.else ? construct.condition : construct.dispatch);
    if (op === O.catchAll) this.blocks[construct.dispatch].successors[0] = NONE;
    construct.condition = NONE;
    construct.handler = this.at(1).handler;
  }

  private leave({ op, index }: Instr): void {
    const construct = this.at(0);
    this.open.pop();
    if (op === O.delegate) this.blocks[construct.dispatch].successors[0] = this.at(index).handler;
    if (construct.condition !== NONE) this.link(construct.condition, this.targetOf(construct));
    if (!construct.isLoop && construct.target !== NONE) this.continueIn(construct.target, this.current);
  }

  add(each: Instr): void {
    const { op } = each;
    this.blocks[this.current].end++;
    if (!op.ends && !(op.effects & (Effect.control | Effect.throws))) return;
    if (op.opens) this.enter(each);
    else if (op === O.end || op === O.delegate) this.leave(each);
    else if (op === O.else || op === O.catch || op === O.catchAll) this.nextArm(each);
    else {
      const throws = (op.effects & Effect.throws) !== 0;
      if (throws) this.link(this.current, this.at(0).handler);
      else if (op.space === 'label') this.link(this.current, this.targetOf(this.at(each.index)));
      if (op === O.brTable) for (const label of each.list) this.link(this.current, this.targetOf(this.at(label)));
      if (op.ends) this.continueIn(this.newBlock(), NONE);
      else if (this.blocks[this.current].successors.length > 0) this.continueIn(this.newBlock(), this.current);
    }
  }
}

/** Fills in predecessors, and drops repeated edges and those that leave unreachable blocks. */
function connect(blocks: FlowGraph): void {
  const reached = new Uint8Array(blocks.length);
  reached[0] = 1;
  for (const pending = [0]; pending.length > 0; ) {
    const from = pending.pop() as number;
    blocks[from].successors = blocks[from].successors.filter((to) => {
      if (to === NONE || blocks[to].predecessors.at(-1) === from) return false;
      blocks[to].predecessors.push(from);
      if (!reached[to]) pending.push(to);
      reached[to] = 1;
      return true;
    });
  }
  blocks.forEach((block, at) => {
    if (!reached[at]) block.successors = [];
  });
}

/** `code` must be a valid function body, with its final `end`. */
export function buildFlowGraph(code: readonly Instr[]): FlowGraph {
  const builder = new GraphBuilder();
  for (const each of code) builder.add(each);
  connect(builder.blocks);
  return builder.blocks;
}
