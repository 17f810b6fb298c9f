/** What the optimizer's analyses know of a function, for the checker to try. */
import { DemandedBits } from '../../analysis/demanded.js';
import { isUnknown } from '../../analysis/fact.js';
import { Facts } from '../../analysis/facts.js';
import { isInteger, shapeOfType } from '../../analysis/shapes.js';
import { Dominators } from '../../ir/dominators.js';
import { type Func, Ir } from '../../ir/ir.js';
import type { Hint } from '../flow/flow.js';
import type { Hints } from '../flow/from-ssa.js';

/** It may add constants to `func`. */
export function hintsFor(func: Func): Hints {
  const dominators = new Dominators(func);
  const [facts, demanded] = [new Facts(func, dominators), new DemandedBits(dominators.order, func.valueCount)];
  const hints = new Map<number, Hint>();
  for (const block of func.blocks) {
    const isHeader = block.preds.some(({ from }) => dominators.dominates(block, from));
    for (const value of [...block.phis, ...block.instructions()].filter(({ type }) => isInteger(type))) {
      const bits = demanded.of(value);
      if (bits !== shapeOfType(value.type).mask) hints.set(value.id, { demanded: bits });
      const fact = isHeader && value.op === Ir.phi ? facts.at(value, block) : undefined;
      if (!fact || isUnknown(fact)) continue;
      const { ones, zeros, umin, umax, smin, smax } = fact;
      const range = { ones, possible: ~zeros, min: umin, max: umax, least: smin, most: smax };
      hints.set(value.id, { ...hints.get(value.id), range });
    }
  }
  return hints;
}
