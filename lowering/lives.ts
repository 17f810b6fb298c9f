/** Finds where a value is alive, by walking back from its readers to its definition. */

import type { Budget } from '../src/ir/budget.js';
import { type Block, type Func, Ir, type Value } from '../src/ir/ir.js';
import { neededType } from '../src/ir/typing.js';
import { ints } from '../src/support/collections.js';
import { isRef } from '../src/wasm/types.js';
import { BLOCK_END, BLOCK_START, COPY_POINT, TERMINATOR, Variable } from './variable.js';

export interface Life {
  variable: Variable;
  /** The blocks that it leaves alive only because a phi of a successor reads it. */
  endsAtPhi: Set<Block>;
}

export class Lives {
  private readonly points: Int32Array;

  constructor(
    private readonly func: Func,
    private readonly budget: Budget,
  ) {
    this.points = ints(func.valueCount);
    for (const block of func.blocks) {
      let point = BLOCK_START;
      for (let value = block.first; value.next; value = value.next) this.points[value.id] = ++point;
      this.points[block.terminator.id] = TERMINATOR;
    }
  }

  of(value: Value): Life {
    const { points } = this;
    const home = value.block ?? this.func.entry;
    const ends = new Map<Block, number>().set(home, points[value.id] + 1);
    const endsAtPhi = new Set<Block>();
    const work: Block[] = [];
    const read = (block: Block, point: number): void => {
      const end = ends.get(block);
      if (end === undefined) work.push(block);
      if (end === undefined || end < point) ends.set(block, point);
    };
    for (const [user, position] of value.uses()) {
      const block = user.block as Block;
      if (user.op === Ir.phi) {
        const { from } = block.preds[position];
        read(from, BLOCK_END);
        if (!from.terminator.args.includes(value)) endsAtPhi.add(from);
      } else read(block, points[user.id]);
    }
    for (let block = work.pop(); block; block = work.pop()) {
      for (const { from } of block.preds) {
        endsAtPhi.delete(from);
        read(from, BLOCK_END);
      }
    }
    this.budget.spend(ends.size);
    const { type, id } = value;
    const variable = new Variable({
      least: type,
      most: isRef(type) && value.block ? neededType(this.func, value) : type,
    });
    for (const [block, end] of ends) variable.occupy(block, block === home ? points[id] : BLOCK_START, end, id);
    if (home.handler && value.op === Ir.phi) {
      // No code can run on the way to a handler, so the variable is kept for the copy before each throw.
      for (const { from, slot } of home.preds) variable.occupy(from, COPY_POINT, BLOCK_END, value.args[slot].id);
    }
    return { variable, endsAtPhi };
  }

  isBusyAtDefinition(variable: Variable, value: Value): boolean {
    return !variable.isFree(value.block as Block, this.points[value.id], this.points[value.id] + 1, value.id);
  }
}
