/** Lanes, splats and shuffles. A lane index or shuffle mask follows the operands. */
import { SHAPES } from '../../analysis/shapes.js';
import { each, FLOAT_LANES, I64_ONLY, INT_LANES, type Rule, rules } from '../language/rule.js';

const LANES = [...INT_LANES, ...FLOAT_LANES];
const [BYTES, , WORDS] = INT_LANES;
const WIDE_LANES = LANES.filter(({ bits }) => bits >= 32);
const TWINS = 'i32x4:f32x4:i32:f32 i64x2:f64x2:i64:f64';

export const vector: Rule[] = [
  ...rules(WIDE_LANES, {
    'a lane that was just written is its scalar': [
      'extract_lane(splat(a), I) => a',
      'extract_lane(replace_lane(v, a, I), I) => a',
    ],
    'a lane op on a splat is scalar': [
      each('neg abs sqrt', (op) => `extract_lane(${op}(splat(a)), I) => ${op}(a)`),
      each('+ - *', (op) => `splat(a) ${op} splat(b) => splat(a ${op} b)`),
    ],
  }),
  ...rules(LANES, {
    'a lane ignores a write to another': each(
      'extract_lane extract_lane_u extract_lane_s',
      (read) => `${read}(replace_lane(v, a, I), J) => ${read}(v, J) if I != J`,
    ),
    'a lane write that changes nothing is dropped': [
      each('extract_lane extract_lane_u extract_lane_s', (read) => `replace_lane(v, ${read}(v, I), I) => v`),
      'replace_lane(replace_lane(v, a, I), b, I) => replace_lane(v, b, I)',
      'replace_lane(splat(a), a, I) => splat(a)',
    ],
  }),
  ...rules(INT_LANES, {
    'a bitselect on a comparison is an extreme': each('s u', (sign) => [
      each('< <=', (op) => `bitselect(x, y, x ${op}${sign} y) => min_${sign}(x, y)`),
      each('> >=', (op) => `bitselect(x, y, x ${op}${sign} y) => max_${sign}(x, y)`),
    ]),
    'a bitselect on the sign is an absolute value': 'bitselect(-x, x, x <s 0) => abs(x)',
  }),
  ...rules(FLOAT_LANES, {
    'a bitselect on a float comparison is an extreme': [
      'bitselect(y, x, y < x) => pmin(x, y)',
      'bitselect(y, x, x < y) => pmax(x, y)',
    ],
    'a sign change on lane bits is a float op': [
      each('^ + -', (op) => `float(bits(x) ${op} MIN) => -x`),
      'float(bits(x) & MAX) => abs(x)',
      'float(andnot(bits(x), MIN)) => abs(x)',
      'float(bits(x) | MIN) => -abs(x)',
    ],
  }),
  ...rules([WORDS], {
    'vector logic has its own instructions': [
      'x & ~y => andnot(x, y)',
      'x ^ -1 => ~x',
      'andnot(x, ~y) => x & y',
      '(x & m) | andnot(y, m) => bitselect(x, y, m)',
      '((x ^ y) & m) ^ y => bitselect(x, y, m)',
      'bitselect(x, y, ~m) => bitselect(y, x, m)',
      'bitselect(x, 0, m) => x & m',
      'bitselect(0, y, m) => andnot(y, m)',
      'bitselect(-1, y, m) => m | y',
      'bitselect(x, x, m) => x',
    ],
    'a power of two multiplies lanes by shifting': [
      each('i16x8:0x1000100010001 i32x4:0x100000001 i64x2:1', (lanes, ones) => {
        const [low, high] = [0, 1].map((half) => `i64x2.extract_lane(C, ${half})`);
        const count = `wrap(i64.ctz(${low}))`;
        const isUniform = `${low} == ${high}, ${low} == i64.shl(${ones}, i64.ctz(${low}))`;
        return `${lanes}.mul(x, C) => ${lanes}.shl(x, ${count}) if ${count} <u ${SHAPES[lanes].bits}, ${isUniform}`;
      }),
      'i32x4.mul(x, i32x4.splat(1 << n)) => i32x4.shl(x, n)',
      'i64x2.mul(x, i64x2.splat(1 << n)) => i64x2.shl(x, wrap(n))',
    ],
    'a lane cast moves ahead of a splat': each('s u', (sign) => [
      `f32x4.convert_i32x4_${sign}(i32x4.splat(a)) => f32x4.splat(f32.convert_i32_${sign}(a))`,
      `f64x2.convert_low_i32x4_${sign}(i32x4.splat(a)) => f64x2.splat(f64.convert_i32_${sign}(a))`,
    ]),
    'a lane cast is scalar if one lane is read': each('s u', (sign) => [
      `f32x4.extract_lane(f32x4.convert_i32x4_${sign}(v), I) -> f32.convert_i32_${sign}(i32x4.extract_lane(v, I))`,
    ]),
    'a lane access absorbs a reinterpret': each(TWINS, (ints, floats, int, float) =>
      each(`${ints}:${floats}:${int}:${float} ${floats}:${ints}:${float}:${int}`, (lanes, twin, from, to) => [
        `${to}.reinterpret_${from}(${lanes}.extract_lane(v, I)) => ${twin}.extract_lane(v, I)`,
        `${twin}.replace_lane(v, ${to}.reinterpret_${from}(a), I) => ${lanes}.replace_lane(v, a, I)`,
        `${twin}.splat(${to}.reinterpret_${from}(a)) => ${lanes}.splat(a)`,
      ]),
    ),
  }),
  ...rules(I64_ONLY, {
    'half of a wide lane is a narrow lane': [
      'wrap(i64x2.extract_lane(v, I)) => i32x4.extract_lane(v, I * 2)',
      each('>>u >>s', (op) => `wrap(i64x2.extract_lane(v, I) ${op} 32) => i32x4.extract_lane(v, I * 2 + 1)`),
    ],
  }),
  ...rules([BYTES], {
    'part of a lane is a narrower lane': each('i8x16:8:0xff:4 i16x8:16:0xffff:2', (lanes, n, mask, count) => [
      `i32x4.extract_lane(v, I) & ${mask} => ${lanes}.extract_lane_u(v, I * ${count})`,
      `i32.extend${n}_s(i32x4.extract_lane(v, I)) => ${lanes}.extract_lane_s(v, I * ${count})`,
      `i32x4.extract_lane(v, I) >>u C & ${mask} => ${lanes}.extract_lane_u(v, I * ${count} + C /u ${n}) if C <u 32, C %u ${n} == 0`,
      each(
        'u s',
        (s) => `i32x4.extract_lane(v, I) >>${s} 32 - ${n} => ${lanes}.extract_lane_${s}(v, (I + 1) * ${count} - 1)`,
      ),
      `wrap(i64x2.extract_lane(v, I) >>u C) & ${mask} => ${lanes}.extract_lane_u(v, I * 2 * ${count} + wrap(C) /u ${n}) if C <u 64, C %u ${n} == 0`,
    ]),
    'a narrow lane is read with its sign': each('i8x16:8:0xff i16x8:16:0xffff', (lanes, n, mask) => [
      `i32.extend${n}_s(${lanes}.extract_lane_u(v, I)) => ${lanes}.extract_lane_s(v, I)`,
      `${lanes}.extract_lane_s(v, I) & ${mask} => ${lanes}.extract_lane_u(v, I)`,
      `${lanes}.extract_lane_u(${lanes}.splat(a), I) => a & ${mask}`,
      `${lanes}.extract_lane_s(${lanes}.splat(a), I) => i32.extend${n}_s(a)`,
    ]),
    'a shuffle that moves nothing is dropped': [
      'shuffle(v, w, M) => v if i64x2.extract_lane(M, 0) == 0x0706050403020100, i64x2.extract_lane(M, 1) == 0x0f0e0d0c0b0a0908',
      'shuffle(splat(a), splat(a), M) => splat(a)',
    ],
    'an extract sees through a shuffle': each('v:0 w:16', (source, base) => [
      each('u s', (s) => {
        const byte = `(extract_lane_u(M, I) - ${base})`;
        return `extract_lane_${s}(shuffle(v, w, M), I) => extract_lane_${s}(${source}, ${byte}) if ${byte} <u 16`;
      }),
      each('i32x4 f32x4', (lanes) => {
        const lane = `(extract_lane_u(M, I * 4) - ${base} >>u 2)`;
        const isWhole = `i32x4.extract_lane(M, I) == (${lane} * 4 + ${base}) * 0x01010101 + 0x03020100`;
        return `${lanes}.extract_lane(shuffle(v, w, M), I) => ${lanes}.extract_lane(${source}, ${lane}) if ${lane} <u 4, ${isWhole}`;
      }),
    ]),
  }),
];
