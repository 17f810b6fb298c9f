/** And, or and xor. */
import { ALL_INTS, each, I32_ONLY, INTS, type Rule, rules } from '../language/rule.js';

export const logic: Rule[] = [
  ...rules(ALL_INTS, {
    'logic with all or no bits is trivial': ['x & 0 => 0', 'x & -1 => x', 'x | 0 => x', 'x | -1 => -1', 'x ^ 0 => x'],
    'logic of a value with itself is trivial': [
      'x & x => x',
      'x | x => x',
      'x ^ x => 0',
      'x & ~x => 0',
      'x | ~x => -1',
      '~~x => x',
    ],
    'logic constants gather': each('& | ^', (op) => [
      `(x ${op} C) ${op} K => x ${op} (C ${op} K)`,
      `(x ${op} C) ${op} (y ${op} K) => (x ${op} y) ${op} (C ${op} K)`,
      `((x ${op} C) ${op} y) ${op} K => (x ${op} y) ${op} (C ${op} K)`,
    ]),
    'a repeated operand is absorbed': [
      '(x & y) & x => x & y',
      '(x | y) | x => x | y',
      '(x ^ y) ^ x => y',
      '(x | y) & x => x',
      '(x & y) | x => x',
      '(x ^ y) | x => x | y',
      '(~x | y) & x => x & y',
      '(~x & y) | x => x | y',
      '(x ^ z) ^ (y ^ z) => x ^ y',
    ],
    'and, or and xor make each other': [
      '(x & y) ^ (x | y) => x ^ y',
      '(x & y) | (x ^ y) => x | y',
      '(x & y) ^ (x ^ y) => x | y',
      '(x | y) ^ (x ^ y) => x & y',
      '(x | y) & ~(x & y) => x ^ y',
      '(x & ~y) | (~x & y) => x ^ y',
    ],
    'a common mask is factored out': [
      each('& | ^', (op) => `(x & z) ${op} (y & z) => (x ${op} y) & z`),
      '(x | z) & (y | z) => (x & y) | z',
    ],
    'complements move outward': [
      '~x & ~y -> ~(x | y)',
      '~x | ~y -> ~(x & y)',
      '~x ^ ~y -> x ^ y',
      '~(~x & y) -> x | ~y',
      '~(~x | y) -> x & ~y',
      '~(~x ^ y) -> x ^ y',
      '~(~x >>s n) -> x >>s n',
    ],
    'a masked merge is three ops': '(x & m) | (y & ~m) => ((x ^ y) & m) ^ y',
  }),
  ...rules(INTS, {
    'a mask that clears nothing is dropped': ['x & C => x if x & ~C == 0', 'x & y => x if bool(x), y & 1 == 1'],
    'setting bits that are set is dropped': 'x | C => x if x & C == C',
    'a mask hides the bits of an inner constant': [
      each('| ^', (op) => `(x ${op} y) & C => x & C if y & C == 0`),
      '(x | C) & K => K if C & K == K',
      '(x & C) | K => x | K if C | K == -1',
      '(x | C) ^ C => x & ~C',
      '(x ^ C) | K => x | K if C & ~K == 0',
    ],
    'logic on unread bits is dropped': [
      'x & C => x if x & (USED & ~C) == 0',
      each('| ^', (op) => `x ${op} y => x if y & USED == 0`),
    ],
    'a result with no read bit is a constant': ['x & C => 0 if C & USED == 0', 'x | C => -1 if ~C & USED == 0'],
    'a mask sheds its unread bits': each('& | ^', (op) => [
      `x ${op} C => x ${op} (C & USED)`,
      `x ${op} C => x ${op} (C | ~USED)`,
    ]),
    'a mask sheds the bits that are clear anyway': each(
      '8 16',
      (n) => `x & C => x & (C << N - ${n} >>s N - ${n}) if x >>u ${n} == 0`,
    ),
  }),
  ...rules(I32_ONLY, {
    'flipping a boolean is eqz': ['b ^ 1 => !b if bool(b)', '~x & 1 => !(x & 1)', '(x ^ 1) & 1 => !(x & 1)'],
    'eqz of eqz of a boolean is dropped': '!!b => b if bool(b)',
    'opposites of booleans merge': ['!a | !b => !(a & b) if bool(a), bool(b)'],
  }),
];
