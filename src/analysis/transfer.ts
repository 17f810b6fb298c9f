/** Facts about a result from facts about the operands. They work at any width, so a small one can check them all. */
import { OPS } from '../wasm/ops.js';
import { both, exactly, type Fact, factFrom, isExact, isUnknown, max, min, unknown } from './fact.js';
import { bitLength, lowMask, SHAPES, trailingZeros, type Width } from './shapes.js';

type Range = readonly [low: bigint, high: bigint];

function product(aLow: bigint, aHigh: bigint, bLow: bigint, bHigh: bigint): Range {
  const corners = [aLow * bLow, aLow * bHigh, aHigh * bLow, aHigh * bHigh];
  return [corners.reduce(min), corners.reduce(max)];
}

/** The least and greatest count of a shift, which is taken modulo the width. */
function counts({ width, umin, umax, zeros, ones }: Fact): Range {
  const last = BigInt(width.bits - 1);
  return umax <= last ? [umin, umax] : [ones & last, ~zeros & last];
}

/** The range of `add`, `sub`, `mul` or `shl` if nothing wrapped. */
function unwrappedRange(verb: string, a: Fact, b: Fact, isSigned: boolean): Range {
  const aLow = isSigned ? a.smin : a.umin;
  const aHigh = isSigned ? a.smax : a.umax;
  const bLow = isSigned ? b.smin : b.umin;
  const bHigh = isSigned ? b.smax : b.umax;
  if (verb === 'add') return [aLow + bLow, aHigh + bHigh];
  if (verb === 'sub') return [aLow - bHigh, aHigh - bLow];
  if (verb === 'mul') return product(aLow, aHigh, bLow, bHigh);
  const [least, most] = counts(b);
  return product(aLow, aHigh, 1n << least, 1n << most);
}

export function cannotWrap(verb: string, a: Fact, b: Fact, isSigned: boolean): boolean {
  const [low, high] = unwrappedRange(verb, a, b, isSigned);
  const { sign, mask } = a.width;
  return isSigned ? low >= -sign && high < sign : low >= 0n && high <= mask;
}

/** A range survives wrapping if both of its ends wrap alike. */
function wrapping(width: Width, [uLow, uHigh]: Range, [sLow, sHigh]: Range, zeros: bigint, ones: bigint): Fact {
  const all = unknown(width);
  const umin = uLow & width.mask;
  const umax = umin + uHigh - uLow;
  const smin = BigInt.asIntN(width.bits, sLow);
  const smax = smin + sHigh - sLow;
  return factFrom(width, {
    zeros,
    ones,
    umin: umax <= all.umax ? umin : all.umin,
    umax: min(umax, all.umax),
    smin: smax <= all.smax ? smin : all.smin,
    smax: min(smax, all.smax),
  });
}

function arithmetic(verb: string, a: Fact, b: Fact, zeros: bigint, ones: bigint): Fact {
  if (isUnknown(a)) return factFrom(a.width, { zeros, ones });
  return wrapping(a.width, unwrappedRange(verb, a, b, false), unwrappedRange(verb, a, b, true), zeros, ones);
}

/** A bit of a sum is known where both operands' bits are, and the least and greatest sums carry alike into it. */
function sum(verb: 'add' | 'sub', a: Fact, b: Fact): Fact {
  if (isUnknown(a) || isUnknown(b)) return unknown(a.width);
  const bZeros = verb === 'add' ? b.zeros : b.ones;
  const bOnes = verb === 'add' ? b.ones : b.zeros;
  const carry = verb === 'add' ? 0n : 1n;
  const least = a.ones + bOnes + carry;
  const greatest = ~a.zeros + ~bZeros + carry;
  const known = (a.zeros | a.ones) & (bZeros | bOnes) & ~(least ^ greatest);
  return arithmetic(verb, a, b, known & ~least, known & least);
}

const lowZeros = ({ zeros, width }: Fact): number => trailingZeros(zeros ^ width.mask, width);

/** Bitwise ops keep as many sign bits as both operands have. */
function bitwise(a: Fact, b: Fact, zeros: bigint, ones: bigint, umin: bigint, umax: bigint): Fact {
  if (isUnknown(a) || isUnknown(b)) return factFrom(a.width, { zeros, ones, umin, umax });
  const smax = lowMask(bitLength(max(max(a.smax, ~a.smin), max(b.smax, ~b.smin))));
  return factFrom(a.width, { zeros, ones, umin, umax, smin: ~smax, smax });
}

function shiftLeft(a: Fact, b: Fact): Fact {
  const { mask } = a.width;
  const [least, most] = counts(b);
  if (least !== most) return arithmetic('shl', a, b, lowMask(lowZeros(a) + Number(least)) & mask, 0n);
  return arithmetic('shl', a, b, ~(~a.zeros << least) & mask, (a.ones << least) & mask);
}

function shiftRight(a: Fact, b: Fact, isSigned: boolean): Fact {
  const { width } = a;
  const [least, most] = counts(b);
  const shifted = (bits: bigint): bigint =>
    least === most ? ((isSigned ? BigInt.asIntN(width.bits, bits) : bits) >> least) & width.mask : 0n;
  const [zeros, ones] = [shifted(a.zeros), shifted(a.ones)];
  if (!isSigned) return factFrom(width, { zeros, ones, umin: a.umin >> most, umax: a.umax >> least });
  const smin = min(a.smin >> least, a.smin >> most);
  return factFrom(width, { zeros, ones, smin, smax: max(a.smax >> least, a.smax >> most) });
}

function signedRemainder(a: Fact, b: Fact): Fact {
  const limit = max(b.smax, -b.smin) - 1n;
  return factFrom(a.width, { smin: max(min(a.smin, 0n), -limit), smax: min(max(a.smax, 0n), limit) });
}

const bitCount = ({ width, umin }: Fact): Fact => factFrom(width, { umax: BigInt(width.bits - Number(umin > 0n)) });

/** By verb, for ops whose operands and result have one width. A trapping op has its fact only if it returns. */
export const TRANSFERS: Readonly<Record<string, (a: Fact, b: Fact) => Fact>> = {
  add: (a, b) => sum('add', a, b),
  sub: (a, b) => sum('sub', a, b),
  mul: (a, b) => arithmetic('mul', a, b, lowMask(lowZeros(a) + lowZeros(b)) & a.width.mask, a.ones & b.ones & 1n),
  and: (a, b) => bitwise(a, b, a.zeros | b.zeros, a.ones & b.ones, 0n, min(a.umax, b.umax)),
  or: (a, b) => bitwise(a, b, a.zeros & b.zeros, a.ones | b.ones, max(a.umin, b.umin), a.width.mask),
  xor: (a, b) =>
    bitwise(a, b, (a.zeros & b.zeros) | (a.ones & b.ones), (a.zeros & b.ones) | (a.ones & b.zeros), 0n, a.width.mask),
  shl: shiftLeft,
  shr_u: (a, b) => shiftRight(a, b, false),
  shr_s: (a, b) => shiftRight(a, b, true),
  div_u: (a, b) => factFrom(a.width, { umin: a.umin / max(b.umax, 1n), umax: a.umax / max(b.umin, 1n) }),
  rem_u: (a, b) => factFrom(a.width, { umax: min(a.umax, b.umax - 1n) }),
  div_s: (a, b) =>
    factFrom(a.width, b.smin > 0n ? { smin: min(a.smin / b.smin, 0n), smax: max(a.smax / b.smin, 0n) } : {}),
  rem_s: signedRemainder,
  clz: ({ width, umin, umax }) =>
    factFrom(width, { umin: BigInt(width.bits - bitLength(umax)), umax: BigInt(width.bits - bitLength(umin)) }),
  ctz: bitCount,
  popcnt: ({ width, umax }) => factFrom(width, { umax: BigInt(bitLength(umax)) }),
};

export function truncate(a: Fact, to: Width): Fact {
  if (isUnknown(a)) return unknown(to);
  return wrapping(to, [a.umin, a.umax], [a.smin, a.smax], a.zeros & to.mask, a.ones & to.mask);
}

export function extend({ zeros, ones, umin, umax, smin, smax }: Fact, to: Width, isSigned: boolean): Fact {
  return factFrom(to, isSigned ? { zeros, ones, smin, smax } : { zeros, ones, umin, umax });
}

/** For each comparison, which of less (1), equal (2) and greater (4) make it true. */
const ORDERS: Readonly<Record<string, number>> = { lt: 1, eq: 2, le: 3, gt: 4, ne: 5, ge: 6 };

export interface Relation {
  readonly orders: number;
  /** Undefined for `eq` and `ne`. */
  readonly isSigned: boolean | undefined;
}

export const RELATIONS: Readonly<Record<string, Relation>> = Object.fromEntries(
  OPS.filter(({ shape, stem }) => shape === SHAPES.i32 && stem in ORDERS).map(({ verb, stem, isSigned }) => [
    verb,
    { orders: ORDERS[stem], isSigned },
  ]),
);

function outcome(possible: number, { orders }: Relation): boolean | undefined {
  return (possible & orders) === 0 ? false : (possible & ~orders) === 0 ? true : undefined;
}

/** The answer of a comparison, if the facts decide it. */
export function compare(relation: Relation, a: Fact, b: Fact): boolean | undefined {
  const less = relation.isSigned ? a.smin < b.smax : a.umin < b.umax;
  const greater = relation.isSigned ? a.smax > b.smin : a.umax > b.umin;
  const overlap = a.umin <= b.umax && b.umin <= a.umax && a.smin <= b.smax && b.smin <= a.smax;
  const equal = overlap && (a.zeros & b.ones) === 0n && (a.ones & b.zeros) === 0n;
  return outcome((less ? 1 : 0) | (equal ? 2 : 0) | (greater ? 4 : 0), relation);
}

/** The answer of `asked`, if it follows from `known` holding of the same operands. */
export function follows(known: Relation, asked: Relation): boolean | undefined {
  const alike = known.isSigned === undefined || asked.isSigned === undefined || known.isSigned === asked.isSigned;
  return alike ? outcome(known.orders, asked) : undefined;
}

/** What is known of `a` once it stands in `relation` to `b`. */
export function assuming({ orders, isSigned }: Relation, a: Fact, b: Fact): Fact {
  if (orders === ORDERS.eq) return both(a, b);
  const { width, zeros, ones } = a;
  let { umin, umax, smin, smax } = a;
  const step = orders & ORDERS.eq ? 0n : 1n;
  if (orders === ORDERS.ne) {
    if (!isExact(b)) return a;
    if (umin === b.umin) umin++;
    if (umax === b.umin) umax--;
    if (smin === b.smin) smin++;
    if (smax === b.smin) smax--;
  } else if (orders & ORDERS.lt) {
    if (isSigned) smax = min(smax, b.smax - step);
    else umax = min(umax, b.umax - step);
  } else if (isSigned) smin = max(smin, b.smin + step);
  else umin = max(umin, b.umin + step);
  return factFrom(width, { zeros, ones, umin, umax, smin, smax });
}

/** The fact of a comparison's result. */
export function truthFact(width: Width, answer: boolean | undefined): Fact {
  if (answer !== undefined) return exactly(width, answer ? 1n : 0n);
  return { width, zeros: width.mask - 1n, ones: 0n, umin: 0n, umax: 1n, smin: 0n, smax: 1n };
}
