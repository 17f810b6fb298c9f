/** What is known of an integer: some of its bits, and bounds on it as an unsigned and as a signed number. */
import { I32 } from '../../wasm/types.js';
import { loadWidth, opOf } from '../terms/algebra.js';
import { K, type Range, type Term } from '../terms/term.js';

const greater = (a: bigint, b: bigint): bigint => (a > b ? a : b);
const lesser = (a: bigint, b: bigint): bigint => (a < b ? a : b);
const lengthOf = (bits: bigint): bigint => (bits <= 0n ? 0n : BigInt(bits.toString(2).length));
const upTo = (length: bigint): bigint => (1n << length) - 1n;
/** The bits from the lowest one that may be set on. */
const fromLowest = ({ possible }: Range): bigint => -(possible & -possible);

function whole(width: bigint): Range {
  const half = 1n << (width - 1n);
  return { ones: 0n, possible: 2n * half - 1n, min: 0n, max: 2n * half - 1n, least: -half, most: half - 1n };
}
const [ANY_32, ANY_64] = [whole(32n), whole(64n)];
export const anyOf = ({ type }: Term): Range => (type === I32 ? ANY_32 : ANY_64);

/** `range` with more known, after each part has been told what the others show. */
export function narrowed(all: Range, range: Range, more: Partial<Range>): Range {
  const size = all.max + 1n;
  let ones = (range.ones | (more.ones ?? 0n)) & all.max;
  let possible = range.possible & (more.possible ?? -1n);
  let [least, most] = [greater(range.least, more.least ?? all.least), lesser(range.most, more.most ?? all.most)];
  let [min, max] = [
    greater(greater(range.min, more.min ?? 0n), ones),
    lesser(lesser(range.max, more.max ?? size), possible),
  ];
  if (least >= 0n || max < least + size) [min, max] = [greater(min, least), lesser(max, most)];
  else if (most < 0n || min > most) [min, max] = [greater(min, least + size), lesser(max, most + size)];
  if (max <= all.most) [least, most] = [greater(least, min), lesser(most, max)];
  else if (min > all.most) [least, most] = [greater(least, min - size), lesser(most, max - size)];
  if (min <= max) {
    const free = upTo(lengthOf(min ^ max));
    [ones, possible] = [ones | (min & ~free), possible & (min | free)];
  }
  return { ones, possible, min, max, least, most };
}

export function union(a: Range, b: Range): Range {
  const [min, max, least, most] = [
    lesser(a.min, b.min),
    greater(a.max, b.max),
    lesser(a.least, b.least),
    greater(a.most, b.most),
  ];
  return { ones: a.ones & b.ones, possible: a.possible | b.possible, min, max, least, most };
}

export function isWithin(a: Range, b: Range): boolean {
  const hasBits = (b.ones & ~a.ones) === 0n && (a.possible & ~b.possible) === 0n;
  return hasBits && a.min >= b.min && a.max <= b.max && a.least >= b.least && a.most <= b.most;
}

/** The bounds of a result that lies from `low` to `high` before it wraps. */
export function wrapped(all: Range, low: bigint, high: bigint): Partial<Range> {
  const width = all === ANY_32 ? 32 : 64;
  const [min, least] = [BigInt.asUintN(width, low), BigInt.asIntN(width, low)];
  const [max, most] = [min + high - low, least + high - low];
  return { ...(max <= all.max && { min, max }), ...(most <= all.most && { least, most }) };
}

/** The bits of a sum are known where those of both operands and the carry are. */
function bitsOfSum(a: Range, ones: bigint, possible: bigint, carry: bigint): Partial<Range> {
  const [lowest, highest] = [a.ones + ones + carry, a.possible + possible + carry];
  const open = (a.ones ^ a.possible) | (ones ^ possible) | (lowest ^ a.ones ^ ones ^ highest ^ a.possible ^ possible);
  return { ones: lowest & ~open, possible: lowest | open };
}

function product(all: Range, a: Range, b: Range): Partial<Range>[] {
  const corners = [a.least * b.least, a.least * b.most, a.most * b.least, a.most * b.most];
  const possible = -(fromLowest(a) * fromLowest(b));
  return [
    { possible },
    wrapped(all, a.min * b.min, a.max * b.max),
    wrapped(all, corners.reduce(lesser), corners.reduce(greater)),
  ];
}

/** 1, 0, or undefined if the ranges do not tell. */
function compare(kind: number, a: Range, b: Range): bigint | undefined {
  if (kind === K.lt_u) return a.max < b.min ? 1n : a.min >= b.max ? 0n : undefined;
  if (kind === K.lt_s) return a.most < b.least ? 1n : a.least >= b.most ? 0n : undefined;
  const isApart = a.max < b.min || b.max < a.min || a.most < b.least || b.most < a.least;
  if (isApart || (a.ones & ~b.possible) !== 0n || (b.ones & ~a.possible) !== 0n) return 0n;
  return a.min === a.max && b.min === b.max ? 1n : undefined;
}

function ofOpaque(term: Term, of: (operand: Term | undefined) => Range): Partial<Range> {
  const { verb, stem, shape, divides, isSigned } = opOf(term);
  if (!shape || shape.isFloat) return {};
  if (verb === 'all_true' || verb === 'any_true') return { max: 1n };
  if (verb === 'bitmask' || verb === 'extract_lane_u')
    return { max: upTo(BigInt(verb === 'bitmask' ? shape.lanes : shape.bits)) };
  if (stem === 'clz' || stem === 'ctz' || stem === 'popcnt') {
    const [a, width] = [of(term.a), BigInt(term.width)];
    if (verb === 'clz') return { min: width - lengthOf(a.max), max: width - lengthOf(a.min) };
    return { max: a.min > 0n || verb === 'popcnt' ? lengthOf(a.max) - BigInt(verb === 'ctz') : width };
  }
  if (!divides) return {};
  const [a, b] = [of(term.a), of(term.b)];
  if (b.min === 0n) return isSigned ? {} : { max: a.max };
  if (verb === 'div_u') return { min: a.min / greater(b.max, 1n), max: a.max / b.min };
  if (verb === 'rem_u') return { max: lesser(a.max, greater(b.max - 1n, 0n)) };
  const reach = greater(greater(b.most, -b.least) - 1n, 0n);
  if (verb === 'rem_s')
    return { least: greater(lesser(a.least, 0n), -reach), most: lesser(greater(a.most, 0n), reach) };
  return b.least > 0n && b.most > 0n
    ? { least: lesser(a.least / b.least, a.least / b.most), most: greater(a.most / b.least, a.most / b.most) }
    : {};
}

function ofShift(term: Term, all: Range, a: Range, count: Range): Partial<Range>[] {
  const last = BigInt(term.width - 1);
  // On a path that cannot be taken, a range is empty and its upper bound may be below zero.
  const [low, high] = [lesser(count.min, last), lesser(greater(count.max, 0n), last)];
  const signed = (bits: bigint): bigint => BigInt.asIntN(term.width, bits);
  if (term.kind === K.shl) {
    const bits =
      low === high ? { ones: a.ones << low, possible: a.possible << low } : { possible: fromLowest(a) << low };
    return [bits, ...product(all, a, narrowed(all, all, { min: 1n << low, max: 1n << high }))];
  }
  if (term.kind === K.shr_u)
    return [
      { min: a.min >> high, max: a.max >> low },
      low === high ? { ones: a.ones >> low, possible: a.possible >> low } : {},
    ];
  if (term.kind === K.rotl) return [];
  const bounds = { least: lesser(a.least >> low, a.least >> high), most: greater(a.most >> low, a.most >> high) };
  return [bounds, low === high ? { ones: signed(a.ones) >> low, possible: signed(a.possible) >> low } : {}];
}

function parts(term: Term, all: Range, of: (operand: Term | undefined) => Range): Partial<Range>[] {
  const { kind } = term;
  if (kind === K.constant) return [wrapped(all, term.value, term.value)];
  if (kind === K.load) return [{ max: upTo(BigInt(8 * loadWidth(term))) }];
  if (kind === K.opaque) return [ofOpaque(term, of)];
  if (kind > K.not || (kind === K.eq && term.a?.isInteger === false)) return [{ max: 1n }];
  if (kind < K.add || (kind > K.signExtend && kind < K.eq)) return [];
  const a = of(term.a);
  if (kind === K.not) return [{ min: 1n - lesser(a.max, 1n), max: 1n - lesser(a.min, 1n) }];
  if (kind === K.widen) return [{ ones: a.ones, possible: a.possible, min: a.min, max: a.max }];
  if (kind === K.wrap)
    return [{ ones: a.ones, possible: a.possible }, wrapped(all, a.min, a.max), wrapped(all, a.least, a.most)];
  if (kind === K.signExtend) {
    const half = 1n << BigInt(term.number - 1);
    const bits = {
      ones: BigInt.asIntN(term.number, a.ones),
      possible: BigInt.asIntN(term.number, a.possible),
      least: -half,
      most: half - 1n,
    };
    const inner = term.a?.kind === K.widen && term.number === 32 ? of(term.a.a) : a;
    return [bits, inner.least >= -half && inner.most < half ? { least: inner.least, most: inner.most } : {}];
  }
  if (kind === K.select) return [a.min > 0n ? of(term.b) : a.max === 0n ? of(term.c) : union(of(term.b), of(term.c))];
  const b = of(term.b);
  switch (kind) {
    case K.add:
      return [
        bitsOfSum(a, b.ones, b.possible, 0n),
        wrapped(all, a.min + b.min, a.max + b.max),
        wrapped(all, a.least + b.least, a.most + b.most),
      ];
    case K.sub: {
      const bits = bitsOfSum(a, all.max & ~b.possible, all.max & ~b.ones, 1n);
      return [bits, wrapped(all, a.min - b.max, a.max - b.min), wrapped(all, a.least - b.most, a.most - b.least)];
    }
    case K.mul:
      return product(all, a, b);
    case K.and:
      return [{ ones: a.ones & b.ones, possible: a.possible & b.possible, max: lesser(a.max, b.max) }];
    case K.or:
      return [{ ones: a.ones | b.ones, possible: a.possible | b.possible, min: greater(a.min, b.min) }];
    case K.xor:
      return [
        {
          ones: (a.ones & ~b.possible) | (b.ones & ~a.possible),
          possible: (a.possible | b.possible) & ~(a.ones & b.ones),
        },
      ];
  }
  if (kind < K.eq) return ofShift(term, all, a, b);
  const answer = compare(kind, a, b);
  return [{ min: answer ?? 0n, max: answer ?? 1n }];
}

/** The range of an integer term, from those of its operands. */
export function transfer(term: Term, of: (operand: Term | undefined) => Range): Range {
  const all = anyOf(term);
  return parts(term, all, of).reduce((range: Range, part) => narrowed(all, range, part), all);
}
