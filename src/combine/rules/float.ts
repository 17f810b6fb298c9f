/** Floats. Arithmetic quiets a signalling NaN and may give a NaN either sign; `neg`, `abs` and casts of bits do not. */
import { ALL_FLOATS, each, FLOATS, INTS, type Rule, rules } from '../language/rule.js';

const [F32, F64] = FLOATS;
const SCALING = '* /';
const ROUNDINGS = 'ceil floor trunc nearest';
/** Integers that f32 and f64 hold exactly. */
const fitsF32 = (a: string, sign: string): string =>
  sign === 's' ? `${a} >=s -0x1000000, ${a} <=s 0x1000000` : `${a} <=u 0x1000000`;
const fitsF64 = (x: string, sign: string): string =>
  sign === 's' ? `${x} >=s -0x20000000000000, ${x} <=s 0x20000000000000` : `${x} <=u 0x20000000000000`;
const TRUNCATIONS = 'trunc trunc_sat';

export const float: Rule[] = [
  ...rules(ALL_FLOATS, {
    'sign ops cancel': [
      '-(-x) => x',
      each('-x abs(x) copysign(x,y)', (inner) => `abs(${inner}) => abs(x)`),
      each('-x abs(x) copysign(x,z)', (inner) => `copysign(${inner}, y) => copysign(x, y)`),
      'copysign(x, copysign(z, y)) => copysign(x, y)',
      'copysign(x, abs(y)) => abs(x)',
      'copysign(x, x) => x',
    ],
    'a constant sign is abs or neg': [
      'copysign(x, C) => abs(x) if bits(C) >=s 0',
      'copysign(x, C) => -abs(x) if bits(C) <s 0',
    ],
    'neg moves into a sign operand': '-copysign(x, y) -> copysign(x, -y)',
    'adding a negated float subtracts': ['-x + y => y - x', 'x - -y => x + y'],
    'a negated product is subtracted': each('+:- -:+', (op, opposite) => [
      `z ${op} -x * y => z ${opposite} x * y`,
      `z ${op} -x / y => z ${opposite} x / y`,
      `z ${op} x / -y => z ${opposite} x / y`,
    ]),
    'neg moves into a constant': [
      each(SCALING, (op) => [`-(x ${op} C) => x ${op} -C`, `-x ${op} C => x ${op} -C`]),
      '-(C / x) => -C / x',
      'C / -x => -C / x',
    ],
    'neg moves into a product': ['-(x * y) -> -x * y', '-(x / y) -> -x / y', '-(x / y) -> x / -y'],
    'negs cancel in a product': each(SCALING, (op) => `-x ${op} -y => x ${op} y`),
    'abs moves out of a product': each(SCALING, (op) => [
      `abs(x) ${op} abs(x) => x ${op} x`,
      `abs(x) ${op} abs(y) => abs(x ${op} y)`,
    ]),
    'an identity leaves a quiet float alone': each(
      '*:1 /:1 +:-0 -:0',
      (op, idle) => `q ${op} ${idle} => q if quiet(q)`,
    ),
    'a quiet float is negated by neg': [
      each(SCALING, (op) => `q ${op} -1 => -q if quiet(q)`),
      '-0 - q => -q if quiet(q)',
    ],
    'doubling is adding': 'x * 2 => x + x',
    'the extremes of floats add up to the sum': 'max(x, y) + min(x, y) => x + y',
    'rounding twice is rounding once': each(ROUNDINGS, (round) => `${round}(${round}(x)) => ${round}(x)`),
    'negs reverse a float comparison': each('== != < <=', (op) => `-x ${op} -y => y ${op} x`),
  }),
  ...rules(FLOATS, {
    'a power of two divides by multiplying':
      'x / C => x * (1 / C) if bits(C) & ~bits(-1e999) == 0, bits(1 / C) & ~bits(-1e999) == 0, C * (1 / C) == 1',
    'eqz of a float equation is the opposite one': ['!(x == y) => x != y', '!(x != y) => x == y'],
    'a select moves into a common float op': [
      each('+ - * /', (op) => `sel(c, x ${op} y, x ${op} z) => x ${op} sel(c, y, z)`),
      each('- /', (op) => `sel(c, y ${op} x, z ${op} x) => sel(c, y, z) ${op} x`),
      each(
        'neg abs sqrt promote demote float convert_i32_s convert_i32_u convert_i64_s convert_i64_u',
        (op) => `sel(c, ${op}(x), ${op}(y)) => ${op}(sel(c, x, y))`,
      ),
    ],
    'a select of a float sum and difference negates': [
      'sel(c, x + y, x - y) => x + sel(c, y, -y)',
      'sel(c, x - y, x + y) => x + sel(c, -y, y)',
    ],
    'a negated cast is subtracted': each('promote demote', (cast) =>
      each('+:- -:+', (op, opposite) => `x ${op} ${cast}(-y) => x ${opposite} ${cast}(y)`),
    ),
    'reinterprets cancel': ['float(bits(x)) => x', 'bits(float(a)) => a'],
    'a sign change on bits is a float op': [
      'float(a | MIN) => -abs(float(a))',
      'float(a + MIN) => -float(a)',
      'float(bits(x) & MAX | bits(y) & MIN) => copysign(x, y)',
      'float(bits(abs(x)) | bits(y) & MIN) => copysign(x, y)',
      'float(bits(y) & MIN | C) => copysign(float(C), y) if C >=s 0',
      'bits(x) & MAX => bits(abs(x))',
      'bits(x) ^ MIN => bits(-x)',
      'float(a & MAX) => abs(float(a))',
      'float(a ^ MIN) => -float(a)',
    ],
    'a convert needs no extension': [
      'convert_i64_s(sext(a)) => convert_i32_s(a)',
      each('s u', (sign) => `convert_i64_${sign}(zext(a)) => convert_i32_u(a)`),
    ],
    'exact converts add as integers': each('+ -', (op) =>
      each('s u', (sign) => {
        const sum = `a ${op} b`;
        const identity = (type: string): string =>
          `${type}.convert_i32_${sign}(a) ${op} ${type}.convert_i32_${sign}(b) => convert_i32_${sign}(${sum}) if fits${sign.toUpperCase()}(${sum})`;
        return [identity('f64'), `${identity('f32')}, ${fitsF32('a', sign)}, ${fitsF32('b', sign)}`];
      }),
    ),
    'a convert needs no rounding': each(ROUNDINGS, (round) =>
      each('s u', (sign) => `${round}(convert_i32_${sign}(a)) => convert_i32_${sign}(a)`),
    ),
  }),
  ...rules([F32], {
    'an op between promote and demote is narrow': [
      each('+ - * /', (op) => `demote(promote(x) ${op} promote(y)) => x ${op} y`),
      'demote(sqrt(promote(x))) => sqrt(x)',
    ],
    'an op with a narrow constant is narrow': [
      each('+ - * /', (op) => `demote(promote(x) ${op} C) => x ${op} demote(C) if promote(demote(C)) == C`),
      each('- /', (op) => `demote(C ${op} promote(x)) => demote(C) ${op} x if promote(demote(C)) == C`),
    ],
    'rounding between promote and demote is narrow': [
      each(ROUNDINGS, (op) => `demote(${op}(promote(x))) => ${op}(x)`),
      each('min max', (op) => `demote(${op}(promote(x), promote(y))) => ${op}(x, y)`),
    ],
    'demote undoes promote of a quiet float': [
      'demote(promote(q)) => q if quiet(q)',
      each('neg abs', (op) => `demote(${op}(promote(q))) => ${op}(q) if quiet(q)`),
    ],
    'a comparison of promoted floats is narrow': [
      each('== != < <=', (op) => `promote(x) ${op} promote(y) => x ${op} y`),
      each('== != < <= > >=', (op) => `promote(x) ${op} C => x ${op} demote(C) if promote(demote(C)) == C`),
    ],
    'an exact convert needs no second cast': each('s u', (sign) => [
      `demote(f64.convert_i32_${sign}(a)) => f32.convert_i32_${sign}(a)`,
      `demote(f64.convert_i64_${sign}(x)) => f32.convert_i64_${sign}(x) if ${fitsF64('x', sign)}`,
      each(
        'i32 i64',
        (int) => `promote(f32.convert_${int}_${sign}(a)) => f64.convert_${int}_${sign}(a) if ${fitsF32('a', sign)}`,
      ),
    ]),
  }),
  ...rules([F64], {
    'a comparison of exact converts is of integers': each('s u', (sign) => [
      each('== !=', (op) => `convert_i32_${sign}(a) ${op} convert_i32_${sign}(b) => a ${op} b`),
      each('< <=', (op) => `convert_i32_${sign}(a) ${op} convert_i32_${sign}(b) => a ${op}${sign} b`),
    ]),
  }),
  ...rules([F64], {
    'a small integer survives a float with either sign': each(TRUNCATIONS, (trunc) =>
      each('s:u u:s', (to, from) => [
        `i32.${trunc}_f64_${to}(f64.convert_i32_${from}(a)) => a if a >=s 0`,
        `i32.${trunc}_f32_${to}(f32.convert_i32_${from}(a)) => a if ${fitsF32('a', 'u')}`,
      ]),
    ),
    'an integer survives a float that holds it': each(TRUNCATIONS, (trunc) =>
      each('s:sext u:zext', (sign, ext) => [
        `i32.${trunc}_f64_${sign}(f64.convert_i32_${sign}(a)) => a`,
        `i64.${trunc}_f64_${sign}(f64.convert_i32_${sign}(a)) => ${ext}(a)`,
        `i64.${trunc}_f64_${sign}(f64.convert_i64_${sign}(x)) => x if ${fitsF64('x', sign)}`,
        `i32.${trunc}_f32_${sign}(f32.convert_i32_${sign}(a)) => a if ${fitsF32('a', sign)}`,
        `i64.${trunc}_f32_${sign}(f32.convert_i64_${sign}(x)) => x if ${fitsF32('x', sign)}`,
      ]),
    ),
  }),
  ...rules(INTS, {
    'a truncation needs no promote': each(TRUNCATIONS, (trunc) =>
      each('s u', (sign) => `${trunc}_f64_${sign}(promote(x)) => ${trunc}_f32_${sign}(x)`),
    ),
  }),
];
