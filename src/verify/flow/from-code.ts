/** Stack code as a flow. Locals and the values on the stack become registers. */
import { testInstr } from '../../wasm/gc.js';
import { type Body, constInstr, type Instr, plain, zeroBits } from '../../wasm/instr.js';
import { type Declarations, functionType } from '../../wasm/module.js';
import { isNumberConstant, O } from '../../wasm/ops.js';
import { blockSignature, signatureOf } from '../../wasm/signature.js';
import type { Signature } from '../../wasm/types.js';
import { type Steps, Undecided } from '../steps.js';
import { Builder, type Label } from './builder.js';
import { Block, type Flow } from './flow.js';

const MAX_EXPANSION_DEPTH = 200;

export interface Code {
  body: Body;
  /** The code to put in the place of the direct call at this position, if any. That never changes what it does. */
  expand?(at: number, callee: number): Code | undefined;
}

interface Frame {
  /** Where a branch to it goes. */
  label: Label;
  end: Label;
  height: number;
  /** Where exceptions go from here. */
  handler: Label;
  /** An `if` before its `else`: the block for a false condition, and the parameters. */
  otherwise?: Label;
  /** A `try`: the block for an exception that no clause so far has taken, and the exception. */
  untaken?: Label;
}

class CodeReader {
  private readonly stack: number[] = [];
  private readonly frames: Frame[] = [];
  private locals: readonly number[] = [];

  constructor(
    private readonly builder: Builder,
    private readonly steps: Steps,
    private readonly depth: number,
    /** False for inlined code, unless a tail call led to it. */
    private readonly isLastFrame: boolean,
  ) {
    if (depth > MAX_EXPANSION_DEPTH) throw new Undecided('inlined too deeply');
  }

  read({ body, expand }: Code, args: readonly number[], { results }: Signature, handler: Label): readonly number[] {
    const { builder } = this;
    const zeros = body.locals.map((type) => builder.constant(constInstr(type, zeroBits(type))));
    this.locals = builder.move([...args, ...zeros], builder.fresh(args.length + zeros.length));
    const end = builder.label(results.length);
    this.frames.push({ label: end, end, height: 0, handler });
    this.steps.spend(body.code.length + zeros.length);
    for (let at = 0; at < body.code.length; at++) {
      const each = body.code[at];
      this.instruction(each, each.op.space === 'func' ? expand?.(at, each.index) : undefined);
      if (!each.op.ends) continue;
      at = lastUnreachable(body.code, at);
      // What closes the arm still takes its results, in a block that nothing leads to.
      this.stack.length = this.top.height;
      this.push(this.top.end.registers);
    }
    return this.stack;
  }

  private get top(): Frame {
    return this.frames[this.frames.length - 1];
  }

  private frame(depth: number): Frame {
    return this.frames[this.frames.length - 1 - depth];
  }

  private pop(count: number): number[] {
    const values = new Array<number>(count);
    for (let at = count - 1; at >= 0; at--) values[at] = this.stack.pop() as number;
    return values;
  }

  private push(values: readonly number[]): void {
    for (const value of values) this.stack.push(value);
  }

  private branch({ label }: Frame): void {
    this.builder.jump(label, this.stack.slice(this.stack.length - label.registers.length));
  }

  /** A read of a local stands on the stack as the local's own register, until that may change. */
  private saveReads(first: number, last: number): void {
    const { stack, builder } = this;
    this.steps.spend((stack.length - this.top.height) / 8);
    for (let at = this.top.height; at < stack.length; at++) {
      if (stack[at] >= first && stack[at] <= last) [stack[at]] = builder.move([stack[at]], builder.fresh(1));
    }
  }

  private instruction(each: Instr, expansion: Code | undefined): void {
    const { builder, stack } = this;
    const { op, index } = each;
    if (op === O.localGet) stack.push(this.locals[index]);
    else if (isNumberConstant(op) || op === O.refNull) stack.push(builder.constant(each));
    else if (op.space === 'local') {
      const value = this.pop(1);
      const local = this.locals[index];
      this.saveReads(local, local);
      builder.move(value, [local]);
      if (op === O.localTee) stack.push(local);
    } else if (op === O.drop) stack.pop();
    else if (op.opens) this.open(each);
    else if (op === O.end || op === O.delegate) this.close(each);
    else if (op === O.else || op === O.catch || op === O.catchAll) this.nextArm(each);
    else if (op === O.return) this.branch(this.frames[0]);
    else if (op.space === 'label') this.labelled(each);
    else if (op !== O.nop) this.operation(each, expansion);
  }

  private operation(each: Instr, expansion: Code | undefined): void {
    const { builder } = this;
    const { params, results } = signatureOf(each, builder.module) as Signature;
    const args = this.pop(params.length);
    const isTail = each.op.returning !== undefined;
    const handler = isTail ? this.outermostHandler : this.top.handler;
    if (expansion && each.op !== O.refFunc) {
      const inner = new CodeReader(builder, this.steps, this.depth + 1, isTail && this.isLastFrame);
      this.push(inner.read(expansion, args, functionType(builder.module, each.index), handler));
    } else if (isTail) this.push(builder.tailCall(each, args, handler, this.isLastFrame));
    else this.push(builder.apply(each, args, builder.fresh(results.length), handler));
    if (isTail) this.branch(this.frames[0]);
  }

  private get outermostHandler(): Label {
    return this.frames[0].handler;
  }

  private labelled({ op, index, list }: Instr): void {
    const { builder, stack } = this;
    const frame = this.frame(index);
    if (op === O.br) this.branch(frame);
    else if (op === O.rethrow) builder.jump(this.top.handler, (frame.untaken as Label).registers);
    else if (op === O.brIf) builder.when(stack.pop() as number, true, () => this.branch(frame));
    else if (op === O.brTable) {
      builder.switch(stack.pop() as number, [...list, index], (depth) => this.branch(this.frame(depth)));
    } else {
      const isCast = op.immediate === 'cast';
      const [test] = builder.step('apply', isCast ? testInstr(list[1]) : IS_NULL, stack.slice(-1), builder.fresh(1));
      const setAside = op === O.brOnNull ? this.pop(1) : [];
      builder.when(test, op === O.brOnNull || op === O.brOnCast, () => this.branch(frame));
      if (op === O.brOnNonNull) stack.pop();
      this.push(setAside);
    }
  }

  private open(each: Instr): void {
    const { builder, stack } = this;
    const { op, index, list } = each;
    const condition = op === O.if ? this.pop(1) : [];
    if (this.locals.length > 0) this.saveReads(this.locals[0], this.locals[this.locals.length - 1]);
    const { params, results } = blockSignature(index, builder.module);
    const end = builder.label(results.length);
    const frame: Frame = { label: end, end, height: stack.length - params.length, handler: this.top.handler };
    if (op === O.loop) {
      frame.label = builder.label(params.length);
      builder.jump(frame.label, this.pop(params.length));
      builder.enterLabel(frame.label);
      this.push(frame.label.registers);
    } else if (op === O.if) {
      const yes = new Block();
      frame.otherwise = { block: new Block(), registers: stack.slice(frame.height) };
      builder.end('branch', condition, [yes, frame.otherwise.block]);
      builder.enter(yes);
    } else if (op === O.try) frame.handler = frame.untaken = builder.label(1);
    else if (op === O.tryTable) frame.handler = this.catchTable(list);
    this.frames.push(frame);
  }

  private catchTable(clauses: readonly number[]): Label {
    const { builder } = this;
    const [handler, body] = [builder.label(1), builder.label(0)];
    builder.jump(body, []);
    builder.enter(handler.block);
    for (let at = 0; at < clauses.length; at += 3) {
      const [kind, tag, depth] = clauses.slice(at, at + 3);
      const leave = (payload: readonly number[]): void =>
        builder.jump(this.frame(depth).label, kind % 2 === 1 ? [...payload, ...handler.registers] : payload);
      if (kind < 2) builder.catch(tag, handler.registers[0], leave);
      else leave([]);
    }
    builder.jump(this.top.handler, handler.registers);
    builder.enter(body.block);
    return handler;
  }

  private nextArm({ op, index }: Instr): void {
    const { builder, top: frame } = this;
    builder.jump(frame.end, this.pop(frame.end.registers.length));
    const { block, registers } = (op === O.else ? frame.otherwise : frame.untaken) as Label;
    builder.enter(block);
    if (op === O.else) {
      frame.otherwise = undefined;
      this.push(registers);
      return;
    }
    frame.handler = this.frame(1).handler;
    const [arm, rest] = [new Block(), new Block()];
    frame.untaken = { block: rest, registers };
    if (op === O.catchAll) return;
    builder.catch(index, registers[0], (payload) => {
      this.push(payload);
      builder.end('jump', [], [arm]);
    });
    builder.end('jump', [], [rest]);
    builder.enter(arm);
  }

  private close({ op, index }: Instr): void {
    const { builder } = this;
    const { end, otherwise, untaken } = this.frames.pop() as Frame;
    const results = this.pop(end.registers.length);
    builder.jump(end, results);
    if (otherwise) {
      builder.enter(otherwise.block);
      builder.jump(end, otherwise.registers);
    } else if (untaken) {
      builder.enter(untaken.block);
      builder.jump(this.frame(op === O.delegate ? index : 0).handler, untaken.registers);
    }
    builder.enterLabel(end);
    this.push(end.registers);
  }
}

const IS_NULL = plain(O.refIsNull);

/** The last position before what closes the arm in which `at` stands. */
function lastUnreachable(code: readonly Instr[], at: number): number {
  for (let next = at + 1, depth = 0; ; next++) {
    const { op } = code[next];
    const closes = op === O.end || op === O.delegate;
    if (depth === 0 && (closes || op === O.else || op === O.catch || op === O.catchAll)) return next - 1;
    depth += Number(op.opens) - Number(closes);
  }
}

export function flowOfCode(code: Code, func: number, module: Declarations, steps: Steps): Flow {
  const builder = new Builder(module);
  const signature = functionType(module, func);
  const params = builder.step('receive', undefined, [], builder.fresh(signature.params.length));
  builder.end('return', new CodeReader(builder, steps, 0, true).read(code, params, signature, builder.outside), []);
  return builder.finish(0, steps);
}
