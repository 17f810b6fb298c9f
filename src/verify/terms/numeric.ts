/** The meaning of each numeric instruction, as a term and the conditions under which it does not trap. */
import type { Instr } from '../../wasm/instr.js';
import { findOp, type Op, op } from '../../wasm/ops.js';
import { I32, V128 } from '../../wasm/types.js';
import type { Algebra } from './algebra.js';
import { K, type Term } from './term.js';

type Meaning = (terms: Algebra, args: readonly Term[], require: (condition: Term) => void, each: Instr) => Term;

const signBit = (terms: Algebra, { type, width }: Term): Term => terms.constant(type, 1n << BigInt(width - 1));
const magnitude = (terms: Algebra, float: Term): Term => terms.lowBits(float, float.width - 1);

function comparison(relation: string, sign: string): Meaning {
  const kind = sign === 's' ? K.lt_s : K.lt_u;
  const [swaps, negates] = [relation === 'gt' || relation === 'le', relation.endsWith('e')];
  return (terms, [a, b]) => {
    const less = swaps ? terms.less(kind, b, a) : terms.less(kind, a, b);
    return negates ? terms.not(less) : less;
  };
}

function division(what: Op, verb: string): Meaning {
  return (terms, [a, b], require) => {
    require(terms.truth(b));
    if (verb === 'div_s') {
      const isMinusOne = terms.eq(b, terms.int(b.type, -1));
      require(terms.not(terms.truth(terms.binary(K.and, terms.eq(a, signBit(terms, a)), isMinusOne))));
    }
    return terms.opaque(what, 0, a, b);
  };
}

function ofIntegers(what: Op, verb: string): Meaning | undefined {
  const [stem, sign] = verb.split('_');
  if (/^(add|sub|mul|and|or|xor|shl|shr_.|rotl)$/.test(verb)) {
    const kind = K[verb as keyof typeof K];
    return (terms, [a, b]) => terms.binary(kind, a, b);
  }
  if (/^[lg][te]$/.test(stem)) return comparison(stem, sign);
  if (stem === 'div' || stem === 'rem') return division(what, verb);
  if (stem === 'trunc' && sign !== 'sat') {
    const saturating = op(what.name.replace('trunc', 'trunc_sat'));
    return (terms, [a], require) => {
      require(terms.fits(what, a));
      return terms.opaque(saturating, 0, a);
    };
  }
  const extended = /^extend(\d+)_s$/.exec(verb);
  if (extended) return (terms, [a]) => terms.signExtend(a, Number(extended[1]));
  return INTEGER_VERBS[verb];
}

const INTEGER_VERBS: Readonly<Record<string, Meaning | undefined>> = {
  eq: (terms, [a, b]) => terms.eq(a, b),
  ne: (terms, [a, b]) => terms.not(terms.eq(a, b)),
  eqz: (terms, [a]) => terms.not(terms.truth(a)),
  rotr: (terms, [a, b]) => terms.binary(K.rotl, a, terms.binary(K.sub, terms.int(a.type, 0), b)),
  wrap_i64: (terms, [a]) => terms.wrap(a),
  extend_i32_u: (terms, [a]) => terms.widen(a),
  extend_i32_s: (terms, [a]) => terms.signExtend(terms.widen(a), 32),
};

const FLOAT_VERBS: Readonly<Record<string, Meaning | undefined>> = {
  neg: (terms, [a]) => terms.binary(K.xor, a, signBit(terms, a)),
  abs: (terms, [a]) => magnitude(terms, a),
  copysign: (terms, [a, b]) => terms.binary(K.or, magnitude(terms, a), terms.binary(K.and, b, signBit(terms, b))),
  ne: (terms, [a, b]) => terms.not(terms.opaque(op(a.type === I32 ? 'f32.eq' : 'f64.eq'), 0, a, b)),
};

const inverse = (terms: Algebra, vector: Term): Term => terms.binary(K.xor, vector, terms.constant(V128, -1n));

const VECTOR_VERBS: Readonly<Record<string, Meaning | undefined>> = {
  not: (terms, [a]) => inverse(terms, a),
  and: (terms, [a, b]) => terms.binary(K.and, a, b),
  or: (terms, [a, b]) => terms.binary(K.or, a, b),
  xor: (terms, [a, b]) => terms.binary(K.xor, a, b),
  andnot: (terms, [a, b]) => terms.binary(K.and, a, inverse(terms, b)),
  bitselect: (terms, [a, b, mask]) => terms.binary(K.xor, terms.binary(K.and, terms.binary(K.xor, a, b), mask), b),
};

const OPAQUE: Meaning = (terms, [a, b, c], _, { op, lane, constant }) =>
  terms.opaque(op, lane, a, b, op.immediate === 'v128' ? terms.constant(V128, constant as bigint) : c);

/** A vector with these bits in each lane. */
function inEachLane(terms: Algebra, width: number, bits: bigint): Term {
  return terms.constant(V128, (bits * ((1n << 128n) - 1n)) / ((1n << BigInt(width)) - 1n));
}

/** Changes of sign are logic on bits, and a shift by a constant is a product. */
function ofLanes(type: string, verb: string): Meaning | undefined {
  const width = Number.parseInt(type.slice(1), 10);
  const sign = 1n << BigInt(width - 1);
  if (type[0] === 'f') {
    if (verb === 'neg') return (terms, [a]) => terms.binary(K.xor, a, inEachLane(terms, width, sign));
    return verb === 'abs' ? (terms, [a]) => terms.binary(K.and, a, inEachLane(terms, width, sign - 1n)) : undefined;
  }
  const product = verb === 'shl' ? findOp(`${type}.mul`) : undefined;
  if (!product) return undefined;
  return (terms, [a, count], ...rest) =>
    count.isConstant
      ? terms.opaque(product, 0, a, inEachLane(terms, width, 1n << BigInt(count.number & (width - 1))))
      : OPAQUE(terms, [a, count], ...rest);
}

export function numericMeaning(what: Op): Meaning {
  const [type, verb] = what.name.split('.');
  if (type.startsWith('select')) return (terms, [yes, no, condition]) => terms.select(condition, yes, no);
  if (verb.startsWith('reinterpret')) return (_, [bits]) => bits;
  if (type === 'i32' || type === 'i64') return ofIntegers(what, verb) ?? OPAQUE;
  if (type === 'v128') return VECTOR_VERBS[verb] ?? OPAQUE;
  if (/^f\d\d\.convert_i32/.test(what.name)) {
    const [extend, convert] = [
      INTEGER_VERBS[verb.replace('convert', 'extend')] as Meaning,
      op(`${type}.convert_i64_s`),
    ];
    return (terms, ...rest) => terms.opaque(convert, 0, extend(terms, ...rest));
  }
  return (type === 'f32' || type === 'f64' ? FLOAT_VERBS[verb] : ofLanes(type, verb)) ?? OPAQUE;
}
