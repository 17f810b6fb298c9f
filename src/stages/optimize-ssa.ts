/** The passes over one function's SSA, in order. */
import { combine } from '../combine/combine.js';
import type { Budget } from '../ir/budget.js';
import type { Func } from '../ir/ir.js';
import { assertValid } from '../ir/verify.js';
import type { Part, Settings } from '../options.js';
import { removeDeadCode } from '../passes/dead-code.js';
import { foldOffsets } from '../passes/fold-offsets.js';
import { formSwitches } from '../passes/form-switches.js';
import { forwardLoads } from '../passes/forward-loads.js';
import { ifToSelect } from '../passes/if-to-select.js';
import { mergeBranches } from '../passes/merge-branches.js';
import { mergeTails } from '../passes/merge-tails.js';
import { numberValues } from '../passes/number-values.js';
import { reuseTested } from '../passes/reuse-tested.js';
import { simplifyFlow } from '../passes/simplify-flow.js';
import { threadBranches } from '../passes/thread-branches.js';
import type { Feature } from '../wasm/types.js';
import { uses } from './context.js';

const MAX_ROUNDS = { fast: 1, normal: 3, max: 6 };

export interface SsaContext {
  settings: Settings;
  features: ReadonlySet<Feature>;
  fired: Record<string, number>;
  budget: Budget;
}

/** The part that it belongs to, and the pass, which says whether it changed anything. */
type Pass = [Part, () => boolean];

export function optimizeSsa(func: Func, { settings, features, fired, budget }: SsaContext): void {
  const { goal, effort, fastMath, trapsNeverHappen } = settings;
  const tidy = (): void => {
    simplifyFlow(func);
    removeDeadCode(func, trapsNeverHappen);
    if (!settings.fallbacks) assertValid(func);
  };
  /** Goes round the passes until none has anything left to do. */
  const repeat = (...passes: Pass[]): void => {
    for (let step = 0, idle = 0; idle < passes.length && step < MAX_ROUNDS[effort] * passes.length; step++) {
      const [part, pass] = passes[step % passes.length];
      idle = uses(settings, part) && pass() ? 0 : idle + 1;
      if (idle === 0) tidy();
    }
  };

  tidy();
  repeat(
    ['passes', () => threadBranches(func, budget)],
    ['passes', () => numberValues(func, goal)],
    ['passes', () => foldOffsets(func)],
    ['passes', () => forwardLoads(func, goal)],
    ['folds', () => mergeBranches(func)],
    ['folds', () => combine(func, { features, goal, fastMath, trapsNeverHappen, fired })],
    ['passes', () => formSwitches(func)],
    ['folds', () => ifToSelect(func)],
  );
  // Last, since these hide constants from the folds.
  repeat(['passes', () => reuseTested(func)]);
  repeat(['passes', () => mergeTails(func, 'identical', goal)]);
  repeat(['passes', () => mergeTails(func, 'similar', goal)]);
}
