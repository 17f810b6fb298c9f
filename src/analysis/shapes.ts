/** The bits of constants and of their lanes, as unsigned numbers. */
import type { Bits } from '../wasm/instr.js';
import { SHAPES, type Shape, type Width } from '../wasm/shapes.js';
import { F32, F64, I32, I64, V128, type ValType } from '../wasm/types.js';

export { SHAPES, type Shape, type Width, widthOf } from '../wasm/shapes.js';

const { i32, i64, f32, f64, i64x2 } = SHAPES;

/** A v128 with no shape of its own reads as `i64x2`. */
export function shapeOfType(type: ValType): Shape {
  return type === I32 ? i32 : type === I64 ? i64 : type === F32 ? f32 : type === F64 ? f64 : i64x2;
}

export function isInteger(type: ValType): boolean {
  return type === I32 || type === I64;
}

/** A constant as an unsigned number. */
export function unsignedBits(type: ValType, bits: Bits): bigint {
  if (typeof bits === 'number') return BigInt(bits >>> 0);
  return type === V128 ? bits : BigInt.asUintN(64, bits);
}

/** The low bits of a number, in the form that a constant of `type` has. */
export function constantBits(type: ValType, value: bigint): Bits {
  if (type === I32 || type === F32) return Number(BigInt.asIntN(32, value));
  return type === V128 ? value : BigInt.asIntN(64, value);
}

export function laneOf({ bits, mask }: Shape, vector: bigint, lane: number): bigint {
  return (vector >> BigInt(lane * bits)) & mask;
}

export function fromLanes({ bits, mask, lanes }: Shape, laneAt: (lane: number) => bigint): bigint {
  let vector = 0n;
  for (let lane = 0; lane < lanes; lane++) vector |= (laneAt(lane) & mask) << BigInt(lane * bits);
  return vector;
}

/** How many bits a non-negative number of at most 64 bits needs. */
export function bitLength(value: bigint): number {
  return value > 0xffffffffn ? 64 - Math.clz32(Number(value >> 32n)) : 32 - Math.clz32(Number(value));
}

const LOW_MASKS = Array.from({ length: 129 }, (_, count) => (1n << BigInt(count)) - 1n);

export function lowMask(count: number): bigint {
  return LOW_MASKS[count];
}

export function trailingZeros(value: bigint, { bits }: Width): number {
  return value === 0n ? bits : bitLength(value & -value) - 1;
}
