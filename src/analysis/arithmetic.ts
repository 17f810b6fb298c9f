/** WebAssembly's arithmetic on one number, which may be a scalar or a lane of a vector. */
import type { Op } from '../wasm/ops.js';
import { max, min } from './fact.js';
import { bitLength, type Shape, trailingZeros, type Width } from './shapes.js';

/** Takes unsigned operands. The result may have bits beyond the width, and is undefined for a trap or a NaN. */
type Operation = (width: Width, a: bigint, b: bigint) => bigint | boolean | undefined;

export const signed = ({ bits }: Width, value: bigint): bigint => BigInt.asIntN(bits, value);
const count = ({ bits }: Width, value: bigint): bigint => value & BigInt(bits - 1);

/** The nearest number that the width can hold. */
export function saturate({ sign, mask }: Width, value: bigint, isSigned: boolean): bigint {
  return isSigned ? max(-sign, min(value, sign - 1n)) : max(0n, min(value, mask));
}

function countOnes(word: number): number {
  let ones = 0;
  for (let rest = word; rest !== 0; rest &= rest - 1) ones++;
  return ones;
}

export const INTEGER_OPERATIONS: Readonly<Record<string, Operation>> = {
  add: (_, a, b) => a + b,
  sub: (_, a, b) => a - b,
  mul: (_, a, b) => a * b,
  div_u: (_, a, b) => (b === 0n ? undefined : a / b),
  rem_u: (_, a, b) => (b === 0n ? undefined : a % b),
  div_s: (w, a, b) => (b === 0n || (a === w.sign && b === w.mask) ? undefined : signed(w, a) / signed(w, b)),
  rem_s: (w, a, b) => (b === 0n ? undefined : signed(w, a) % signed(w, b)),
  and: (_, a, b) => a & b,
  or: (_, a, b) => a | b,
  xor: (_, a, b) => a ^ b,
  andnot: (_, a, b) => a & ~b,
  not: (_, a) => ~a,
  neg: (_, a) => -a,
  abs: (w, a) => (a & w.sign ? -a : a),
  add_sat_u: (w, a, b) => saturate(w, a + b, false),
  sub_sat_u: (w, a, b) => saturate(w, a - b, false),
  add_sat_s: (w, a, b) => saturate(w, signed(w, a) + signed(w, b), true),
  sub_sat_s: (w, a, b) => saturate(w, signed(w, a) - signed(w, b), true),
  q15mulr_sat_s: (w, a, b) => saturate(w, (signed(w, a) * signed(w, b) + 0x4000n) >> 15n, true),
  avgr_u: (_, a, b) => (a + b + 1n) >> 1n,
  min_u: (_, a, b) => min(a, b),
  max_u: (_, a, b) => max(a, b),
  min_s: (w, a, b) => min(signed(w, a), signed(w, b)),
  max_s: (w, a, b) => max(signed(w, a), signed(w, b)),
  shl: (w, a, b) => a << count(w, b),
  shr_u: (w, a, b) => a >> count(w, b),
  shr_s: (w, a, b) => signed(w, a) >> count(w, b),
  rotl: (w, a, b) => (a << count(w, b)) | (a >> count(w, -b)),
  rotr: (w, a, b) => (a >> count(w, b)) | (a << count(w, -b)),
  clz: (w, a) => BigInt(w.bits - bitLength(a)),
  ctz: (w, a) => BigInt(trailingZeros(a, w)),
  popcnt: (_, a) => BigInt(countOnes(Number(a >> 32n)) + countOnes(Number(a & 0xffffffffn))),
  extend8_s: (_, a) => BigInt.asIntN(8, a),
  extend16_s: (_, a) => BigInt.asIntN(16, a),
  extend32_s: (_, a) => BigInt.asIntN(32, a),
  extend_i32_s: (_, a) => BigInt.asIntN(32, a),
  extend_i32_u: (_, a) => a,
  wrap_i64: (_, a) => a,
  eqz: (_, a) => a === 0n,
  eq: (_, a, b) => a === b,
  ne: (_, a, b) => a !== b,
  lt_u: (_, a, b) => a < b,
  le_u: (_, a, b) => a <= b,
  gt_u: (_, a, b) => a > b,
  ge_u: (_, a, b) => a >= b,
  lt_s: (w, a, b) => signed(w, a) < signed(w, b),
  le_s: (w, a, b) => signed(w, a) <= signed(w, b),
  gt_s: (w, a, b) => signed(w, a) > signed(w, b),
  ge_s: (w, a, b) => signed(w, a) >= signed(w, b),
};

const view = new DataView(new ArrayBuffer(8));

export function floatFrom({ bits }: Width, value: bigint): number {
  view.setBigUint64(0, value);
  return bits === 32 ? view.getFloat32(4) : view.getFloat64(0);
}

/** Rounds to the width. Engines differ on which NaN arithmetic gives, so a NaN is left for them to compute. */
export function floatBits({ bits }: Width, value: number): bigint | undefined {
  if (Number.isNaN(value)) return undefined;
  if (bits === 32) view.setFloat32(0, value);
  else view.setFloat64(0, value);
  return bits === 32 ? BigInt(view.getUint32(0)) : view.getBigUint64(0);
}

/** For f32 this rounds twice, which is harmless: a double has more than twice the digits. */
function onFloats(compute: (a: number, b: number) => number | boolean): Operation {
  return (w, a, b) => {
    const result = compute(floatFrom(w, a), floatFrom(w, b));
    return typeof result === 'boolean' ? result : floatBits(w, result);
  };
}

function roundToEven(value: number): number {
  return Math.abs(value % 1) === 0.5 ? 2 * Math.round(value / 2) : Math.round(value);
}

const FLOAT_OPERATIONS: Readonly<Record<string, Operation>> = {
  neg: (w, a) => a ^ w.sign,
  abs: (w, a) => a & ~w.sign,
  copysign: (w, a, b) => (a & ~w.sign) | (b & w.sign),
  pmin: (w, a, b) => (floatFrom(w, b) < floatFrom(w, a) ? b : a),
  pmax: (w, a, b) => (floatFrom(w, a) < floatFrom(w, b) ? b : a),
  add: onFloats((a, b) => a + b),
  sub: onFloats((a, b) => a - b),
  mul: onFloats((a, b) => a * b),
  div: onFloats((a, b) => a / b),
  min: onFloats(Math.min),
  max: onFloats(Math.max),
  sqrt: onFloats(Math.sqrt),
  ceil: onFloats(Math.ceil),
  floor: onFloats(Math.floor),
  trunc: onFloats(Math.trunc),
  nearest: onFloats(roundToEven),
  eq: onFloats((a, b) => a === b),
  ne: onFloats((a, b) => a !== b),
  lt: onFloats((a, b) => a < b),
  le: onFloats((a, b) => a <= b),
  gt: onFloats((a, b) => a > b),
  ge: onFloats((a, b) => a >= b),
};

/** Undefined for a verb whose operands and result differ in shape. */
export function operationOf({ isFloat }: Shape, verb: string): Operation | undefined {
  return (isFloat ? FLOAT_OPERATIONS : INTEGER_OPERATIONS)[verb];
}

function integerToFloat(to: Width, value: bigint): bigint | undefined {
  if (to.bits === 64 || (value < 2n ** 53n && value > -(2n ** 53n))) return floatBits(to, Number(value));
  // Folding the bits that a double would lose into one sticky bit leaves f32 to do the only rounding.
  return floatBits(to, Number(value & 0xfffn ? (value & ~0xfffn) | 0x800n : value));
}

function floatToInteger(to: Width, value: number, isSigned: boolean, saturates: boolean): bigint | undefined {
  const [least, most] = isSigned ? [-to.sign, to.sign - 1n] : [0n, to.mask];
  const whole = Math.trunc(value);
  if (whole >= least && whole <= most) return BigInt(whole);
  if (!saturates) return undefined;
  return Number.isNaN(value) ? 0n : value < 0 ? least : most;
}

/** For an op that makes an integer of a float, or a float of either. */
export function convert(
  { stem, isSigned = false, modifiers }: Op,
  to: Shape,
  from: Shape,
  value: bigint,
): bigint | undefined {
  if (stem === 'reinterpret') return value;
  if (!from.isFloat) return integerToFloat(to, isSigned ? signed(from, value) : value);
  const float = floatFrom(from, value);
  return to.isFloat ? floatBits(to, float) : floatToInteger(to, float, isSigned, modifiers.includes('sat'));
}
