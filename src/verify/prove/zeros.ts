/** The bits of an integer term that are zero on every path. */
import { I32 } from '../../wasm/types.js';
import { loadWidth, opOf } from '../terms/algebra.js';
import { K, type Term } from '../terms/term.js';

const MAX_DEPTH = 200;

const ones = (count: number): bigint => (1n << BigInt(count)) - 1n;
const lengthOf = (bits: bigint): number => (bits === 0n ? 0 : bits.toString(2).length);
const trailingZeros = (bits: bigint): number => (bits === 0n ? 64 : lengthOf(bits & -bits) - 1);

/** A mask of the bits that may be set. */
export function possibleBits(term: Term, depth = 0): bigint {
  if (depth > MAX_DEPTH) return ones(term.width);
  term.possible ??= BigInt.asUintN(term.width, transfer(term, (operand) => possibleBits(operand as Term, depth + 1)));
  return term.possible;
}

function transfer(term: Term, of: (operand: Term | undefined) => bigint): bigint {
  const { kind, a, b, c, arms, width } = term;
  const between = (low: number, high: number): bigint => ones(Math.min(high, 64)) & ~ones(Math.min(low, 64));
  if (term.isBoolean) return 1n;
  if (arms) return arms.reduce((all, arm) => all | of(arm), 0n);
  switch (kind) {
    case K.constant:
      return term.value;
    case K.and:
      return of(a) & of(b);
    case K.or:
    case K.xor:
      return of(a) | of(b);
    case K.select:
      return of(b) | of(c);
    case K.wrap:
    case K.widen:
      return of(a);
    case K.add:
      return (of(a) & of(b)) === 0n ? of(a) | of(b) : between(trailingZeros(of(a) | of(b)), lengthOf(of(a) + of(b)));
    case K.sub:
      return between(trailingZeros(of(a) | of(b)), width);
    case K.mul:
      return between(trailingZeros(of(a)) + trailingZeros(of(b)), lengthOf(of(a) * of(b)));
    case K.shl:
      return b?.isConstant ? of(a) << b.value : between(trailingZeros(of(a)), lengthOf(of(a)) + Number(of(b)));
    case K.shr_s:
    case K.shr_u:
      if (kind === K.shr_s && lengthOf(of(a)) === width) return -1n;
      return b?.isConstant ? of(a) >> b.value : ones(lengthOf(of(a)));
    case K.signExtend:
      return (of(a) >> BigInt(term.number - 1)) & 1n ? of(a) | ~ones(term.number) : of(a) & ones(term.number);
    case K.load:
      return term.type === I32 ? ones(8 * loadWidth(term)) : -1n;
    case K.opaque:
      return ofOpaque(term, of);
    default:
      return -1n;
  }
}

function ofOpaque(term: Term, of: (operand: Term | undefined) => bigint): bigint {
  const { a, b } = term;
  const { name } = opOf(term);
  if (/\.(clz|ctz|popcnt)$/.test(name)) return BigInt(2 * term.width - 1);
  if (name.endsWith('div_u')) return ones(lengthOf(b?.isConstant && of(b) > 0n ? of(a) / of(b) : of(a)));
  if (name.endsWith('rem_u')) return ones(lengthOf(of(a))) & ones(lengthOf(b?.isConstant ? of(b) - 1n : of(b)));
  if (name.endsWith('_true')) return 1n;
  const [, laneBits, lanes, verb] = /^i(\d+)x(\d+)\.(.*)/.exec(name) ?? [];
  return verb === 'bitmask' ? ones(Number(lanes)) : verb === 'extract_lane_u' ? ones(Number(laneBits)) : -1n;
}
