/**
 * Runs a new start function, such as the one that `--compress-data` adds, on the image of memory 0. It may read only
 * bytes that are known, so one run stands for all imports. An imported base address stays a symbol.
 */
import type { Instr } from '../../wasm/instr.js';
import { functionType } from '../../wasm/module.js';
import { O, type Op, op } from '../../wasm/ops.js';
import { I32, VOID } from '../../wasm/types.js';
import { Steps, Undecided } from '../steps.js';
import { type MemoryImage, UNTOUCHED } from './memory-image.js';
import { codeOf, type EditedModule } from './uses.js';

/** Added to a 32-bit number, it says that the number counts from the base. It is a multiple of 2^32, so `| 0` removes it. */
const BASE = 2 ** 40;
const basesIn = (value: number): number => Number(value > BASE / 2);
const MAX_DEPTH = 8;

const BINARY = new Map<Op, (a: number, b: number) => number>([
  [op('i32.and'), (a, b) => a & b],
  [op('i32.or'), (a, b) => a | b],
  [op('i32.xor'), (a, b) => a ^ b],
  [op('i32.shl'), (a, b) => a << b],
  [op('i32.shr_u'), (a, b) => (a >>> b) | 0],
  [op('i32.eq'), (a, b) => Number(a === b)],
  [op('i32.ne'), (a, b) => Number(a !== b)],
  [op('i32.lt_u'), (a, b) => Number(a >>> 0 < b >>> 0)],
  [op('i32.le_u'), (a, b) => Number(a >>> 0 <= b >>> 0)],
]);
const LOADS = new Set(['i32.load', 'i32.load8_u', 'i32.load16_u'].map(op));
const STORES = new Set(['i32.store', 'i32.store8', 'i32.store16'].map(op));

export interface DecoderTask {
  module: EditedModule;
  image: MemoryImage;
  /** The bytes that are sure to exist, from the base or else from address 0. */
  size: number;
  /** If the image starts at an imported address: whether a global holds that. */
  isBase: ((global: number) => boolean) | undefined;
  isNew(func: number): boolean;
  steps: number;
}

function need(condition: boolean, otherwise: string): void {
  if (!condition) throw new Undecided(otherwise);
}

function known(value: number): number {
  need(basesIn(value) === 0, 'depends on an imported address');
  return value;
}

/** By the position of a branch, an `if` or an `else`: the position after which the run goes on if it jumps. */
function jumpTargets(code: readonly Instr[]): Int32Array {
  const targets = new Int32Array(code.length);
  const open: { start: number; exits: number[] }[] = [{ start: -1, exits: [] }];
  code.forEach(({ op, index }, at) => {
    if (op.opens) open.push({ start: at, exits: op === O.if ? [at] : [] });
    else if (op === O.end) for (const exit of open.pop()?.exits ?? []) targets[exit] = at;
    else if (op === O.else) {
      const { start, exits } = open[open.length - 1];
      [targets[start], exits[0]] = [at, at];
    } else if (op === O.br || op === O.brIf) {
      const { start, exits } = open[open.length - 1 - index];
      if (code[start]?.op === O.loop) targets[at] = start;
      else exits.push(at);
    }
  });
  return targets;
}

class Interpreter {
  private readonly steps: Steps;
  private readonly prepared = new Map<number, { code: readonly Instr[]; locals: number[]; targets: Int32Array }>();
  /** The function of the earlier module that the run ended by calling. */
  handedOver: number | undefined;

  constructor(private readonly task: DecoderTask) {
    this.steps = new Steps(task.steps);
  }

  run(func: number, args: number[], depth: number): void {
    need(depth < MAX_DEPTH, 'recurses');
    const { code, locals: zeros, targets } = this.prepare(func);
    const locals = args.concat(zeros);
    const stack: number[] = [];
    const pop = (): number => stack.pop() as number;
    for (let at = 0; at < code.length; at++) {
      const each = code[at];
      const { op, index } = each;
      if (op === O.localGet) stack.push(locals[index]);
      else if (op === O.i32Const) stack.push(each.constant as number);
      else if (op === O.localSet) locals[index] = pop();
      else if (op === O.localTee) locals[index] = stack[stack.length - 1];
      else if (op === O.br || op === O.brIf || op === O.if || op === O.else) {
        const jumps = op === O.brIf ? known(pop()) !== 0 : op !== O.if || known(pop()) === 0;
        need(stack.length === 0, 'keeps values on the stack across a branch');
        this.steps.spend(1);
        if (jumps) at = targets[at];
      } else if (op === O.call) {
        const { length } = functionType(this.task.module, index).params;
        if (this.task.isNew(index)) this.run(index, stack.splice(stack.length - length), depth + 1);
        else {
          need(depth === 0 && at === code.length - 2 && length === 0, 'calls other code before it has finished');
          this.handedOver = index;
        }
      } else if (op !== O.end && op !== O.block && op !== O.loop) this.compute(each, stack);
    }
  }

  private prepare(func: number): { code: readonly Instr[]; locals: number[]; targets: Int32Array } {
    let prepared = this.prepared.get(func);
    if (prepared) return prepared;
    const { code, locals } = codeOf(this.task.module, func);
    const isPlain = locals.every((type) => type === I32) && code.every(({ op, index }) => !op.opens || index === VOID);
    need(isPlain && functionType(this.task.module, func).results.length === 0, 'has types that the checker cannot run');
    prepared = { code, locals: locals.map(() => 0), targets: jumpTargets(code) };
    this.prepared.set(func, prepared);
    return prepared;
  }

  private compute(each: Instr, stack: number[]): void {
    const { image, isBase } = this.task;
    const { op } = each;
    if (op === O.globalGet) {
      need(isBase?.(each.index) === true, 'reads a global');
      stack.push(BASE);
      return;
    }
    const last = stack.pop() as number;
    if (op === O.i32Add || op === O.i32Sub) {
      const [first, sign] = [stack.pop() as number, op === O.i32Add ? 1 : -1];
      const bases = basesIn(first) + sign * basesIn(last);
      need(bases === 0 || bases === 1, 'depends on an imported address');
      stack.push(bases === 0 ? (first + sign * last) | 0 : ((first + sign * last) | 0) + BASE);
    } else if (op === O.i32Eqz) stack.push(Number(known(last) === 0));
    else if (op === O.select) {
      const no = stack.pop() as number;
      if (known(last) === 0) stack[stack.length - 1] = no;
    } else if (LOADS.has(op)) {
      const address = this.address(last, each);
      let value = 0;
      for (let at = op.width - 1; at >= 0; at--) {
        const byte = image.get(address + at);
        need(byte !== UNTOUCHED, 'reads a byte that the host may have set');
        value = (value << 8) | byte;
      }
      stack.push(value);
    } else if (STORES.has(op)) {
      const address = this.address(stack.pop() as number, each);
      for (let at = 0; at < op.width; at++) image.set(address + at, (known(last) >> (8 * at)) & 0xff);
    } else {
      const binary = BINARY.get(op);
      if (!binary) throw new Undecided(`has ${op.name}, which the checker cannot run`);
      stack.push(binary(known(stack.pop() as number), known(last)));
    }
  }

  private address(value: number, { op, index, constant }: Instr): number {
    const address = (value >>> 0) + Number(constant);
    const isInside = index === 0 && basesIn(value) === Number(this.task.isBase !== undefined);
    need(isInside && address + op.width <= this.task.size, 'may reach outside the memory');
    return address;
  }
}

/** Gives the earlier function that it calls last, if any. Throws `Undecided` where the run cannot be followed to its end. */
export function runDecoder(start: number, task: DecoderTask): number | undefined {
  const interpreter = new Interpreter(task);
  interpreter.run(start, [], 0);
  return interpreter.handedOver;
}
