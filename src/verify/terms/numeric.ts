/** The meaning of each numeric instruction, as a term and the conditions under which it does not trap. */
import { Effect } from '../../wasm/effects.js';
import type { Instr } from '../../wasm/instr.js';
import { findOp, O, type Op } from '../../wasm/ops.js';
import { SHAPES, type Shape } from '../../wasm/shapes.js';
import { V128 } from '../../wasm/types.js';
import { type Algebra, withVerb } from './algebra.js';
import { K, type Term } from './term.js';

type Meaning = (terms: Algebra, args: readonly Term[], require: (condition: Term) => void, each: Instr) => Term;

const signBit = (terms: Algebra, { type, width }: Term): Term => terms.constant(type, 1n << BigInt(width - 1));
const magnitude = (terms: Algebra, float: Term): Term => terms.lowBits(float, float.width - 1);

/** By comparison: whether it is `<` with its operands swapped, and whether it is the opposite of that. */
const ORDERINGS: Readonly<Record<string, [swaps: boolean, negates: boolean] | undefined>> = {
  lt: [false, false],
  gt: [true, false],
  le: [true, true],
  ge: [false, true],
};

function comparison({ isSigned }: Op, [swaps, negates]: [boolean, boolean]): Meaning {
  const kind = isSigned ? K.lt_s : K.lt_u;
  return (terms, [a, b]) => {
    const less = swaps ? terms.less(kind, b, a) : terms.less(kind, a, b);
    return negates ? terms.not(less) : less;
  };
}

function division(what: Op): Meaning {
  return (terms, [a, b], require) => {
    require(terms.truth(b));
    if (what.verb === 'div_s') {
      const isMinusOne = terms.eq(b, terms.int(b.type, -1));
      require(terms.not(terms.truth(terms.binary(K.and, terms.eq(a, signBit(terms, a)), isMinusOne))));
    }
    return terms.opaque(what, 0, a, b);
  };
}

function ofIntegers(what: Op): Meaning | undefined {
  const { verb, stem, source, sourceBits } = what;
  const kind: number | undefined = K[verb as keyof typeof K];
  if (kind >= K.add && kind <= K.rotl) return (terms, [a, b]) => terms.binary(kind, a, b);
  const ordering = ORDERINGS[stem];
  if (ordering) return comparison(what, ordering);
  if (what.divides) return division(what);
  if (stem === 'trunc' && what.effects & Effect.traps) {
    const saturating = withVerb(what, `trunc_sat_${source?.name}_${what.isSigned ? 's' : 'u'}`);
    return (terms, [a], require) => {
      require(terms.fits(what, a));
      return terms.opaque(saturating, 0, a);
    };
  }
  if (stem === 'extend' && !source) return (terms, [a]) => terms.signExtend(a, sourceBits);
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
  ne: (terms, [a, b], _, { op }) => terms.not(terms.opaque(op.negated as Op, 0, a, b)),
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
function ofLanes({ name, bits: width, sign, isFloat }: Shape, verb: string): Meaning | undefined {
  if (isFloat) {
    if (verb === 'neg') return (terms, [a]) => terms.binary(K.xor, a, inEachLane(terms, width, sign));
    return verb === 'abs' ? (terms, [a]) => terms.binary(K.and, a, inEachLane(terms, width, sign - 1n)) : undefined;
  }
  const product = verb === 'shl' ? findOp(`${name}.mul`) : undefined;
  if (!product) return undefined;
  return (terms, [a, count], ...rest) =>
    count.isConstant
      ? terms.opaque(product, 0, a, inEachLane(terms, width, 1n << BigInt(count.number & (width - 1))))
      : OPAQUE(terms, [a, count], ...rest);
}

export function numericMeaning(what: Op): Meaning {
  const { verb, stem } = what;
  if (what === O.select || what === O.selectTyped)
    return (terms, [yes, no, condition]) => terms.select(condition, yes, no);
  const shape = what.shape as Shape;
  if (stem === 'reinterpret') return (_, [bits]) => bits;
  if (what.isShapeless) return VECTOR_VERBS[verb] ?? OPAQUE;
  if (shape.lanes > 1) return ofLanes(shape, verb) ?? OPAQUE;
  if (!shape.isFloat) return ofIntegers(what) ?? OPAQUE;
  if (stem === 'convert' && what.source === SHAPES.i32) {
    const extend = INTEGER_VERBS[what.isSigned ? 'extend_i32_s' : 'extend_i32_u'] as Meaning;
    const convert = withVerb(what, 'convert_i64_s');
    return (terms, ...rest) => terms.opaque(convert, 0, extend(terms, ...rest));
  }
  return FLOAT_VERBS[verb] ?? OPAQUE;
}
