/** Appends to a flow. It knows which instructions end a block, so that stack code and SSA are cut alike. */
import { Effect } from '../../wasm/effects.js';
import { type Instr, instr, withFields } from '../../wasm/instr.js';
import { type Declarations, functionType } from '../../wasm/module.js';
import { O } from '../../wasm/ops.js';
import { isRef } from '../../wasm/types.js';
import type { Steps } from '../steps.js';
import { analyze, Block, type Exit, type Flow, type Step } from './flow.js';

const NONE: readonly number[] = [];
const WRITES = Effect.writesMemory | Effect.writesGlobal | Effect.writesHeap;

/** A place to jump to, and the registers in which it takes values. */
export interface Label {
  block: Block;
  registers: readonly number[];
}

export class Builder {
  private readonly entry = new Block();
  /** Takes what cannot be reached. */
  private readonly nowhere = new Block();
  private current = this.entry;
  private readonly constants: Instr[] = [];
  private registers = 0;
  /** For the blocks that end next. */
  sources: readonly number[] = [];
  /** Throws the exception that it is given out of the function. */
  readonly outside = this.label(1);
  private readonly uncaught = this.landing(this.outside);

  constructor(readonly module: Declarations) {
    this.outside.block.exit = 'throw';
    this.outside.block.args = this.outside.registers;
    this.goOn();
  }

  fresh(count: number): readonly number[] {
    if (count === 0) return NONE;
    const list = new Array<number>(count);
    for (let at = 0; at < count; at++) list[at] = this.registers++;
    return list;
  }

  constant(each: Instr): number {
    return -this.constants.push(each);
  }

  label(count: number): Label {
    return { block: new Block(), registers: this.fresh(count) };
  }

  step(
    kind: Step['kind'],
    each: Instr | undefined,
    args: readonly number[],
    outs: readonly number[],
  ): readonly number[] {
    if (outs.length > 0) this.current.steps.push({ kind, instr: each, args, outs });
    return outs;
  }

  move(from: readonly number[], to: readonly number[]): readonly number[] {
    return this.step('move', undefined, from, to);
  }

  /** Ends the current block. What is added before the next `enter` cannot be reached. */
  end(exit: Exit, args: readonly number[], next: readonly Block[]): Block {
    const block = this.current;
    block.exit = exit;
    block.args = args;
    block.next = next;
    block.sources = this.sources;
    this.current = this.nowhere;
    return block;
  }

  enter(block: Block): void {
    this.current = block;
  }

  /** Goes on after a label's block, which stays empty. */
  enterLabel({ block }: Label): void {
    this.current = block;
    this.goOn();
  }

  jump(label: Label, values: readonly number[]): void {
    this.move(values, label.registers);
    this.end('jump', NONE, [label.block]);
  }

  /** `taken` must end its block. The flow goes on where the condition has the other value. */
  when(condition: number, isSet: boolean, taken: () => void): Block {
    const [yes, no] = [new Block(), new Block()];
    const branch = this.end('branch', [condition], isSet ? [yes, no] : [no, yes]);
    this.enter(yes);
    taken();
    this.enter(no);
    return branch;
  }

  /** `cases` are keys of targets, with the default last. `leave` must end its block. */
  switch(index: number, cases: readonly number[], leave: (key: number) => void): void {
    const places = new Map([...new Set(cases)].map((key, place) => [key, place]));
    const next = [...places].map(() => new Block());
    this.end('switch', [index], next).cases = cases.map((key) => places.get(key) as number);
    for (const [key, place] of places) {
      this.enter(next[place]);
      leave(key);
    }
  }

  /** Runs `matched` with the values of the exception if it has the tag. `matched` must end its block. */
  catch(tag: number, exception: number, matched: (payload: readonly number[]) => void): void {
    const clause = instr(O.catch, tag);
    const { params } = this.module.types[this.module.tags[tag]];
    const [hasTag] = this.step('has-tag', clause, [exception], this.fresh(1));
    this.when(hasTag, true, () => matched(this.step('payload', clause, [exception], this.fresh(params.length))));
  }

  /** Any instruction but structured control, branches, `return` and tail calls. Exceptions go to `handler`. */
  apply(each: Instr, args: readonly number[], results: readonly number[], handler: Label): readonly number[] {
    const { op, list } = each;
    if (op === O.unreachable) this.end('trap', [], []);
    else if (op === O.throw) this.jump(handler, this.step('apply', each, args, this.fresh(1)));
    else if (op.ends) this.jump(handler, op === O.rethrow ? args : this.step('apply', NON_NULL, args, this.fresh(1)));
    else if (op === O.selectTyped && isRef(list[0])) this.move(this.choose(args), results);
    else if (op.effects & WRITES) {
      const isCaught = op.effects & Effect.throws && handler !== this.outside;
      const next = isCaught ? [new Block(), this.landing(handler)] : [new Block()];
      this.end('effect', args, next).instr = each;
      this.enter(next[0]);
      this.step('receive', undefined, NONE, results);
    } else this.step('apply', each, args, results);
    return results;
  }

  /** Makes the call of a tail call, and gives its results. In inlined code, the frame of the function may stay. */
  tailCall(each: Instr, args: readonly number[], handler: Label, dropsFrame: boolean): readonly number[] {
    const call = withFields(each, { op: each.op.returning });
    const { results } = call.op === O.call ? functionType(this.module, call.index) : this.module.types[call.index];
    this.current.isTailCall = dropsFrame;
    return this.apply(call, args, this.fresh(results.length), handler);
  }

  finish(values: number, steps: Steps): Flow {
    const { entry, uncaught, constants, registers } = this;
    return analyze({ entry, uncaught, constants, registers, values }, steps);
  }

  /** A choice between references is a branch, so that no term has an object that is still private inside it. */
  private choose([first, second, condition]: readonly number[]): readonly number[] {
    const join = this.label(1);
    this.when(condition, true, () => this.jump(join, [first]));
    this.jump(join, [second]);
    this.enterLabel(join);
    return join.registers;
  }

  private landing({ block, registers }: Label): Block {
    const landing = new Block();
    landing.steps.push({ kind: 'receive', instr: undefined, args: [], outs: registers });
    landing.exit = 'jump';
    landing.next = [block];
    return landing;
  }

  private goOn(): void {
    const next = new Block();
    this.end('jump', NONE, [next]);
    this.enter(next);
  }
}

const NON_NULL = instr(O.refAsNonNull);
