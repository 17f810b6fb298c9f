import { LOCALS_OVER_BUDGET } from '../flow/webs.js';
import type { Effort } from '../options.js';
import { pack } from '../pack/pack.js';
import { addFallback, uses } from './context.js';
import type { Stage } from './drafts.js';

/** The stage that packs with this effort, and keeps the file within `rawLimit` bytes. */
export function packing(effort: Effort, rawLimit: number): Stage {
  return (module, { settings, pool, progress, report }) => {
    if (!uses(settings, 'pack')) return module;
    const onOverBudget = (count: number): void =>
      addFallback(report.fallbacks, { stage: 'pack', reason: LOCALS_OVER_BUDGET, count });
    return pack(module, { goal: settings.goal, effort, pool, progress, onOverBudget }, rawLimit);
  };
}
