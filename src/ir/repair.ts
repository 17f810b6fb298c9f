import type { ValType } from '../wasm/types.js';
import type { Budget } from './budget.js';
import { type Block, type Func, Ir, type Value } from './ir.js';

/** Puts a variable into SSA form on demand, after Braun et al. (2013). Many of the phis that it adds are trivial. */
export class SsaVariable {
  private readonly entering = new Map<Block, Value>();

  /** `leaving` has the last value that each block assigns. Every way to a block that is asked about must pass one. */
  constructor(
    private readonly func: Func,
    private readonly type: ValType,
    private readonly leaving: ReadonlyMap<Block, Value>,
    private readonly budget: Budget,
  ) {}

  atStart(block: Block): Value {
    const unfilled: Value[] = [];
    const value = this.find(block, unfilled);
    for (let phi = unfilled.pop(); phi; phi = unfilled.pop()) {
      for (const { from } of (phi.block as Block).preds)
        phi.addArg(this.leaving.get(from) ?? this.find(from, unfilled));
    }
    return value;
  }

  atEnd(block: Block): Value {
    return this.leaving.get(block) ?? this.atStart(block);
  }

  private find(start: Block, unfilled: Value[]): Value {
    const path: Block[] = [];
    let value = this.entering.get(start);
    for (let block = start; !value; ) {
      path.push(block);
      if (block.preds.length === 1) {
        block = block.preds[0].from;
        value = this.leaving.get(block) ?? this.entering.get(block);
      } else {
        value = this.func.addPhi(block, this.type);
        unfilled.push(value);
      }
    }
    for (const passed of path) this.entering.set(passed, value);
    this.budget.spend(path.length + 1);
    return value;
  }
}

/**
 * Restores SSA form after phi `original` has gained `copies`, which are phis of other blocks that stand for it there.
 * Each use then reads whichever reaches it.
 */
export function repairUses(func: Func, original: Value, copies: readonly Value[], budget: Budget): void {
  const phis = new Map([original, ...copies].map((phi) => [phi.block as Block, phi]));
  const variable = new SsaVariable(func, original.type, phis, budget);
  for (const [user, position] of original.uses()) {
    const block = user.block as Block;
    user.setArg(position, variable.atEnd(user.op === Ir.phi ? block.preds[position].from : block));
  }
}
