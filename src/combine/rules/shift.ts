/** Shifts and rotates. Counts are taken modulo the width. */
import { ALL_INTS, each, I32_ONLY, INTS, type Rule, rules } from '../language/rule.js';

const SHIFTS = '<< >>u >>s';
const SWAPPED_BYTES = 'rotr(x & 0xff00ff, 8) | rotl(x, 8) & 0xff00ff';

export const shift: Rule[] = [
  ...rules(ALL_INTS, {
    'a constant count is reduced': [
      each(SHIFTS, (op) => [`x ${op} 0 => x`, `x ${op} C ~> x ${op} (C & N - 1) if C >=u N`]),
      each('rotl rotr', (op) => [`${op}(x, 0) => x`, `${op}(x, C) ~> ${op}(x, C & N - 1) if C >=u N`]),
    ],
    'a count needs no mask': [
      each(SHIFTS, (op) => `x ${op} (n & C) => x ${op} n if C & N - 1 == N - 1`),
      each('rotl rotr', (op) => `${op}(x, n & C) => ${op}(x, n) if C & N - 1 == N - 1`),
    ],
    'constant counts gather': [
      each(SHIFTS, (op) => `x ${op} C ${op} K => x ${op} C + K if C <u N, K <u N - C`),
      each('<< >>u', (op) => `x ${op} C ${op} K => 0 if C <u N, K <u N, C + K >=u N`),
      'x >>s C >>s K => x >>s N - 1 if C <u N, K <u N, C + K >=u N',
    ],
    'a common count is factored out': each(SHIFTS, (shift) =>
      each('& | ^', (op) => `(x ${shift} n) ${op} (y ${shift} n) => (x ${op} y) ${shift} n`),
    ),
    'the sign bit needs no signed shift': 'x >>s n >>u N - 1 => x >>u N - 1',
  }),
  ...rules(INTS, {
    'shifting out and back is a mask': [
      each('>>u >>s', (op) => `x ${op} C << C => x & -1 << C`),
      'x << C >>u C => x & -1 >>u C',
    ],
    'opposite shifts that lose nothing cancel': [
      'x << C >>u K => x << C - K if K <=u C, C <u N, fitsU(x << C)',
      'x << C >>u K => x >>u K - C if C <u K, K <u N, fitsU(x << C)',
      'x << C >>s K => x << C - K if K <=u C, C <u N, fitsS(x << C)',
      'x << C >>s K => x >>s K - C if C <u K, K <u N, fitsS(x << C)',
      each('>>u >>s', (op) => [
        `x ${op} C << K => x << K - C if C <=u K, K <u N, x & ~(-1 << C) == 0`,
        `x ${op} C << K => x ${op} C - K if K <u C, C <u N, x & ~(-1 << C) == 0`,
      ]),
    ],
    'opposite shifts cancel in the bits that are read': [
      each('>>u >>s', (op) => [
        `x << C ${op} K => x << C - K if K <=u C, C <u N, USED & ~(-1 >>u K) == 0`,
        `x << C ${op} K => x >>u K - C if C <u K, K <u N, USED & ~(-1 >>u K) == 0`,
        `x ${op} C << K => x << K - C if C <=u K, K <u N, USED & ~(-1 << K) == 0`,
        `x ${op} C << K => x ${op} C - K if K <u C, C <u N, USED & ~(-1 << K) == 0`,
      ]),
    ],
    'shifts merge across a mask': [
      '(x >>u C & M) << K => x << K - C & M << K if C <=u K, K <u N, M & ~(-1 >>u C) == 0',
      '(x >>u C & M) << K => x >>u C - K & M << K if K <u C, C <u N, M & ~(-1 >>u C) == 0',
      '(x << C & M) << K => x << C + K & M << K if C <u N, K <u N - C',
      '(x >>u C & M) >>u K => x >>u C + K & M >>u K if C <u N, K <u N - C',
    ],
    'a mask goes where it is shorter': [
      '(x & M) >>u C => x >>u C & M >>u C',
      'x << C & M => (x & M >>s C) << C',
      'x << C & M => (x & M >>u C) << C',
      'x >>u C & M => (x & M << C) >>u C',
      '(x & M) << C => x << C & M << C',
    ],
    'a shift distributes to meet a constant': [
      '(x + C << K) + L => (x << K) + ((C << K) + L)',
      '((x + C << K) + y) + L => ((x << K) + y) + ((C << K) + L)',
      '((x << C) + L) << K => (x << C + K) + (L << K) if C <u N, K <u N - C',
    ],
    'a constant goes where it is shorter': [
      '(x << K) + L => x + (L >>s K) << K if L >>s K << K == L',
      'x * K + L => (x + L /s K) * K if L /s K * K == L',
    ],
    'a signed shift of a non-negative value is unsigned': [
      'x >>s n ~> x >>u n if x >=s 0',
      'x >>s C ~> x >>u C if USED & ~(-1 >>u C) == 0',
    ],
    'opposite shifts are a rotate': [
      each('| + ^', (op) => `(x << C) ${op} (x >>u N - C) => rotl(x, C) if C - 1 <u N - 1`),
      each('N 0', (whole) => [
        `x << n | x >>u ${whole} - n => rotl(x, n)`,
        `x >>u n | x << ${whole} - n => rotr(x, n)`,
      ]),
    ],
    'a rotate by a negated count goes the other way': each('N 0', (whole) => [
      `rotl(x, ${whole} - n) => rotr(x, n)`,
      `rotr(x, ${whole} - n) => rotl(x, n)`,
    ]),
    'a rotated hole is a cleared bit': '~(1 << n) => rotl(-2, n)',
  }),
  ...rules(I32_ONLY, {
    'a byte swap is two rotates': ['(x & 0xff00) << 8', 'x << 8 & 0xff0000'].map((third) => [
      `(x << 24 | ${third}) | (x >>u 8 & 0xff00 | x >>u 24) => ${SWAPPED_BYTES}`,
      `x << 24 | ${third} | x >>u 8 & 0xff00 | x >>u 24 => ${SWAPPED_BYTES}`,
      `x >>u 24 | x >>u 8 & 0xff00 | ${third} | x << 24 => ${SWAPPED_BYTES}`,
    ]),
  }),
];
