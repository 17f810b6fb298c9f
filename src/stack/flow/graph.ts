/** The control-flow graph of stack code. */

import { type Lists, ListsBuilder } from '../../support/lists.js';
import { Effect } from '../../wasm/effects.js';
import type { Instr } from '../../wasm/instr.js';
import { O } from '../../wasm/ops.js';

/** The entry is block 0 and has no predecessor. Every instruction is in exactly one block, and a block may be empty. */
export interface FlowGraph {
  /** By block: it holds the instructions from its start up to but not including its end. */
  starts: number[];
  ends: number[];
  /** By block. Those that cannot be reached have no edges. */
  successors: Lists;
  predecessors: Lists;
}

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
  /** Where the exceptions of a `try` go that none of its clauses catches. */
  uncaught: number;
  /** The dispatch block for exceptions that are thrown directly inside it. */
  handler: number;
}

class GraphBuilder {
  readonly starts: number[] = [];
  readonly ends: number[] = [];
  readonly edges = new ListsBuilder();
  private readonly open: Construct[] = [];
  private current = this.newBlock();

  constructor() {
    this.push(NONE);
  }

  private newBlock(): number {
    this.ends.push(0);
    return this.starts.push(0) - 1;
  }

  private link(from: number, to: number): void {
    if (from !== NONE && to !== NONE) this.edges.add(from, to);
  }

  private push(handler: number): Construct {
    const construct = { target: NONE, isLoop: false, condition: NONE, dispatch: NONE, uncaught: NONE, handler };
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
    this.starts[block] = this.ends[block] = this.ends[this.current];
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
      construct.uncaught = handler;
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
    if (op === O.catchAll) construct.uncaught = NONE;
    construct.condition = NONE;
    construct.handler = this.at(1).handler;
  }

  private leave({ op, index }: Instr): void {
    const construct = this.at(0);
    this.open.pop();
    this.link(construct.dispatch, op === O.delegate ? this.at(index).handler : construct.uncaught);
    if (construct.condition !== NONE) this.link(construct.condition, this.targetOf(construct));
    if (!construct.isLoop && construct.target !== NONE) this.continueIn(construct.target, this.current);
  }

  add(each: Instr): void {
    const { op } = each;
    this.ends[this.current]++;
    if (!op.ends && !(op.effects & (Effect.control | Effect.throws))) return;
    if (op.opens) this.enter(each);
    else if (op === O.end || op === O.delegate) this.leave(each);
    else if (op === O.else || op === O.catch || op === O.catchAll) this.nextArm(each);
    else {
      const edgesBefore = this.edges.length;
      const throws = (op.effects & Effect.throws) !== 0;
      if (throws) this.link(this.current, this.at(0).handler);
      else if (op.space === 'label') this.link(this.current, this.targetOf(this.at(each.index)));
      if (op === O.brTable) for (const label of each.list) this.link(this.current, this.targetOf(this.at(label)));
      if (op.ends) this.continueIn(this.newBlock(), NONE);
      else if (this.edges.length > edgesBefore) this.continueIn(this.newBlock(), this.current);
    }
  }
}

/** Drops repeated edges and those that leave unreachable blocks. */
function connect({ starts, ends, edges }: GraphBuilder): FlowGraph {
  const all = edges.finish(starts.length);
  const successors = new ListsBuilder();
  const predecessors = new ListsBuilder();
  const lastReachedFrom = starts.map(() => NONE);
  for (const pending = [0]; pending.length > 0; ) {
    const from = pending.pop() as number;
    for (let item = all.starts[from]; item < all.starts[from + 1]; item++) {
      const to = all.items[item];
      if (lastReachedFrom[to] === from) continue;
      if (lastReachedFrom[to] === NONE) pending.push(to);
      lastReachedFrom[to] = from;
      successors.add(from, to);
      predecessors.add(to, from);
    }
  }
  return {
    starts,
    ends,
    successors: successors.finish(starts.length),
    predecessors: predecessors.finish(starts.length),
  };
}

/** `code` must be a valid function body, with its final `end`. */
export function buildFlowGraph(code: readonly Instr[]): FlowGraph {
  const builder = new GraphBuilder();
  for (let at = 0; at < code.length; at++) builder.add(code[at]);
  return connect(builder);
}
