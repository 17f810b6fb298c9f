/** Adds entries to the report of a run. */
import type { Settings } from '../options.js';
import type { Fallback, Report, StageName } from '../result.js';
import { messageOf } from './errors.js';

export function emptyReport({ goal, effort }: Settings, stages: readonly StageName[] = []): Report {
  const none = { raw: 0, gzip: 0, brotli: 0 };
  return {
    kind: 'optimize',
    version: 1,
    goal,
    effort,
    before: none,
    after: none,
    stages: stages.map((name) => ({ name, saved: 0 })),
    features: [],
    functions: { total: 0, lifted: 0, keptEarlier: 0, totalBytes: 0, liftedBytes: 0, unlifted: {} },
    verified: { checks: 'none', loweringBytes: 0, wholeBytes: 0, different: 0, undecided: {} },
    rules: {},
    removedSections: [],
    interfaceCheck: 'the module is unchanged',
    fallbacks: [],
    warnings: [],
  };
}

export function addFallback(fallbacks: Fallback[], fallback: Fallback): void {
  const { stage, reason, count } = fallback;
  const same = fallbacks.find((each) => each.stage === stage && each.reason === reason);
  if (same) same.count += count;
  else fallbacks.push({ ...fallback });
}

/** Records a fault that the run goes on without. With fall-backs off, it is thrown instead. */
export function recordFault(settings: Settings, fallbacks: Fallback[], stage: string, fault: unknown): void {
  if (!settings.fallbacks) throw fault;
  addFallback(fallbacks, { stage, reason: messageOf(fault), count: 1, fault: true });
}

/** A fault costs savings that the user expects, and a quiet run shows only warnings. */
export function warnOfFaults({ fallbacks, warnings }: Report): void {
  const faults = fallbacks.filter(({ fault }) => fault);
  for (const stage of new Set(faults.map((each) => each.stage))) {
    const [{ reason }, ...others] = faults.filter((each) => each.stage === stage);
    const more = others.length > 0 ? `, and ${others.length} more in the report` : '';
    warnings.push(`gave up work in the stage ${stage} after a fault, so the output may be larger: ${reason}${more}`);
  }
}

export function addCounts(totals: Record<string, number>, counts: Readonly<Record<string, number>>): void {
  for (const [name, count] of Object.entries(counts)) totals[name] = (totals[name] ?? 0) + count;
}

export function addSaving({ stages }: Report, name: StageName, saved: number): void {
  for (const stage of stages) if (stage.name === name) stage.saved += saved;
}
