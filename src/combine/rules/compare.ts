/** Integer comparisons, and conditions of which only truth matters. `!x` is `eqz`. */
import { ALL_INTS, each, I32_ONLY, INT_LANES, INTS, type Rule, rules } from '../language/rule.js';

const OPPOSITES = '==:!= !=:== <s:>=s <u:>=u <=s:>s <=u:>u';
const SIGNS = 's u';

export const compare: Rule[] = [
  ...rules(INT_LANES, {
    'a complemented lane comparison is the opposite one': each(OPPOSITES, (op, not) => `~(x ${op} y) => x ${not} y`),
  }),
  ...rules(ALL_INTS, {
    'both sides of an equation lose a term': each('== !=', (is) => [
      each('+ ^', (op) => `x ${op} z ${is} y ${op} z => x ${is} y`),
      `x - z ${is} y - z => x ${is} y`,
      `z - x ${is} z - y => x ${is} y`,
      `x + y ${is} x => y ${is} 0`,
      `x + C ${is} K => x ${is} K - C`,
      `x ^ C ${is} K => x ${is} K ^ C`,
      `C - x ${is} K => x ${is} C - K`,
      `x + C ${is} y + K => x + (C - K) ${is} y`,
    ]),
    'complements reverse an order': each('<s <u <=s <=u', (op) => `~x ${op} ~y => y ${op} x`),
  }),
  ...rules(INTS, {
    'a value equals itself': [each('== <=s <=u', (op) => `x ${op} x => 1`), each('!= <s <u', (op) => `x ${op} x => 0`)],
    'eqz of a comparison is the opposite one': each(OPPOSITES, (op, not) => `!(x ${op} y) => x ${not} y`),
    'a comparison with zero is eqz': [
      each('==:0 <=u:0 <u:1', (op, bound) => `x ${op} ${bound} => !x`),
      each('!=:0 >u:0 >=u:1', (op, bound) => `x ${op} ${bound} => !!x`),
      each('<=s:0 <s:1', (op, bound) => `x ${op} ${bound} => !x if x >=s 0`),
      each('>s:0 >=s:1', (op, bound) => `x ${op} ${bound} => !!x if x >=s 0`),
    ],
    'a sign test compares with zero': [
      'x >s -1 ~> x >=s 0',
      'x <=s -1 ~> x <s 0',
      each('>u:MAX >=u:MIN', (op, bound) => `x ${op} ${bound} => x <s 0`),
      each('<u:MIN <=u:MAX', (op, bound) => `x ${op} ${bound} => x >=s 0`),
      '!(x & MIN) => x >=s 0',
      each('>>u >>s', (op) => `!(x ${op} N - 1) => x >=s 0`),
    ],
    'a bound is written the shorter way': [
      'x <u C => x <=u C - 1 if C != 0',
      'x >=u C => x >u C - 1 if C != 0',
      'x <=u C => x <u C + 1 if C != -1',
      'x >u C => x >=u C + 1 if C != -1',
      'x <s C => x <=s C - 1 if C != MIN',
      'x >=s C => x >s C - 1 if C != MIN',
      'x <=s C => x <s C + 1 if C != MAX',
      'x >s C => x >=s C + 1 if C != MAX',
    ],
    'a zero difference is an equation': [
      each('- ^', (op) => `!(x ${op} y) => x == y`),
      '!(x + C) => x == -C',
      '!-x => !x',
    ],
    'zero survives what loses no bit': [
      '!(x << C) => !x if fitsU(x << C)',
      each('>>u >>s', (op) => `!(x ${op} C) => !x if x & ~(-1 << C) == 0`),
      '!popcnt(x) => !x',
      '!rotl(x, n) => !x',
    ],
    'clear high bits are a bound': [
      '!(x & C) => x <u -C if pow2(-C)',
      '!(x >>u C) => x <u 1 << C',
      '!(x /u C) => x <u C if C != 0',
    ],
    'a test of high bits shifts them down': [
      '!(x & C) => !(x >>u ctz(C)) if pow2(-C)',
      each('== !=', (op) => `x & C ${op} K -> x >>u ctz(C) ${op} K >>u ctz(C) if pow2(-C), K & ~C == 0`),
    ],
    'a bound on masked bits is a mask': [
      'x & M <u C => !(x & (M & -C)) if pow2(C)',
      'x & M <=u C => !(x & (M & ~C)) if pow2(C + 1)',
      'x & M >=u C => !!(x & (M & -C)) if pow2(C)',
      'x & M >u C => !!(x & (M & ~C)) if pow2(C + 1)',
    ],
    'a range check is written from its shorter side': [
      each('<u:>u >=u:<=u', (op, opposite) => `x + C ${op} K => x + (C - K) ${opposite} ~K if K != 0`),
      each('>u:<u <=u:>=u', (op, opposite) => `x + C ${op} K => x + (C + ~K) ${opposite} ~K if K != -1`),
    ],
    'a large bound is a shift': [
      'x <u C => !(x >>u ctz(C)) if pow2(C)',
      'x <=u C => !(x >>u ctz(C + 1)) if pow2(C + 1)',
    ],
    'a value with one possible bit is tested for it': [
      'x == C => !!x if pow2(C), x & ~C == 0',
      'x != C => !x if pow2(C), x & ~C == 0',
    ],
    'a bit test is the bit': ['!!(x & 1 << n) -> low(x >>u n) & 1', '!!(x & C) -> low(x >>u ctz(C)) & 1 if pow2(C)'],
    'a bit that is tested and put back is itself': 'wide(!!x) << C => x if x & ~(1 << C) == 0',
    'a tested mask needs no shift': [
      '!(x >>u C & M) => !(x & M << C)',
      '!(x << C & M) => !(x & M >>u C)',
      '!(x & 1 << n) => !(x >>u n & 1)',
    ],
    'a scaled value is compared unscaled': each('== != <u >=u >u <=u', (op) => [
      `x << C ${op} K => x ${op} K >>u C if K >>u C << C == K, fitsU(x << C)`,
    ]),
    'a shifted value is compared unshifted': [
      each('<u >=u', (op) => `x >>u C ${op} K => x ${op} K << C if fitsU(K << C)`),
      each('>u <=u', (op) => `x >>u C ${op} K => x ${op} K << C | ~(-1 << C) if fitsU(K << C)`),
    ],
    'a sum that cannot wrap moves its constant across': each('< <= > >=', (op) => [
      `x + C ${op}s K => x ${op}s K - C if fitsS(K - C), fitsS(x + C)`,
      `x + C ${op}u K => x ${op}u K - C if fitsU(K - C), fitsU(x + C)`,
      `x + C ${op}u K => x ${op}u K - C if fitsU(K + -C), x >=u -C`,
    ]),
    'a borrow is a comparison': ['x - y >u x => y >u x', 'x - y <=u x => y <=u x'],
    'two bounds are one range check': each(SIGNS, (s) => [
      each('>=:C >:(C+1)', (above, low) =>
        each('<=:K <:(K-1)', (below, high) => [
          `(x ${above}${s} C) & (x ${below}${s} K) => x - ${low} <=u ${high} - ${low} if C <${s} K, ${low} <=${s} ${high}`,
        ]),
      ),
      each('<:C <=:(C+1)', (below, low) =>
        each('>:K >=:(K-1)', (above, high) => [
          `(x ${below}${s} C) | (x ${above}${s} K) => x - ${low} >u ${high} - ${low} if C <${s} K, ${low} <=${s} ${high}`,
        ]),
      ),
    ]),
    'bounds from zero are one unsigned test': [
      each('< <=', (op) => `(x >=s 0) & (x ${op}s y) => x ${op}u y if y >=s 0`),
      each('> >=', (op) => `(x <s 0) | (x ${op}s y) => x ${op}u y if y >=s 0`),
    ],
    'neighbouring cases are one range check': [
      '(x == C) | (x == C + 1) => x - C <u 2',
      '(x != C) & (x != C + 1) => x - C >u 1',
      '(x == C) | (x == K) => x | C ^ K == C | K if pow2(C ^ K)',
      '(x != C) & (x != K) => x | C ^ K != C | K if pow2(C ^ K)',
      '!x | (x == C) => !(x & ~C) if pow2(C)',
    ],
    'two comparisons of the same values are one': each(SIGNS, (s) => [
      `(x <${s} y) | (x == y) => x <=${s} y`,
      `(x <${s} y) | (x >${s} y) => x != y`,
      `(x <=${s} y) & (x != y) => x <${s} y`,
      `(x <=${s} y) & (x >=${s} y) => x == y`,
    ]),
    'tests of two values merge': [
      '!x & !y => !(x | y)',
      '!!x | !!y => !!(x | y)',
      '(x <s 0) | (y <s 0) => x | y <s 0',
      '(x <s 0) & (y <s 0) => x & y <s 0',
      '(x >=s 0) & (y >=s 0) => x | y >=s 0',
      '(x >=s 0) | (y >=s 0) => x & y >=s 0',
      '(x == -1) & (y == -1) => x & y == -1',
      '(x != -1) | (y != -1) => x & y != -1',
    ],
  }),
  ...rules(I32_ONLY, {
    'a condition needs no comparison with zero': [
      'test(!!x) => test(x)',
      'test(!!x | y) => test(x | y)',
      'test(-x) => test(x)',
      'test(sel(c, C, 0)) => test(c) if C != 0',
      'test(sel(c, 0, C)) => test(!c) if C != 0',
      'test(sel(c, !!x, y)) => test(sel(c, x, y))',
      'test(sel(c, y, !!x)) => test(sel(c, y, x))',
      'test(!!c & b) => test(sel(c, b, 0)) if bool(b)',
      'test(!!x & !!y) => test(sel(y, x, 0))',
    ],
    'a tested bit stays where it is': [
      'test(x >>u C & M) => test(x & M << C)',
      'test(x << C & M) => test(x & M >>u C)',
      'test(x & 1 << n) => test(x >>u n & 1)',
      'test(x << C) => test(x) if fitsU(x << C)',
    ],
    'tested high bits are a shift': [
      'test(x & C) => test(x >>u ctz(C)) if pow2(-C)',
      'test(x >=u C) => test(x >>u ctz(C)) if pow2(C)',
      'test(x >u C) => test(x >>u ctz(C + 1)) if pow2(C + 1)',
    ],
    'tested low bits are a shift': [
      'test(x & C) => test(x << clz(C)) if pow2(C + 1), C != 0',
      'test(x & 0xff) => test(extend8_s(x))',
      'test(x & 0xffff) => test(extend16_s(x))',
    ],
    'a tested far bit is shifted near': 'test(x & M) => test(x >>u ctz(M) & M >>u ctz(M))',
  }),
];
