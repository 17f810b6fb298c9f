/** Keeps, through all stages, which functions the checks have not shown equal. It is plain data, and each draft has its own. */

import type { Settings } from '../../options.js';
import type { Fallback, Report } from '../../result.js';
import { addCounts, addFallback } from '../../support/reporting.js';
import type { ProofFailure } from '../check-function.js';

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

export const idOf = ({ ids }: Coverage, func: number): number => (ids.length > 0 ? (ids[func] ?? -1) : func);

export function noteUndecided(coverage: Coverage, check: Check, func: number, reason: string): void {
  const [{ reasons }, id] = [coverage, idOf(coverage, func)];
  for (const each of new Set([check, 'whole'] as const)) if (!reasons[each].has(id)) reasons[each].set(id, reason);
}

/** A caller that takes in the code of a callee that is not decided is not decided either. */
export function inheritUndecided(coverage: Coverage, to: number, from: number): void {
  const [caller, callee] = [idOf(coverage, to), idOf(coverage, from)];
  for (const each of Object.values(coverage.reasons)) {
    const reason = each.get(callee);
    if (reason !== undefined && !each.has(caller)) each.set(caller, reason);
  }
}

/** Whether code that failed its check must make way for an earlier form. With fall-backs off, code that is wrong throws. */
export function isRefused(failure: ProofFailure, where: string, { fallbacks, onlyVerified }: Settings): boolean {
  if (failure.isDifferent && !fallbacks) throw new Error(`${where}: ${failure.reason}`);
  return failure.isDifferent || onlyVerified;
}

/** The fall-back for a function that was found different has its id, until `addVerified` has counted it. */
interface Refusal extends Fallback {
  differentId?: number;
}

/** `func` is the function's id, which for one of the input is its index there. */
export function noteRefusal(fallbacks: Fallback[], stage: string, failure: ProofFailure & { func: number }): void {
  const { isDifferent, reason, func } = failure;
  const what = isDifferent ? `function ${func} was found different` : 'a function was not shown equal';
  const refusal: Refusal = { stage, reason: `${what}, so it keeps earlier code (${reason})`, count: 1 };
  addFallback(fallbacks, isDifferent ? Object.assign(refusal, { differentId: func }) : refusal);
}

/** Adds a module's account to the report, which in a component has those of other modules. */
export function addVerified(
  { verified, fallbacks }: Report,
  coverage: Coverage,
  totalBytes: number,
  { verify }: Settings,
): void {
  const { isOn, bytes, reasons } = coverage;
  const refusals = (fallbacks as Refusal[]).filter(({ differentId }) => differentId !== undefined);
  verified.different += new Set(refusals.map(({ differentId }) => differentId)).size;
  for (const refusal of refusals) delete refusal.differentId;
  if (!isOn) return;
  const shownBy = (check: Check): number =>
    [...reasons[check].keys()].reduce((rest, id) => rest - (bytes.get(id) ?? 0), totalBytes);
  verified.checks = verify ? 'whole' : 'lowering';
  verified.loweringBytes += shownBy('lowering');
  verified.wholeBytes += verify ? shownBy('whole') : 0;
  for (const [id, reason] of reasons[verified.checks])
    if (bytes.has(id)) addCounts(verified.undecided, { [reason]: 1 });
}
