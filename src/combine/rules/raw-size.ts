/** Shorter forms of common idioms. They compress worse than the idioms do, so only the goal `raw` uses them. */
import { I32_ONLY, INTS, type Rule, rules } from '../language/rule.js';

export const rawSize: Rule[] = [
  ...rules(INTS, {
    'a select of a value and zero is a product': 'sel(b, x, 0) => x * wide(b) if bool(b)',
  }),
  ...rules(I32_ONLY, {
    'a tested end bit is a count of zeros': [
      'test(x & 1) => test(!ctz(x))',
      'test(x <s 0) => test(!clz(x))',
      'test(x >=s 0) => test(clz(x))',
    ],
  }),
];
