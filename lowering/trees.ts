/**
 * Turns the instructions of one block into expression trees, written out in postfix order.
 * Going from the last instruction to the first, each operand moves into its first reader if it passes nothing that it
 * conflicts with. Otherwise it stays a statement, and goes through a local.
 *
 *   a = load p; b = a + 1; store q, b; return b   →   store(q, tee b (load(p) + 1)); return get b
 */
import { ints } from '../src/collections.js';
import { type Block, type Func, Ir, type Value } from '../src/ir/ir.js';
import { conflictsOf, type Effects } from '../src/wasm/effects.js';
import { type Instr, instr, plain } from '../src/wasm/instr.js';
import { O } from '../src/wasm/ops.js';
import { signatureOf } from '../src/wasm/signature.js';
import { isRef, VOID } from '../src/wasm/types.js';
import { COPY } from './coalesce.js';
import type { Locals } from './locals.js';
import type { Variable } from './variable.js';

/** Binaryen recurses on operands, so deeper trees are cut with a local. */
const MAX_TREE_DEPTH = 200;
const EFFECT_KINDS = 8;

export interface BlockCode {
  statements: Instr[];
  /** Computes what the terminator takes. */
  operands: Instr[];
}

export class TreeBuilder {
  // By value id.
  private readonly position: Int32Array;
  private readonly unwrittenReads: Int32Array;
  private readonly written: Int32Array;
  /** The effects of the value and of the operands that only it reads, and the last position that has any. */
  private readonly treeEffects: Int32Array;
  private readonly lastEffect: Int32Array;
  /** The instructions that next overwrite the variables that a value reads. */
  private readonly overwriters = new Map<Value, Value[]>();
  /** For each kind of effect, the block's instructions that have it, in order. */
  private readonly withEffect: Value[][] = Array.from({ length: EFFECT_KINDS }, () => []);
  private reversed: Instr[] = [];

  constructor(
    private readonly func: Func,
    private readonly locals: Locals,
  ) {
    this.position = ints(func.valueCount);
    this.unwrittenReads = ints(func.valueCount);
    this.written = ints(func.valueCount);
    this.treeEffects = ints(func.valueCount);
    this.lastEffect = ints(func.valueCount);
  }

  build(block: Block): BlockCode {
    const values = block.instructions();
    this.scanEffects(block, [...values, block.terminator]);
    this.scanVariables(values);
    this.writeOperands(block.terminator);
    const operands = this.take();
    for (const value of values.reverse()) if (!this.written[value.id]) this.writeStatement(value);
    return { statements: this.take(), operands };
  }

  private take(): Instr[] {
    const code = this.reversed.reverse();
    this.reversed = [];
    return code;
  }

  private scanEffects(block: Block, values: Value[]): void {
    for (const list of this.withEffect) list.length = 0;
    let lastStatement = 0;
    values.forEach((value, at) => {
      const { id, effects } = value;
      this.position[id] = at + 1;
      this.treeEffects[id] = effects;
      this.lastEffect[id] = effects ? at + 1 : 0;
      for (const arg of value.args) {
        if (arg.block !== block) continue;
        this.unwrittenReads[arg.id]++;
        if (arg.users.length > 1 || this.lastEffect[arg.id] < lastStatement) continue;
        this.treeEffects[id] |= this.treeEffects[arg.id];
        this.lastEffect[id] = Math.max(this.lastEffect[id], this.lastEffect[arg.id]);
      }
      if (value.type === VOID) lastStatement = at + 1;
      if (value === block.terminator || effects === 0) return;
      for (let kind = 0; kind < EFFECT_KINDS; kind++) if (effects & (1 << kind)) this.withEffect[kind].push(value);
    });
  }

  private scanVariables(values: Value[]): void {
    const nextWrite = new Map<Variable | undefined, Value>();
    for (let at = values.length - 1; at >= 0; at--) {
      const value = values[at];
      if (nextWrite.size > 0) {
        const writers = value.args.flatMap((arg) => nextWrite.get(this.locals.variableOf(arg)) ?? []);
        if (writers.length > 0) this.overwriters.set(value, writers);
      }
      const variable = this.locals.variableOf(value);
      if (variable) nextWrite.set(variable, value);
    }
  }

  /** Whether the value can move past all that came after it and has not been written yet. */
  private canMoveDown(value: Value): boolean {
    const conflicts: Effects = conflictsOf(this.treeEffects[value.id]);
    for (let kind = 0; kind < EFFECT_KINDS && conflicts !== 0; kind++) {
      if (!(conflicts & (1 << kind))) continue;
      const list = this.withEffect[kind];
      while (list.length > 0 && this.written[list[list.length - 1].id]) list.pop();
      if (list.length > 0 && this.position[list[list.length - 1].id] > this.position[value.id]) return false;
    }
    return this.overwriters.get(value)?.every((writer) => this.written[writer.id]) ?? true;
  }

  /** Swaps two operands whose effects would otherwise come in the wrong order. */
  private orient(value: Value): void {
    const { swapped } = value.op;
    if (!swapped) return;
    const [left, right] = value.args;
    if (left.block !== value.block || right.block !== value.block) return;
    const effectsCross =
      this.lastEffect[left.id] > this.lastEffect[right.id] &&
      (conflictsOf(this.treeEffects[left.id]) & this.treeEffects[right.id]) !== 0;
    if (!effectsCross && !this.overwriters.get(right)?.includes(left)) return;
    this.func.rewrite(value, plain(swapped), [right, left]);
  }

  private writeOp(value: Value): void {
    this.written[value.id] = 1;
    this.orient(value);
    if (value.op === O.select && isRef(value.type)) this.reversed.push(instr(O.selectTyped, 0, 0, 0, 0, [value.type]));
    else if (value.op !== COPY) this.reversed.push(value.instr);
  }

  private writeOperands(root: Value): void {
    const pending = [...root.args];
    const depths = pending.map(() => 1);
    for (let value = pending.pop(); value; value = pending.pop()) {
      const depth = depths.pop() as number;
      const isFirstRead = value.block === root.block && --this.unwrittenReads[value.id] === 0;
      if (value.isConstant) {
        this.reversed.push(value.instr);
      } else if (isFirstRead && value.op !== Ir.result && depth < MAX_TREE_DEPTH && this.canMoveDown(value)) {
        const isKept = value.users.length > 1 || this.locals.variableOf(value) !== undefined;
        if (isKept) this.reversed.push(instr(O.localTee, this.locals.indexOf(value)));
        this.writeOp(value);
        for (const arg of value.args) {
          pending.push(arg);
          depths.push(depth + 1);
        }
      } else {
        this.reversed.push(instr(O.localGet, this.locals.indexOf(value)));
      }
    }
  }

  private writeStore(value: Value | undefined): void {
    const isRead = value && (value.users.length > 0 || this.locals.variableOf(value));
    this.reversed.push(isRead ? instr(O.localSet, this.locals.indexOf(value)) : plain(O.drop));
  }

  private writeStatement(value: Value): void {
    if (value.op === Ir.result) return;
    if (value.type !== VOID) this.writeStore(value);
    else {
      // A call with several results leaves them all on the stack, the last on top.
      const count = signatureOf(value.instr, this.func.module)?.results.length ?? 0;
      for (const result of value.users) this.written[result.id] = 1;
      for (let index = 0; index < count; index++)
        this.writeStore(value.users.find((user) => user.instr.index === index));
    }
    this.writeOp(value);
    this.writeOperands(value);
  }
}
