/**
 * The stages, in order.
 *
 *   read ─ [requested passes] ─ strip ─ module passes ⇄ (lift ─ passes ⇄ folds ─ lower ─ polish) ─ pack ─ check
 */
import { LOCALS_OVER_BUDGET } from './flow/webs.js';
import type { Progress } from './options.js';
import { pack } from './pack/pack.js';
import { addFallback, type Context, optimizingStage, uses } from './stages/context.js';
import { advance, type Draft, latestAcceptable, type Stage } from './stages/drafts.js';
import { openModule } from './stages/open.js';
import { optimizeInRounds } from './stages/rounds.js';
import { strip } from './stages/strip.js';
import { sizeWithoutCustomSections } from './wasm/encode-module.js';

export interface Run extends Pick<Context, 'settings' | 'pool' | 'report' | 'measure'> {
  onProgress(progress: Progress): void;
}

/** Packing may spend the raw bytes that optimizing saved. Custom sections have no say, so `--strip` changes no code. */
function packWithin(start: Draft): Stage {
  return (program, { settings, pool, progress, report }) => {
    if (!uses(settings, 'pack')) return program;
    const onOverBudget = (count: number): void =>
      addFallback(report.fallbacks, { stage: 'pack', reason: LOCALS_OVER_BUDGET, count });
    return pack(program, { ...settings, pool, progress, onOverBudget }, sizeWithoutCustomSections(start.program));
  };
}

async function runStages(start: Draft, features: Context['features'], run: Run): Promise<Draft> {
  const during = (stage: string, from: number, to: number): Context => {
    const progress = (fraction: number): void => run.onProgress({ stage, fraction: from + fraction * (to - from) });
    progress(0);
    return { ...run, features, progress };
  };
  const stripped = await advance(start, 'strip', strip, during('reading', 0, 0.05));
  const optimizing = optimizingStage(run.settings);
  const optimized = await advance(stripped, optimizing, optimizeInRounds, during('optimizing', 0.05, 0.5));
  const packed = await advance(optimized, 'pack', packWithin(start), during('packing', 0.5, 0.9));
  return latestAcceptable(packed, start, during('checking', 0.9, 1));
}

export async function optimizeModule(input: Uint8Array, run: Run): Promise<Uint8Array> {
  const { settings, pool } = run;
  const opened = await openModule(input, run);
  if (!opened) return input;
  const { start, features } = opened;
  // A spare core compresses the input for the check. A fast run's workers leave none until the output is compressed.
  if (pool.threads === 1 || settings.effort !== 'fast') void run.measure(start.bytes);

  const givenUp = ({ fallbacks }: Draft['report']): number =>
    fallbacks.reduce((sum, { stage, count }) => sum + (stage === 'module' ? count : 0), 0);
  let output = await runStages(start, features, run);
  if (givenUp(output.report) > givenUp(start.report)) {
    // The function passes were given up with the module passes, and may do well alone.
    const fallbacks = [...start.report.fallbacks.filter(({ stage }) => stage !== 'module')];
    fallbacks.push(...output.report.fallbacks.filter(({ stage }) => stage === 'module'));
    const again = { ...run, settings: { ...settings, without: [...settings.without, 'module' as const] }, onProgress() {} };
    output = await runStages({ ...start, report: { ...start.report, fallbacks } }, features, again);
  }
  Object.assign(run.report, output.report);
  return output.bytes;
}
