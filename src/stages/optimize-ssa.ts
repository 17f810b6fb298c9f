/** The passes over one function's SSA, in order. */
import type { Budget } from '../ir/budget.js';
import type { Func } from '../ir/ir.js';
import { assertValid } from '../ir/verify.js';
import type { Part, Settings } from '../options.js';
import { removeDeadCode } from '../passes/dead-code.js';
import { foldOffsets } from '../passes/fold-offsets.js';
import { forwardLoads } from '../passes/forward-loads.js';
import { mergeTails } from '../passes/merge-tails.js';
import { numberValues } from '../passes/number-values.js';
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

export function optimizeSsa(func: Func, { settings, budget }: SsaContext): void {
  const { goal, effort, trapsNeverHappen } = settings;
  const tidy = (): void => {
    simplifyFlow(func);
    removeDeadCode(func, trapsNeverHappen);
    if (!settings.fallbacks) assertValid(func);
  };
  const run = (part: Part, pass: () => boolean, name = ''): boolean => {
    const changed = uses(settings, part) && !process.env.NO?.split(',').includes(name) && pass();
    if (changed) tidy();
    return changed;
  };

  tidy();
  for (let round = 0, changed = true; changed && round < MAX_ROUNDS[effort]; round++) {
    changed = [
      run('passes', () => threadBranches(func, () => undefined, budget), 'thread'),
      run('passes', () => numberValues(func, goal), 'gvn'),
      run('passes', () => foldOffsets(func), 'offsets'),
      run('passes', () => forwardLoads(func, goal)),
    ].includes(true);
  }
  for (const exact of [true, false]) {
    for (
      let round = 0;
      round < MAX_ROUNDS[effort] && run('passes', () => mergeTails(func, exact, goal), `tails${exact}`);
    )
      round++;
  }
}
