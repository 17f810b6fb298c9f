/** How numeric ops read their bits: as one integer or float, or as lanes of them. */
import type { Bits } from '../wasm/instr.js';
import type { Op } from '../wasm/ops.js';
import { F32, F64, I32, I64, V128, type ValType } from '../wasm/types.js';

export interface Width {
  readonly bits: number;
  /** All ones. */
  readonly mask: bigint;
  /** The top bit. */
  readonly sign: bigint;
}

export function widthOf(bits: number): Width {
  return { bits, mask: (1n << BigInt(bits)) - 1n, sign: 1n << BigInt(bits - 1) };
}

/** The width is that of one lane. */
export interface Shape extends Width {
  readonly name: string;
  readonly type: ValType;
  readonly lanes: number;
  readonly isFloat: boolean;
}

function shape(name: string, type: ValType): Shape {
  const [bits, lanes = 1] = name.slice(1).split('x').map(Number);
  return { ...widthOf(bits), name, type, lanes, isFloat: name[0] === 'f' };
}

export const SHAPES: Readonly<Record<string, Shape>> = Object.fromEntries(
  [
    shape('i32', I32),
    shape('i64', I64),
    shape('f32', F32),
    shape('f64', F64),
    ...['i8x16', 'i16x8', 'i32x4', 'i64x2', 'f32x4', 'f64x2'].map((name) => shape(name, V128)),
  ].map((each) => [each.name, each]),
);

/** A v128 with no shape of its own reads as `i64x2`. */
export function shapeOfType(type: ValType): Shape {
  const { i32, i64, f32, f64, i64x2 } = SHAPES;
  return type === I32 ? i32 : type === I64 ? i64 : type === F32 ? f32 : type === F64 ? f64 : i64x2;
}

export function isInteger(type: ValType): boolean {
  return type === I32 || type === I64;
}

interface NameParts {
  /** Undefined for ops that are not numeric, or that have several results. */
  shape: Shape | undefined;
  verb: string;
}

const partsByOp: NameParts[] = [];

/** Splits a name such as `i32.shr_u`. */
export function partsOf(op: Op): NameParts {
  if (!partsByOp[op.id]) {
    const [prefix, ...rest] = op.name.split('.');
    const named = prefix === 'v128' ? SHAPES.i64x2 : SHAPES[prefix];
    const found = (op.signature?.results.length ?? 0) > 1 ? undefined : named;
    partsByOp[op.id] = { shape: found, verb: found ? rest.join('.') : op.name };
  }
  return partsByOp[op.id];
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
