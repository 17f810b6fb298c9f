/**
 * Stack code to SSA, in one pass over the structured control flow.
 *
 *   local.get 0; if; i32.const 1; local.set 1; end; local.get 1   →   branch v0, b1, b2(v1)   b1: jump b2(1)   b2(v2):
 *
 * Each open construct records, for every edge into it, the current values of the locals that it assigns.
 */
import { Budget } from '../ir/budget.js';
import { connect } from '../ir/edges.js';
import { type Block, Func, Ir, type Value } from '../ir/ir.js';
import { removeUselessPhis } from '../ir/phis.js';
import { type Body, type Instr, instr, plain } from '../wasm/instr.js';
import type { Declarations } from '../wasm/module.js';
import { O } from '../wasm/ops.js';
import { blockSignature, signatureOf } from '../wasm/signature.js';
import { FUNCREF, type Signature, type ValType, VOID } from '../wasm/types.js';
import { mergedLocals } from './merged-locals.js';

interface Frame {
  isLoop: boolean;
  signature: Signature;
  stackHeight: number;
  /** The locals that may differ between the edges into the label, and that may be read after it. */
  merged: readonly number[];
  /** The locals that the construct assigns, for an `if`. */
  assigned: readonly number[];
  /** The loop header, or the block after the construct once an edge leads there. */
  label: Block | undefined;
  /** For each edge into `label` so far: the branch operands, then the values of `merged`. */
  incoming: Value[][];
  /** For an `if` whose first arm is still open: where the other starts, with its operands and `assigned`. */
  otherwise: { block: Block; values: Value[] } | undefined;
}

class Lifter {
  private readonly func: Func;
  private readonly locals: Value[];
  private readonly stack: Value[] = [];
  private readonly frames: Frame[] = [];
  /** Undefined in unreachable code. */
  private block: Block | undefined;
  private at = 0;

  constructor(
    private readonly body: Body,
    signature: Signature,
    private readonly module: Declarations,
    private readonly budget: Budget,
  ) {
    this.func = new Func(module, signature);
    this.locals = [...this.func.params, ...body.locals.map((type) => this.func.constant(type))];
    this.block = this.func.addBlock(0);
  }

  run(): Func {
    const { code } = this.body;
    const merges = mergedLocals(code, this.locals.length, this.budget);
    this.open({ params: [], results: this.func.signature.results }, false, [], []);
    for (let skippedDepth = 0; this.at < code.length; this.at++) {
      const each = code[this.at];
      const { op } = each;
      if (op.opens && !this.block) skippedDepth++;
      else if (skippedDepth > 0) skippedDepth -= Number(op === O.end);
      else if (op === O.end) this.close();
      else if (op === O.else) this.startElse();
      else if (op.opens) this.enter(each, merges.get(this.at) ?? { merged: [], assigned: [] });
      else if (this.block) this.step(each, this.block);
    }
    if (this.block) this.terminate(plain(O.return), this.stack);
    removeUselessPhis(this.func);
    return this.func;
  }

  private step(each: Instr, block: Block): void {
    const { stack, func } = this;
    const { op } = each;
    if (op === O.localGet) stack.push(this.locals[each.index]);
    else if (op === O.localSet) this.locals[each.index] = this.pop();
    else if (op === O.localTee) this.locals[each.index] = stack[stack.length - 1];
    else if (op === O.drop) stack.pop();
    else if (op === O.br) this.jumpTo(this.frameAt(each.index));
    else if (op === O.brIf) this.branchIf(block, this.frameAt(each.index));
    else if (op === O.brTable) this.branchTable(block, each);
    else if (op === O.return) this.terminate(each, this.popMany(func.signature.results.length));
    else if (op === O.select || op === O.selectTyped) {
      const args = this.popMany(3);
      stack.push(func.insert(block.terminator, plain(O.select), args[0].type, args));
    } else if (op !== O.nop) this.compute(each, block);
  }

  private compute(each: Instr, { terminator }: Block): void {
    const { stack, func } = this;
    const { params, results } = signatureOf(each, this.module) as Signature;
    const args = this.popMany(params.length);
    if (each.op.ends) this.terminate(each, args);
    else if (each.op === O.refFunc) stack.push(func.insert(terminator, each, FUNCREF, args));
    else if (params.length === 0 && each.op.space === undefined && results.length === 1) {
      stack.push(func.constant(results[0], each.constant));
    } else if (results.length === 1) stack.push(func.insert(terminator, each, results[0], args));
    else {
      const call = func.insert(terminator, each, VOID, args);
      stack.push(...results.map((type, index) => func.insert(terminator, instr(Ir.result, index), type, [call])));
    }
  }

  private pop(): Value {
    return this.stack.pop() as Value;
  }

  private popMany(count: number): Value[] {
    return this.stack.splice(this.stack.length - count, count);
  }

  private frameAt(depth: number): Frame {
    return this.frames[this.frames.length - 1 - depth];
  }

  private terminate(what: Instr, args: readonly Value[]): void {
    this.func.rewrite((this.block as Block).terminator, what, args);
    this.block = undefined;
  }

  /** The top `count` operands, then the given locals. */
  private snapshot(count: number, locals: readonly number[]): Value[] {
    this.budget.spend(count + locals.length);
    const values = this.stack.slice(this.stack.length - count);
    for (const local of locals) values.push(this.locals[local]);
    return values;
  }

  private restore(frame: Frame, values: readonly Value[], locals: readonly number[]): void {
    const count = values.length - locals.length;
    this.stack.length = frame.stackHeight;
    for (let at = 0; at < count; at++) this.stack.push(values[at]);
    for (let at = 0; at < locals.length; at++) this.locals[locals[at]] = values[count + at];
  }

  private addEdge(from: Block, frame: Frame): void {
    const carried: readonly ValType[] = frame.isLoop ? frame.signature.params : frame.signature.results;
    const values = this.snapshot(carried.length, frame.merged);
    frame.label ??= this.func.addBlock(this.at);
    connect(from, frame.label, frame.isLoop ? values : []);
    if (!frame.isLoop) frame.incoming.push(values);
  }

  private jumpTo(frame: Frame): void {
    this.addEdge(this.block as Block, frame);
    this.terminate(plain(Ir.jump), []);
  }

  private addSuccessor(from: Block): Block {
    const next = this.func.addBlock(this.at);
    connect(from, next);
    return next;
  }

  private branchIf(block: Block, frame: Frame): void {
    this.terminate(plain(Ir.branch), [this.pop()]);
    this.addEdge(block, frame);
    this.block = this.addSuccessor(block);
  }

  private branchTable(block: Block, { list, index }: Instr): void {
    const selector = this.pop();
    const successors = new Map<number, number>();
    const successorFor = (depth: number): number => {
      if (!successors.has(depth)) {
        successors.set(depth, successors.size);
        this.addEdge(block, this.frameAt(depth));
      }
      return successors.get(depth) as number;
    };
    const cases = list.map(successorFor);
    this.terminate(instr(Ir.switch, successorFor(index), 0, 0, 0, cases), [selector]);
  }

  private open(signature: Signature, isLoop: boolean, merged: readonly number[], assigned: readonly number[]): Frame {
    const stackHeight = this.stack.length - signature.params.length;
    const frame = {
      isLoop,
      signature,
      stackHeight,
      merged,
      assigned,
      label: undefined,
      incoming: [],
      otherwise: undefined,
    };
    this.frames.push(frame);
    return frame;
  }

  private enter({ op, index }: Instr, { merged, assigned }: Pick<Frame, 'merged' | 'assigned'>): void {
    const block = this.block as Block;
    const signature = blockSignature(index, this.module);
    if (op === O.if) this.terminate(plain(Ir.branch), [this.pop()]);
    const frame = this.open(signature, op === O.loop, merged, assigned);
    if (op === O.if) {
      this.block = this.addSuccessor(block);
      frame.otherwise = { block: this.addSuccessor(block), values: this.snapshot(signature.params.length, assigned) };
    } else if (op === O.loop) {
      const header = this.func.addBlock(this.at);
      const phis = this.snapshot(signature.params.length, merged).map(({ type }) => this.func.addPhi(header, type));
      frame.label = header;
      this.jumpTo(frame);
      this.restore(frame, phis, merged);
      this.block = header;
    }
  }

  private startElse(): void {
    const frame = this.frameAt(0);
    if (!frame.otherwise) return;
    if (this.block) this.jumpTo(frame);
    this.block = frame.otherwise.block;
    this.block.position = this.at;
    this.restore(frame, frame.otherwise.values, frame.assigned);
    frame.otherwise = undefined;
  }

  private close(): void {
    this.startElse();
    const frame = this.frames.pop() as Frame;
    const { label, incoming } = frame;
    if (frame.isLoop || !label) return;
    if (this.block) this.jumpTo(frame);
    label.position = this.at + 0.5;
    const values = incoming[0].map((first, column) => {
      if (incoming.every((row) => row[column] === first)) return first;
      const args = incoming.map((row) => row[column]);
      return this.func.addPhi(label, first.type, args);
    });
    this.restore(frame, values, frame.merged);
    this.block = label;
  }
}

/** Lifts a valid body for which `whyUnliftable` gives no reason. */
export function lift(
  body: Body,
  signature: Signature,
  module: Declarations,
  budget = new Budget(body.code.length),
): Func {
  return new Lifter(body, signature, module, budget).run();
}
