/**
 * What float ops mean, on bits. Z3's own floats have a single NaN, and would prove that `x * 1` is `x`.
 * Wasm lets an engine choose the sign of a NaN that arithmetic makes, and its payload too if an operand had one.
 * `loose` marks the bits that are the engine's choice.
 */
import { any, bitVector, ite, join, not, number, type Script, slice } from './script.js';

export interface Bits {
  bits: string;
  loose?: string;
}

const ROUNDINGS: Record<string, string> = { ceil: 'RTP', floor: 'RTN', trunc: 'RTZ', nearest: 'RNE' };
const TESTS: Record<string, string> = { eq: 'fp.eq', lt: 'fp.lt', le: 'fp.leq', gt: 'fp.gt', ge: 'fp.geq' };

/** The ops of one float width. */
export class Floats {
  readonly format: string;
  private readonly fraction: number;
  private readonly canonicalNan: string;

  constructor(
    private readonly script: Script,
    readonly width: number,
  ) {
    this.fraction = width === 32 ? 23 : 52;
    this.format = `${width - 1 - this.fraction} ${this.fraction + 1}`;
    this.canonicalNan = number(-1n << BigInt(this.fraction - 1), width - 1);
  }

  float = ({ bits }: Bits): string => `((_ to_fp ${this.format}) ${bits})`;
  isNan = (a: Bits): string => `(bvugt ${this.magnitude(a)} ${number(-1n << BigInt(this.fraction), this.width - 1)})`;
  isQuiet = (a: Bits): string => `(or ${not(this.isNan(a))} (= ${slice(a.bits, this.fraction - 1, 1)} #b1))`;
  hasPayload = (a: Bits): string =>
    `(and ${this.isNan(a)} (or (distinct ${this.magnitude(a)} ${this.canonicalNan}) (= ${slice(this.loose(a), 0, 1)} #b1)))`;

  test(verb: string, a: Bits, b: Bits): string | undefined {
    if (verb === 'ne') return not(this.test('eq', a, b) as string);
    return TESTS[verb] && `(${TESTS[verb]} ${this.float(a)} ${this.float(b)})`;
  }

  /** The bits of a Z3 float that arithmetic has made. `sign` overrides the sign. */
  result(float: string, payloads: readonly string[], sign?: string): Bits {
    const { script, width } = this;
    const named = script.define(`(_ FloatingPoint ${this.format})`, float);
    const isNan = `(fp.isNaN ${named})`;
    const plain = { bits: `(fp.to_ieee_bv ${named})` };
    const magnitude = ite(isNan, this.canonicalNan, this.magnitude(plain));
    const signBit = 1n << BigInt(width - 1);
    const free = ite(
      any(payloads),
      number(signBit + (1n << BigInt(this.fraction - 1)) - 1n, width),
      number(signBit, width),
    );
    return {
      bits: script.define(bitVector(width), join([magnitude, sign ?? ite(isNan, '#b0', this.sign(plain))])),
      loose: script.define(bitVector(width), ite(isNan, free, number(0, width))),
    };
  }

  /** Promotes or demotes. */
  cast(from: Floats, a: Bits): Bits {
    const size = `((_ to_fp ${this.format}) RNE ${from.float(from.withSign(a, '#b0'))})`;
    return this.result(size, [from.hasPayload(a)], from.sign(a));
  }

  apply(verb: string, a: Bits, b: Bits): Bits | undefined {
    if (verb === 'neg') return this.withSign(a, `(bvnot ${this.sign(a)})`, this.looseSign(a));
    if (verb === 'abs') return this.withSign(a, '#b0');
    if (verb === 'copysign') return this.withSign(a, this.sign(b), this.looseSign(b));
    if (verb === 'sub') return this.apply('add', a, this.apply('neg', b, b) as Bits);
    if (verb === 'pmin') return choose(this.test('lt', b, a) as string, b, a, this.width);
    if (verb === 'pmax') return choose(this.test('lt', a, b) as string, b, a, this.width);
    const payloads = (b ? [a, b] : [a]).map(this.hasPayload);
    const x = this.float(a);
    if (verb === 'sqrt') return this.result(this.rounded(verb, [a]), payloads);
    if (verb in ROUNDINGS) return this.result(`(fp.roundToIntegral ${ROUNDINGS[verb]} ${x})`, payloads);
    if (verb === 'add') return this.result(this.rounded(verb, [a, b]), payloads);
    if (verb === 'min' || verb === 'max') {
      const equal = this.float({ bits: `(${verb === 'min' ? 'bvor' : 'bvand'} ${a.bits} ${b.bits})` });
      const ordered = ite(this.test(verb === 'min' ? 'lt' : 'gt', a, b) as string, x, this.float(b));
      const chosen = ite(this.test('eq', a, b) as string, equal, ordered);
      return this.result(ite(any([a, b].map(this.isNan)), `(_ NaN ${this.format})`, chosen), payloads);
    }
    if (verb !== 'mul' && verb !== 'div') return undefined;
    // With the signs apart, a rule that only moves signs has one product on both sides, and needs no multiplier.
    const size = this.rounded(
      verb,
      [a, b].map((operand) => this.withSign(operand, '#b0')),
    );
    return this.result(size, payloads, `(bvxor ${this.sign(a)} ${this.sign(b)})`);
  }

  /** Rules that only move signs and selects hold of any function here that passes on NaNs, and commutes if it should. */
  private rounded(name: string, operands: readonly Bits[]): string {
    if (!this.script.hidesRounding) return `(fp.${name} RNE ${operands.map(this.float).join(' ')})`;
    const sort = bitVector(this.width);
    const some = this.script.declare(`${name}${this.width}`, sort, operands.map(() => sort).join(' '));
    const [a, b = ''] = operands.map(({ bits }) => bits);
    const ordered =
      name === 'add' || name === 'mul' ? ['bvult', 'bvuge'].map((order) => ite(`(${order} ${a} ${b})`, a, b)) : [a, b];
    return ite(
      any(operands.map(this.isNan)),
      `(_ NaN ${this.format})`,
      this.float({ bits: `(${some} ${ordered.join(' ')})` }),
    );
  }

  private loose = (a: Bits): string => a.loose ?? number(0, this.width);
  private magnitude = ({ bits }: Bits): string => slice(bits, 0, this.width - 1);
  private sign = ({ bits }: Bits): string => slice(bits, this.width - 1, 1);
  private looseSign = ({ loose }: Bits): string | undefined => loose && this.sign({ bits: loose });

  private withSign(a: Bits, sign: string, looseSign?: string): Bits {
    const bits = join([this.magnitude(a), sign]);
    if (!a.loose && !looseSign) return { bits };
    return { bits, loose: join([this.magnitude({ bits: this.loose(a) }), looseSign ?? '#b0']) };
  }
}

export function choose(condition: string, a: Bits, b: Bits, width: number): Bits {
  const bits = ite(condition, a.bits, b.bits);
  if (!a.loose && !b.loose) return { bits };
  return { bits, loose: ite(condition, a.loose ?? number(0, width), b.loose ?? number(0, width)) };
}

/** A float's whole part as an integer, saturating, and whether it is out of range. */
export function truncation(from: Floats, a: Bits, width: number, isSigned: boolean): { bits: string; traps: string } {
  const whole = `(fp.roundToIntegral RTZ ${from.float(a)})`;
  const [least, limit] = isSigned ? [-(1n << BigInt(width - 1)), 1n << BigInt(width - 1)] : [0n, 1n << BigInt(width)];
  const bound = (value: bigint): string =>
    `((_ to_fp ${from.format}) RNE ${value < 0n ? `(- ${-value}.0)` : `${value}.0`})`;
  const [below, above] = [`(fp.lt ${whole} ${bound(least)})`, `(fp.geq ${whole} ${bound(limit)})`];
  const converted = `((_ fp.to_${isSigned ? 's' : 'u'}bv ${width}) RTZ ${whole})`;
  const clamped = ite(below, number(least, width), ite(above, number(limit - 1n, width), converted));
  return { bits: ite(from.isNan(a), number(0, width), clamped), traps: any([from.isNan(a), below, above]) };
}
