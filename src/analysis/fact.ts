/** What is known of one integer: bits, and a range read each way. The signed range also gives its sign bits. */
import { bitLength, lowMask, type Width } from './shapes.js';

export interface Fact {
  readonly width: Width;
  readonly zeros: bigint;
  readonly ones: bigint;
  readonly umin: bigint;
  readonly umax: bigint;
  readonly smin: bigint;
  readonly smax: bigint;
}

export const min = (a: bigint, b: bigint): bigint => (a < b ? a : b);
export const max = (a: bigint, b: bigint): bigint => (a > b ? a : b);

const unknownByWidth: Fact[] = [];

/** There is one such object for each width, so it can be told by `===`. */
export function unknown(width: Width): Fact {
  const { bits, mask, sign } = width;
  unknownByWidth[bits] ??= { width, zeros: 0n, ones: 0n, umin: 0n, umax: mask, smin: -sign, smax: sign - 1n };
  return unknownByWidth[bits];
}

export function isUnknown(fact: Fact): boolean {
  return fact === unknownByWidth[fact.width.bits];
}

export function exactly(width: Width, value: bigint): Fact {
  const signed = value < width.sign ? value : value - width.mask - 1n;
  return { width, zeros: width.mask ^ value, ones: value, umin: value, umax: value, smin: signed, smax: signed };
}

export function isExact(fact: Fact): boolean {
  return fact.umin === fact.umax;
}

/** A fact from what is given, with each part tightened by the others. A contradiction gives `unknown`. */
export function factFrom(width: Width, given: Partial<Fact>): Fact {
  const { mask, sign } = width;
  const all = unknown(width);
  const modulus = mask + 1n;
  let { zeros = 0n, ones = 0n, umin = 0n, umax = mask, smin = all.smin, smax = all.smax } = given;
  umin = max(umin, ones);
  umax = min(umax, mask ^ zeros);
  if (smin >= 0n || umax < smin + modulus) {
    umin = smin = max(umin, smin);
    umax = smax = min(umax, smax);
  } else if (smax < 0n || umin > smax) {
    umin = max(umin, smin + modulus);
    umax = min(umax, smax + modulus);
    smin = umin - modulus;
    smax = umax - modulus;
  }
  if (umin > umax || smin > smax) return all;
  if (umin >= sign || umax < sign) {
    const shared = mask ^ lowMask(bitLength(umin ^ umax));
    ones |= umin & shared;
    zeros |= shared & ~umin;
  } else if (umin === 0n && umax === mask && smin === all.smin && smax === all.smax) return all;
  return (zeros & ones) === 0n ? { width, zeros, ones, umin, umax, smin, smax } : all;
}

/** What holds of a value that has one fact or the other. */
export function either(a: Fact, b: Fact): Fact {
  if (a === b || isUnknown(a)) return a;
  if (isUnknown(b)) return b;
  return factFrom(a.width, {
    zeros: a.zeros & b.zeros,
    ones: a.ones & b.ones,
    umin: min(a.umin, b.umin),
    umax: max(a.umax, b.umax),
    smin: min(a.smin, b.smin),
    smax: max(a.smax, b.smax),
  });
}

/** What holds of a value that has both facts. */
export function both(a: Fact, b: Fact): Fact {
  if (isUnknown(a)) return b;
  if (isUnknown(b)) return a;
  return factFrom(a.width, {
    zeros: a.zeros | b.zeros,
    ones: a.ones | b.ones,
    umin: max(a.umin, b.umin),
    umax: min(a.umax, b.umax),
    smin: max(a.smin, b.smin),
    smax: min(a.smax, b.smax),
  });
}

export function implies(narrow: Fact, wide: Fact): boolean {
  return (
    (wide.zeros & ~narrow.zeros) === 0n &&
    (wide.ones & ~narrow.ones) === 0n &&
    wide.umin <= narrow.umin &&
    wide.umax >= narrow.umax &&
    wide.smin <= narrow.smin &&
    wide.smax >= narrow.smax
  );
}

/** Keeps only the bits and the sign on which two turns of a loop agree, so that guesses settle. */
export function widen(a: Fact, b: Fact): Fact {
  const { width, zeros, ones, umax } = either(a, b);
  const growing = umax > a.umax ? lowMask(bitLength(umax)) : width.mask;
  return factFrom(width, { zeros: zeros & growing, ones });
}
