/** Identities of the real numbers. On floats they can change rounding, signed zeros, infinities and NaNs. */
import { ALL_FLOATS, each, FLOAT_LANES, FLOATS, type Rule, rules } from '../language/rule.js';

export const fastMath: Rule[] = [
  ...rules(
    ALL_FLOATS,
    {
      'a float identity does nothing': each('+:0 +:-0 -:0 *:1 /:1', (op, idle) => `x ${op} ${idle} => x`),
      'a float is negated by neg': ['0 - x => -x', 'x * -1 => -x', 'x / -1 => -x'],
      'a float cancels itself': [
        'x - x => 0',
        'x * 0 => 0',
        'x / x => 1',
        '(x + y) - x => y',
        '(x - y) + y => x',
        'x - (x + y) => -y',
      ],
      'float constants gather': [
        '(x + C) + K => x + (C + K)',
        '(x - C) + K => x + (K - C)',
        '(x + C) - K => x + (C - K)',
        '(x - C) - K => x - (C + K)',
        '(C - x) + K => (C + K) - x',
        'K - (x + C) => (K - C) - x',
        '(x * C) * K => x * (C * K)',
        '(x / C) * K => x * (K / C)',
        '(x * C) / K => x * (C / K)',
        '(C / x) * K => (C * K) / x',
        'x * C + x => x * (C + 1)',
        'x * C - x => x * (C - 1)',
      ],
      'neg moves into a float sum': ['-(x - y) => y - x', '-(x + C) => -C - x'],
      'a float divisor is a reciprocal': 'x / C => x * (1 / C)',
      'float divisors gather': ['(x / y) / z => x / (y * z)', 'x / (y / z) => (x * z) / y'],
      'a float factor cancels': [
        'x / (x * y) => 1 / y',
        '(x * y) / y => x',
        '(x / y) * y => x',
        'x * (1 / y) => x / y',
      ],
      'square roots multiply': ['sqrt(x) * sqrt(x) => x', 'sqrt(x) * sqrt(y) => sqrt(x * y)', 'x / sqrt(x) => sqrt(x)'],
      'a common float factor is factored out': each('+ -', (op) =>
        each('* /', (by) => `x ${by} z ${op} y ${by} z => (x ${op} y) ${by} z`),
      ),
      'an interpolation needs one product': 'y * (1 - t) + x * t => y + t * (x - y)',
    },
    'fast-math',
  ),
  ...rules([FLOATS[0]], { 'demote undoes promote': 'demote(promote(x)) => x' }, 'fast-math'),
  ...rules(
    FLOAT_LANES,
    {
      'lane sums merge':
        '(extract_lane(v, I) + extract_lane(v, J)) + (extract_lane(w, I) + extract_lane(w, J)) => extract_lane(v + w, I) + extract_lane(v + w, J)',
    },
    'fast-math',
  ),
];
