/** The values of constant expressions, for any imports. An imported global stays a symbol, and each object is its own. */
import { Effect } from '../../wasm/effects.js';
import { type Bits, type Instr, instr } from '../../wasm/instr.js';
import type { Module } from '../../wasm/module.js';
import { O, type Op, op } from '../../wasm/ops.js';
import { signatureOf } from '../../wasm/signature.js';
import type { Signature } from '../../wasm/types.js';
import { nameOf, type Side } from '../change.js';

/** An instruction applied to its operands. Every read of a global gives the same node, so objects keep their identity. */
export interface Constant {
  op: Op;
  /** The name of its global, function or type. */
  name: number;
  /** For a function: the name of its type, which casts and indirect calls can see. */
  type: number;
  bits: Bits;
  args: readonly Constant[];
}

const NONE: readonly Constant[] = [];
export const NULL_CONSTANT: Constant = { op: O.refNull, name: 0, type: 0, bits: 0, args: NONE };

const ARITHMETIC = new Map<Op, (a: bigint, b: bigint) => bigint>(
  ['i32', 'i64'].flatMap((type) => [
    [op(`${type}.add`), (a, b) => a + b],
    [op(`${type}.sub`), (a, b) => a - b],
    [op(`${type}.mul`), (a, b) => a * b],
  ]),
);

const isInteger = ({ op }: Constant): boolean => op === O.i32Const || op === O.i64Const;

/** The value as an address, unless it depends on an import. */
export function addressOf(value: Constant): number | undefined {
  if (!isInteger(value)) return undefined;
  return typeof value.bits === 'number' ? value.bits >>> 0 : Number(BigInt.asUintN(64, value.bits));
}

/** Evaluates the constant expressions of one module. Without `names`, an item's name is its index. */
export class Constants {
  private readonly globals: Constant[] = [];

  constructor(
    private readonly module: Module,
    private readonly side: Pick<Side, 'names'> = { names: {} },
  ) {}

  /** The value that a global starts with. */
  ofGlobal(index: number): Constant {
    const { globals } = this;
    // An initializer reads only earlier globals, so going in order never recurses.
    while (globals.length <= index) {
      const { init } = this.module.globals[globals.length];
      const at = globals.push(NULL_CONSTANT) - 1;
      globals[at] = init ? this.of(init) : this.apply(instr(O.globalGet, at), NONE);
    }
    return globals[index];
  }

  /** A number is the index of a function, as element segments may have it. */
  of(code: number | readonly Instr[]): Constant {
    if (typeof code === 'number') return this.apply(instr(O.refFunc, code), NONE);
    const stack: Constant[] = [];
    for (const each of code) {
      if (each.op === O.globalGet) stack.push(this.ofGlobal(each.index));
      else if (each.op !== O.end) {
        const { length } = (signatureOf(each, this.module) as Signature).params;
        stack.push(this.apply(each, length > 0 ? stack.splice(-length) : NONE));
      }
    }
    return stack[0];
  }

  private apply({ op, index, constant }: Instr, args: readonly Constant[]): Constant {
    if (op === O.refNull) return NULL_CONSTANT;
    const compute = ARITHMETIC.get(op);
    if (compute && args.every(isInteger)) {
      const result = compute(BigInt(args[0].bits), BigInt(args[1].bits));
      return {
        ...args[0],
        bits: args[0].op === O.i32Const ? Number(BigInt.asIntN(32, result)) : BigInt.asIntN(64, result),
      };
    }
    const name = op.space ? nameOf(this.side, op.space, index) : 0;
    const type = op === O.refFunc ? nameOf(this.side, 'type', this.module.functions[index]) : 0;
    return { op, name, type, bits: constant, args };
  }
}

/** Compares the constants of two modules. Each object of one stands for just one object of the other, everywhere. */
export class ConstantMatcher {
  private readonly partners = new Map<Constant, Constant>();

  same(before: Constant, after: Constant): boolean {
    const { partners } = this;
    const work = [before, after];
    while (work.length > 0) {
      const [b, a] = [work.pop() as Constant, work.pop() as Constant];
      const isAlike = a.op === b.op && a.name === b.name && a.type === b.type && a.bits === b.bits;
      if (!isAlike || a.args.length !== b.args.length) return false;
      const isObject = (a.op.effects & Effect.allocates) !== 0;
      if ((!isObject && a.args.length === 0) || partners.get(a) === b) continue;
      if (isObject && (partners.has(a) || partners.has(b))) return false;
      partners.set(a, b).set(b, a);
      for (let at = 0; at < a.args.length; at++) work.push(a.args[at], b.args[at]);
    }
    return true;
  }
}
