/** The matcher takes several spellings of a pattern, and only one is proved. These identities make that enough. */
import { IDIOMS } from '#src/combine/language/idioms.js';
import { INTS, type Rule, rules } from '#src/combine/language/rule.js';
import { OPS } from '#src/wasm/ops.js';

/** The prover has no meaning for the lane ops that no rule uses. */
const swaps = OPS.filter((op) => op.swapped && !/ext|dot|avgr|sat_s/.test(op.name) && op.shape);

export const SPELLINGS: readonly Rule[] = [
  ...rules(INTS, {
    idioms: Object.values(IDIOMS).map(([usual, ...others]) => others.map((other) => `${usual} => ${other}`)),
    'a constant is added or subtracted': 'x + C => x - -C',
  }),
  ...swaps.flatMap((op) => rules([op.shape], { swap: `${op.name}(x, y) => ${op.swapped.name}(y, x)` })),
];
