/** Multiplication, division and remainder. A division traps, so both sides of a rule trap on the same inputs. */
import { ALL_INTS, each, I64_ONLY, INTS, type Rule, rules } from '../language/rule.js';

export const muldivrem: Rule[] = [
  ...rules(ALL_INTS, {
    'multiplying by zero or one is trivial': ['x * 0 => 0', 'x * 1 => x'],
    'multiplying by minus one negates': 'x * -1 => -x',
    'constant factors gather': '(x * C) * K => x * (C * K)',
    'negations cancel in a product': ['-x * -y => x * y', '-x * C => x * -C'],
    'a factor distributes to meet a constant': [
      '(x + C) * K + L => x * K + (C * K + L)',
      '(x * C + L) * K => x * (C * K) + L * K',
    ],
    'multiples of one value gather': [
      'x * C + x => x * (C + 1)',
      'x * C - x => x * (C - 1)',
      'x - x * C => x * (1 - C)',
      each('+ -', (op) => `x * C ${op} x * K => x * (C ${op} K)`),
    ],
    'a square needs no absolute value': 'abs(x) * abs(x) => x * x',
  }),
  ...rules(INTS, {
    'a power of two multiplies by shifting': ['x * C => x << ctz(C) if pow2(C)', 'x * (1 << n) => x << n'],
    'a shift joins a constant factor': [
      '(x << C) * K => x * (K << C)',
      '(x * K) << C => x * (K << C)',
      '-x << C => x * (-1 << C)',
      '(x << C) + x => x * ((1 << C) + 1)',
      '(x << C) - x => x * ((1 << C) - 1)',
      each('+ -', (op) => `(x << C) ${op} (x << K) => x * ((1 << C) ${op} (1 << K))`),
    ],
    'a negative factor is a subtraction': 'y + x * C -> y - x * -C if pow2(-C)',
    'a product of booleans is an and': 'x * y => x & y if bool(x), bool(y)',
    'what a quotient leaves is the remainder': [
      'x - (x /u y) * y => x %u y',
      'x - (x /s y) * y => x %s y if y != -1',
      'x - (x /s y) * y => x %s y if x != MIN',
      'x + (x /u C) * -C => x %u C',
      'x + (x /s C) * -C => x %s C if C != -1',
    ],
    'digits recombine into one remainder': [
      'x %u C + x /u C %u K * C => x %u (C * K) if fitsU(C * K)',
      'x %s C + x /s C %s K * C => x %s (C * K) if C >s 0, K >s 0, fitsS(C * K)',
      'x %u C + x /u C * C => x if C != 0',
    ],
    'remainders merge with masks and shifts': [
      'x %u C & K => x & K if C != 0, pow2(K + 1), C & K == 0',
      'x %u C + (x /u C & K) * C => x %u (C * (K + 1)) if pow2(K + 1), fitsU(C * (K + 1))',
      each('+ |', (op) => `(x & ~(-1 << C)) ${op} ((x >>u C) %u K << C) => x %u (K << C) if fitsU(K << C)`),
    ],
    'dividing by one does nothing': [each('/u /s', (op) => `x ${op} 1 => x`), each('%u %s', (op) => `x ${op} 1 => 0`)],
    'a value divides itself once': [
      each('/u /s', (op) => `x ${op} x => 1 if x != 0`),
      each('%u %s', (op) => `x ${op} x => 0 if x != 0`),
    ],
    'zero divides to zero': each('/u /s %u %s', (op) => `0 ${op} x => 0 if x != 0`),
    'one divides only by one': ['1 /u x => wide(x == 1) if x != 0', '1 %u x => wide(x != 1) if x != 0'],
    'a common factor of a quotient cancels': [
      'x /u (x * y) => 1 /u y if x != 0, fitsU(x * y)',
      '(x * y) /u y => x if y != 0, fitsU(x * y)',
    ],
    'unsigned divisors gather': [
      'x /u C /u K => x /u (C * K) if fitsU(C * K)',
      '(x >>u C) /u K => x /u (K << C) if fitsU(K << C)',
      'x /u K >>u C => x /u (K << C) if fitsU(K << C)',
    ],
    'signed divisors gather': 'x /s C /s K => x /s (C * K) if fitsS(C * K), C != -1',
    'an unsigned factor and divisor reduce': [
      '(x * C) /u K => x * (C /u K) if C %u K == 0, fitsU(x * C)',
      '(x * C) /u K => x /u (K /u C) if K %u C == 0, fitsU(x * C)',
      '(x * C) >>u K => x * (C >>u K) if C >>u K << K == C, fitsU(x * C)',
    ],
    'a signed factor and divisor reduce': [
      '(x * C) /s K => x * (C /s K) if K >s 0, C %s K == 0, fitsS(x * C)',
      '(x * C) /s K => x /s (K /s C) if C >s 0, K >s 0, K %s C == 0, fitsS(x * C)',
    ],
    'a shift and a divisor reduce': each('u:U s:S', (s, S) => {
      const divides = `K >${s} 0, K %${s} (1 << C) == 0, fits${S}(1 << C)`;
      return `(x << C) /${s} K => x /${s} (K /${s} (1 << C)) if ${divides}, fits${S}(x << C)`;
    }),
    'a common shift of a quotient cancels': each('u:U s:S', (s, S) => [
      `(x << C) /${s} (y << C) => x /${s} y if fits${S}(x << C), fits${S}(y << C)`,
      `(x << C) /${s} x => 1 << C if x != 0, fits${S}(1 << C), fits${S}(x << C)`,
    ]),
    'rounding down first changes no quotient': ['(x - x %u y) /u y => x /u y', '(x - x %s y) /s y => x /s y'],
    'a power of two divides by shifting': ['x /u C => x >>u ctz(C) if pow2(C)', 'x /u (1 << n) => x >>u n'],
    'a choice of divisors is a choice of results': each(
      '/u %u',
      (op) => `x ${op} sel(c, C, K) -> sel(c, x ${op} C, x ${op} K) if C != 0, K != 0`,
    ),
    'a huge divisor is a comparison': ['x /u C => wide(x >=u C) if C <s 0', 'x /s MIN => wide(x == MIN)'],
    'a smaller dividend is its own remainder': ['x %u y => x if x <u y', 'x /u y => 0 if x <u y'],
    'non-negative division is unsigned': each('/ %', (op) => `x ${op}s y ~> x ${op}u y if x >=s 0, y >=s 0`),
    'an exact signed division is a shift': 'x /s C => x >>s ctz(C) if pow2(C), C >s 0, x & C - 1 == 0',
    'dividing by minus one negates': 'x /s -1 => -x if x != MIN',
    'negation moves into a divisor': [
      '-x /s C => x /s -C if x != MIN',
      '-(x /s C) => x /s -C if C != 1, C != -1, C != MIN',
    ],
    'a power of two leaves a masked remainder': ['x %u C => x & C - 1 if pow2(C)', 'x %u (1 << n) => x & ~(-1 << n)'],
    'a remainder of a remainder is one': ['x %u C %u K => x %u K if C != 0, C %u K == 0'],
    'a signed remainder of a remainder is one': 'x %s C %s K => x %s K if C >s 0, K >s 0, C %s K == 0',
    'the sign of a modulus does not matter': ['x %s -1 => 0', 'x %s C ~> x %s -C if C <s 0, C != MIN'],
    'divisibility by a power of two is a mask': '!(x %s C) => !(x & C - 1) if pow2(C)',
  }),
  ...rules(I64_ONLY, {
    'an unsigned division of extensions is narrow': each('/u %u', (op) => [
      `zext(a) ${op} zext(b) => zext(a ${op} b)`,
      `zext(a) ${op} C ~> zext(a ${op} wrap(C)) if C <=u 0xffffffff`,
    ]),
    'a signed division of an extension is narrow': each(
      '/s %s',
      (op) => `sext(a) ${op} C ~> sext(a ${op} wrap(C)) if C == sext(wrap(C)), C != -1`,
    ),
  }),
  ...rules(
    INTS,
    {
      'a division that returns had a divisor': [
        each('/u /s', (op) => `x ${op} x => 1`),
        each('%u %s', (op) => `x ${op} x => 0`),
        each('/u /s %u %s', (op) => `0 ${op} x => 0`),
        '1 /u x => wide(x == 1)',
        '1 %u x => wide(x != 1)',
      ],
      'a signed division that returns did not overflow': ['x /s -1 => -x', 'x - (x /s y) * y => x %s y'],
    },
    'traps-never-happen',
  ),
];
