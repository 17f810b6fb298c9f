/**
 * Finds the bits of each integer that can affect what the function does, through phis and loops.
 *
 *   i32.store8(p, (x + y) >>u 4)   →   only the low 12 bits of x and y are used
 */

import { type Block, Ir, type Value } from '../ir/ir.js';
import { ints } from '../support/collections.js';
import { isShift, O } from '../wasm/ops.js';
import { bitLength, isInteger, lowMask, shapeOfType, unsignedBits, type Width } from './shapes.js';

/** The bits of operand `position` that decide the `used` bits of the result. `constant` is the second operand. */
type Demand = (used: bigint, width: Width, position: number, constant: bigint | undefined) => bigint;

const carried: Demand = (used, { mask }) => (used === mask ? mask : lowMask(bitLength(used)));

function shift(byCount: (used: bigint, width: Width, count: bigint) => bigint, byAny: Demand): Demand {
  return (used, width, position, constant) => {
    const last = BigInt(width.bits - 1);
    if (position === 1) return last;
    return constant === undefined ? byAny(used, width, 0, undefined) : byCount(used, width, constant & last);
  };
}

const everything: Demand = (_, { mask }) => mask;
const anyRotation = shift((_, { mask }) => mask, everything);

export function signExtension(bits: number): Demand {
  const kept = lowMask(bits);
  return (used) => (used > kept ? (used & kept) | (1n << BigInt(bits - 1)) : used);
}

/** By verb, for the pure ops of one integer. The result may have bits beyond the operand's width. */
export const DEMANDS: Readonly<Record<string, Demand>> = {
  add: carried,
  sub: carried,
  mul: carried,
  and: (used, _, __, constant) => (constant === undefined ? used : used & constant),
  or: (used, _, __, constant) => (constant === undefined ? used : used & ~constant),
  xor: (used) => used,
  shl: shift((used, _, count) => used >> count, carried),
  shr_u: shift((used, _, count) => used << count, everything),
  shr_s: shift((used, { mask, sign }, count) => (used << count) | (used << count > mask ? sign : 0n), everything),
  rotl: anyRotation,
  rotr: anyRotation,
  wrap_i64: (used) => used,
  extend_i32_u: (used) => used,
  extend_i32_s: signExtension(32),
  extend8_s: signExtension(8),
  extend16_s: signExtension(16),
  extend32_s: signExtension(32),
};

function demandOn(user: Value, position: number, used: bigint): bigint {
  const { op, args } = user;
  if (op === Ir.phi || (op === O.select && position < 2)) return used;
  const { mask } = shapeOfType(args[position].type);
  const { shape, verb } = op;
  if (!shape || shape.isFloat) return mask;
  if (op.width > 0) return position === 1 && op.stem === 'store' ? lowMask(op.width * 8) : mask;
  if (shape.lanes > 1) return isShift(op) ? BigInt(shape.bits - 1) : shape.mask;
  const demand = DEMANDS[verb];
  if (!demand) return mask;
  const second = args.length > 1 && args[1].isConstant && demand !== carried ? args[1] : undefined;
  const bits = demand(used, shape, position, second && unsignedBits(second.type, second.instr.constant));
  return bits > mask ? bits & mask : bits;
}

export class DemandedBits {
  private readonly used: bigint[];

  /** `order` is the blocks in reverse postorder. */
  constructor(order: readonly Block[], valueCount: number) {
    this.used = new Array(valueCount).fill(0n);
    const passed = ints(valueCount);
    const again: Value[] = [];
    const visit = (value: Value): void => {
      passed[value.id] = 1;
      this.passOn(value, again, passed);
    };
    for (let rank = order.length - 1; rank >= 0; rank--) {
      for (let value: Value | undefined = order[rank].terminator; value; value = value.prev) visit(value);
      order[rank].phis.forEach(visit);
    }
    this.settle(again);
  }

  of(value: Value): bigint {
    return this.used[value.id] ?? 0n;
  }

  /** To be called for each new instruction, and for each value that has gained users. */
  update(value: Value, moreBits = 0n): void {
    if (value.isConstant) return;
    this.used[value.id] = this.of(value) | moreBits;
    this.settle([value]);
  }

  private settle(work: Value[]): void {
    for (let value = work.pop(); value; value = work.pop()) this.passOn(value, work, undefined);
  }

  private passOn(user: Value, work: Value[], passed: Int32Array | undefined): void {
    const used = this.of(user);
    for (let position = 0; position < user.args.length; position++) {
      const arg = user.args[position];
      if (!arg.block || !isInteger(arg.type)) continue;
      const before = this.of(arg);
      if (before === shapeOfType(arg.type).mask) continue;
      const demand = demandOn(user, position, used);
      const after = before === 0n ? demand : before | demand;
      if (after === before) continue;
      this.used[arg.id] = after;
      if (!passed || passed[arg.id]) work.push(arg);
    }
  }
}
