/** Keeps, through all stages, which functions the checks have not shown equal. It is plain data, and each draft has its own. */

import type { Settings } from '../../options.js';
import type { Fallback, Report } from '../../result.js';
import { addCounts, addFallback } from '../../support/reporting.js';
import type { Doubt } from '../check-function.js';

/** `lowering` is from the optimized SSA on. `whole` takes that in, and all before it. */
export type Check = 'lowering' | 'whole';

export interface Coverage {
  /** Whether the lowering check is on. */
  isOn: boolean;
  /** By id: the function's share of `functions.totalBytes`, and why each check has not shown it equal. */
  bytes: Map<number, number>;
  reasons: Record<Check, Map<number, string>>;
  /** The id of each function, once that is no longer its index. */
  ids: number[];
}

export const emptyCoverage = (): Coverage => ({
  isOn: false,
  bytes: new Map(),
  reasons: { lowering: new Map(), whole: new Map() },
  ids: [],
});

export function noteUndecided({ reasons, ids }: Coverage, check: Check, func: number, reason: string): void {
  const id = ids.length > 0 ? (ids[func] ?? -1) : func;
  for (const each of new Set([check, 'whole'] as const)) if (!reasons[each].has(id)) reasons[each].set(id, reason);
}

/** A caller that takes in a callee's code takes in its doubts. */
export function inheritDoubts({ reasons }: Coverage, caller: number, callee: number): void {
  for (const each of Object.values(reasons)) {
    const reason = each.get(callee);
    if (reason !== undefined && !each.has(caller)) each.set(caller, reason);
  }
}

/** Whether code with this doubt must make way for an earlier form. With fall-backs off, code that is wrong throws. */
export function isRefused(doubt: Doubt, where: string, { fallbacks, onlyVerified }: Settings): boolean {
  if (doubt.isDifferent && !fallbacks) throw new Error(`${where}: ${doubt.reason}`);
  return doubt.isDifferent || onlyVerified;
}

const FOUND_DIFFERENT = 'found different, so it keeps earlier code';

export function noteRefusal(fallbacks: Fallback[], stage: string, { isDifferent, reason }: Doubt): void {
  const what = isDifferent ? FOUND_DIFFERENT : 'not shown equal, so it keeps earlier code';
  addFallback(fallbacks, { stage, reason: `a function was ${what} (${reason})`, count: 1 });
}

/** Adds a module's account to the report, which in a component has those of other modules. */
export function addVerified(
  { verified, fallbacks }: Report,
  coverage: Coverage,
  totalBytes: number,
  { verify }: Settings,
): void {
  const { isOn, bytes, reasons } = coverage;
  if (!isOn) return;
  const shownBy = (check: Check): number =>
    [...reasons[check].keys()].reduce((rest, id) => rest - (bytes.get(id) ?? 0), totalBytes);
  verified.checks = verify ? 'whole' : 'lowering';
  verified.loweringBytes += shownBy('lowering');
  verified.wholeBytes += verify ? shownBy('whole') : 0;
  verified.different = fallbacks.reduce(
    (sum, { reason, count }) => sum + (reason.includes(FOUND_DIFFERENT) ? count : 0),
    0,
  );
  for (const [id, reason] of reasons[verified.checks])
    if (bytes.has(id)) addCounts(verified.undecided, { [reason]: 1 });
}
