/** What integer ops mean, at any width. */
import { ite, join, number, resize, slice } from './script.js';

type Meaning = (bits: number, a: string, b: string) => string;

const direct =
  (name: string): Meaning =>
  (_, a, b) =>
    `(${name} ${a} ${b})`;

const shiftCount = (bits: number, count: string): string =>
  resize(slice(count, 0, Math.log2(bits)), Math.log2(bits), bits);

const shift =
  (name: string): Meaning =>
  (bits, a, b) =>
    `(${name} ${a} ${shiftCount(bits, b)})`;

function rotate(forward: string, backward: string): Meaning {
  return (bits, a, b) => `(bvor ${shift(forward)(bits, a, b)} ${shift(backward)(bits, a, `(bvneg ${b})`)})`;
}

function countZeros(bits: number, a: string, bitAt: (count: number) => number): string {
  let result = number(bits, bits);
  for (let count = bits - 1; count >= 0; count--) {
    result = ite(`(= ${slice(a, bitAt(count), 1)} #b1)`, number(count, bits), result);
  }
  return result;
}

/** Adds the halves' counts, each in the fewest bits that hold it. */
function countOnes(a: string, from: number, bits: number): string {
  if (bits === 1) return slice(a, from, 1);
  const halves = [from, from + bits / 2].map((start) => join([countOnes(a, start, bits / 2), '#b0']));
  return `(bvadd ${halves.join(' ')})`;
}

const signExtension =
  (from: number): Meaning =>
  (bits, a) =>
    resize(slice(a, 0, from), from, bits, true);

const extreme =
  (order: string): Meaning =>
  (_, a, b) =>
    ite(`(${order} ${a} ${b})`, a, b);

export const INTEGER_OPS: Record<string, Meaning> = {
  add: direct('bvadd'),
  sub: direct('bvsub'),
  mul: direct('bvmul'),
  div_u: direct('bvudiv'),
  div_s: direct('bvsdiv'),
  rem_u: direct('bvurem'),
  rem_s: direct('bvsrem'),
  and: direct('bvand'),
  or: direct('bvor'),
  xor: direct('bvxor'),
  shl: shift('bvshl'),
  shr_u: shift('bvlshr'),
  shr_s: shift('bvashr'),
  rotl: rotate('bvshl', 'bvlshr'),
  rotr: rotate('bvlshr', 'bvshl'),
  not: (_, a) => `(bvnot ${a})`,
  andnot: (_, a, b) => `(bvand ${a} (bvnot ${b}))`,
  neg: (_, a) => `(bvneg ${a})`,
  min_s: extreme('bvslt'),
  min_u: extreme('bvult'),
  max_s: extreme('bvsgt'),
  max_u: extreme('bvugt'),
  add_sat_u: (bits, a, b) => ite(`(bvult (bvadd ${a} ${b}) ${a})`, number(-1, bits), `(bvadd ${a} ${b})`),
  sub_sat_u: (bits, a, b) => ite(`(bvugt ${a} ${b})`, `(bvsub ${a} ${b})`, number(0, bits)),
  clz: (bits, a) => countZeros(bits, a, (count) => bits - 1 - count),
  ctz: (bits, a) => countZeros(bits, a, (count) => count),
  popcnt: (bits, a) => resize(countOnes(a, 0, bits), Math.log2(bits) + 1, bits),
  extend8_s: signExtension(8),
  extend16_s: signExtension(16),
  extend32_s: signExtension(32),
  wrap_i64: (_, a) => slice(a, 0, 32),
  extend_i32_u: (_, a) => resize(a, 32, 64),
  extend_i32_s: (_, a) => resize(a, 32, 64, true),
};

export const INTEGER_TESTS: Record<string, Meaning> = {
  eqz: (bits, a) => `(= ${a} ${number(0, bits)})`,
  eq: direct('='),
  ne: direct('distinct'),
  ...Object.fromEntries(
    ['lt', 'le', 'gt', 'ge'].flatMap((order) => ['s', 'u'].map((s) => [`${order}_${s}`, direct(`bv${s}${order}`)])),
  ),
};

export function integerTrap(verb: string, bits: number, a: string, b: string): string | undefined {
  if (!/^(div|rem)_/.test(verb)) return undefined;
  const overflows = `(and (= ${a} ${number(1n << BigInt(bits - 1), bits)}) (= ${b} ${number(-1, bits)}))`;
  return `(or (= ${b} ${number(0, bits)}) ${verb === 'div_s' ? overflows : 'false'})`;
}

/** That an add, sub, mul or shl gives the result that it would give with no limit on width. */
export function fits(verb: string, bits: number, a: string, b: string, isSigned: boolean): string {
  const result = INTEGER_OPS[verb](bits, a, b);
  if (verb === 'shl') return `(= ${INTEGER_OPS[isSigned ? 'shr_s' : 'shr_u'](bits, result, b)} ${a})`;
  const wide = verb === 'mul' ? 2 * bits : bits + 1;
  const [wideA, wideB, wideResult] = [a, b, result].map((term) => resize(term, bits, wide, isSigned));
  return `(= ${INTEGER_OPS[verb](wide, wideA, wideB)} ${wideResult})`;
}
