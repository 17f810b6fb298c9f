/** A replacement is built of tentative nodes, and priced, before any of it enters the function. */
import { evaluate } from '../analysis/evaluate.js';
import { isInteger } from '../analysis/shapes.js';
import type { Func, Value } from '../ir/ir.js';
import { type Bits, type Instr, plain } from '../wasm/instr.js';
import { V128, type ValType } from '../wasm/types.js';
import { signedSize } from '../wasm/writer.js';
import { negate, oppositeSum, swappedOp } from './language/spellings.js';

export type Node = Value | Tentative;

export class Tentative {
  readonly op: Instr['op'];
  readonly isConstant = false;
  /** Whether this instruction or a tentative one below it has an effect, and so may not be dropped. */
  readonly hasEffects: boolean;

  constructor(
    readonly instr: Instr,
    readonly type: ValType,
    readonly args: readonly Node[],
    /** For a load or store: the access whose place it takes. */
    readonly replaces?: Value,
  ) {
    this.op = instr.op;
    this.hasEffects = instr.op.effects !== 0 || args.some(isTentativeWithEffects);
  }
}

export function isTentativeWithEffects(node: Node): boolean {
  return node instanceof Tentative && node.hasEffects;
}

/** A tentative node for an op in its usual form: computed if it can be, and otherwise with a constant short and on the right. */
export function tentative(func: Func, what: Instr, type: ValType, args: readonly Node[]): Node {
  const a = args[0];
  const b = args[1];
  if (args.every((arg) => arg.isConstant)) {
    const operands = args.map((arg) => arg.instr.constant);
    const bits = evaluate(what, operands);
    return bits === undefined ? new Tentative(what, type, args) : func.constant(type, bits);
  }
  const swapped = a.isConstant && swappedOp(what.op);
  if (swapped) return tentative(func, plain(swapped), type, [b, a]);
  const opposite = b?.isConstant && oppositeSum(what.op);
  if (opposite) {
    const negated = negate(b.instr.constant);
    const saved = signedSize(b.instr.constant) - signedSize(negated);
    if (saved > 0 || (saved === 0 && negated > 0)) {
      return new Tentative(plain(opposite), type, [a, func.constant(type, negated)]);
    }
  }
  return new Tentative(what, type, args);
}

/** Keeps the work for each instruction small. Deeper trees fold from below, once a part is longer than its result. */
const MAX_CONSTANT_DEPTH = 4;

/** Looks through floats and vectors that stay computed because that is shorter, such as a splat of a constant. */
export function computedBits(node: Node, depth = 0): Bits | undefined {
  if (node.isConstant) return node.instr.constant;
  if (!node.op.shape || depth > MAX_CONSTANT_DEPTH || (depth > 0 && isInteger(node.type))) return undefined;
  const operands: Bits[] = [];
  for (let at = 0; at < node.args.length; at++) {
    const bits = computedBits(node.args[at], depth + 1);
    if (bits === undefined) return undefined;
    operands.push(bits);
  }
  return evaluate(node.instr, operands);
}

/** The bits of a constant as a pattern sees it. A vector constant is often written as a splat, which is shorter. */
export function fixedBits(node: Node): Bits | undefined {
  return node.isConstant || node.type === V128 ? computedBits(node) : undefined;
}

export function withOperand(func: Func, node: Node, position: number, operand: Node): Node {
  const args: readonly Node[] = node.args;
  return tentative(func, node.instr, node.type, args.with(position, operand));
}
