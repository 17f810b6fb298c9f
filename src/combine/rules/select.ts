/** `sel(c, a, b)` is `a` if `c` is not zero. A pattern also matches with the opposite condition and the arms swapped. */
import { ALL_INTS, each, FLOATS, I32_ONLY, INTS, type Rule, rules } from '../language/rule.js';

const ANY_TYPE = [...INTS, ...FLOATS, ALL_INTS[2]];
const SIGNS = 's u';

export const select: Rule[] = [
  ...rules(ANY_TYPE, {
    'a select with nothing to choose is dropped': [
      'sel(c, x, x) => x',
      'sel(C, x, y) => x if C != 0',
      'sel(0, x, y) => y',
    ],
    'eqz of a condition swaps the arms': 'sel(i32.eqz(c), x, y) => sel(c, y, x)',
    'nested selects on one condition merge': [
      'sel(c, sel(c, x, y), z) => sel(c, x, z)',
      'sel(c, x, sel(c, y, z)) => sel(c, x, z)',
    ],
    'nested selects with a common arm merge': [
      'sel(c, x, sel(d, x, y)) => sel(c | d, x, y)',
      'sel(c, sel(d, x, y), y) => sel(c & d, x, y) if bool(c), bool(d)',
    ],
  }),
  ...rules(INTS, {
    'a select of one and zero is its condition': [
      'sel(b, 1, 0) => wide(b) if bool(b)',
      'sel(c, 1, 0) => wide(!!c)',
      'sel(c, 0, 1) => wide(!c)',
    ],
    'a select of neighbours adds its condition': [
      'sel(b, C + 1, C) => wide(b) + C if bool(b)',
      'sel(b, C, C + 1) => (C + 1) - wide(b) if bool(b)',
      'sel(c, C, C + 1) => wide(!c) + C',
    ],
    'a select of a constant and zero scales its condition': [
      'sel(b, C, 0) -> wide(b) * C if bool(b)',
      'sel(c, 0, C) -> wide(!c) * C',
    ],
    'a select moves into an op with an idle arm': each('+:0 -:0 *:1 &:-1 |:0 ^:0 <<:0 >>u:0 >>s:0', (op, idle) => [
      `sel(c, x ${op} y, x) -> x ${op} sel(c, y, ${idle})`,
      `sel(c, x, x ${op} y) -> x ${op} sel(c, ${idle}, y)`,
    ]),
    'a select moves into an added constant': [
      'sel(c, x + C, x) -> x + sel(c, C, 0)',
      'sel(c, x, x + C) -> x + sel(c, 0, C)',
      'sel(c, x + C, x + K) -> x + sel(c, C, K)',
    ],
    'a select moves into a common op': [
      each('+ - * & | ^ << >>u >>s', (op) => `sel(c, x ${op} y, x ${op} z) -> x ${op} sel(c, y, z)`),
      each('- << >>u >>s', (op) => `sel(c, y ${op} x, z ${op} x) -> sel(c, y, z) ${op} x`),
      each('== != <s <u <=s <=u', (op) => `sel(c, x ${op} y, x ${op} z) -> x ${op} sel(c, y, z)`),
      each('>s >u >=s >=u', (op) => `sel(c, x ${op} y, x ${op} z) -> x ${op} sel(c, y, z)`),
    ],
    'a select moves into a division that cannot trap': each('/u %u /s %s', (op) => [
      `sel(c, x ${op} y, x ${op} z) => x ${op} sel(c, y, z) if y >s 0, z >s 0`,
      `sel(c, x ${op} z, y ${op} z) => sel(c, x, y) ${op} z if z >s 0`,
    ]),
    'a select moves into a common cast': each(
      'zext sext wrap eqz clz ctz popcnt extend8_s extend16_s extend32_s',
      (op) => `sel(c, ${op}(x), ${op}(y)) => ${op}(sel(c, x, y))`,
    ),
    'a select of a sum and a difference negates': [
      'sel(c, x + y, x - y) -> x + sel(c, y, -y)',
      'sel(c, x - y, x + y) -> x + sel(c, -y, y)',
    ],
    'a select on equal arms is one of them': [
      'sel(x == y, x, y) => y',
      'sel(!x, 0, x) => x',
      'sel(!x, x, 0) => 0',
      'sel(x == y, 0, x - y) => x - y',
      'sel(x == y, 0, x ^ y) => x ^ y',
    ],
    'a guard for zero is not needed': [
      each('clz ctz', (op) => `sel(!x, N, ${op}(x)) => ${op}(x)`),
      each('* & << >>u >>s', (op) => `sel(!x, 0, x ${op} y) => x ${op} y`),
      each('+ - | ^ << >>u >>s', (op) => `sel(!x, y, y ${op} x) => y ${op} x`),
      'sel(!x, 0, popcnt(x)) => popcnt(x)',
    ],
    'a select on the sign is a mask': [
      'sel(x <s 0, -1, 0) => x >>s N - 1',
      'sel(x <s 0, y, 0) => x >>s N - 1 & y',
      'sel(x <s 0, -1, y) => x >>s N - 1 | y',
    ],
    'a select on one bit copies it': [
      'sel(!x, 0, K) => x if pow2(K), x & ~K == 0',
      'sel(!(x & C), 0, K) => (x & C) << ctz(K) - ctz(C) if pow2(C), pow2(K), C <u K',
      'sel(!(x & C), 0, K) => (x & C) >>u ctz(C) - ctz(K) if pow2(C), pow2(K), K <u C',
      each('| ^ +', (op) => `sel(!(x & K), y, y ${op} K) => y ${op} (x & K) if pow2(K)`),
    ],
  }),
  ...rules(I32_ONLY, {
    'a select of booleans is logic': [
      'sel(a, b, 0) -> a & b if bool(a), bool(b)',
      'sel(a, 1, b) -> a | b if bool(a), bool(b)',
      'sel(c, 0, b) -> !c & b if bool(b)',
      'sel(c, b, 1) -> !c | b if bool(b)',
    ],
  }),
  ...rules(ALL_INTS, {
    'a repeated bound is dropped': each(SIGNS, (s) => [
      each('min max', (same) => `${same}_${s}(${same}_${s}(x, y), x) => ${same}_${s}(x, y)`),
      each('min:max max:min', (outer, inner) => `${outer}_${s}(${inner}_${s}(x, y), x) => x`),
    ]),
    'constant bounds keep the tighter': each(SIGNS, (s) =>
      each('min max', (op) => `${op}_${s}(${op}_${s}(x, C), K) => ${op}_${s}(x, ${op}_${s}(C, K))`),
    ),
    'an absolute value ignores an earlier sign change': ['abs(abs(x)) => abs(x)', 'abs(-x) => abs(x)'],
  }),
];
