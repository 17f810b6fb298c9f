/** How numeric ops read their bits: as one integer or float, or as lanes of them. */
import { F32, F64, I32, I64, V128, type ValType } from './types.js';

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
