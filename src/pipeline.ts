/** The stages, in order. */
import type { Measure } from './compress.js';
import { InputError, UnknownProposalError } from './errors.js';
import { hasDebugInfo } from './input/custom-sections.js';
import { readModule } from './input/read.js';
import type { Progress } from './options.js';
import { pack } from './pack/pack.js';
import { addFallback, type Context, uses } from './stages/context.js';
import { Drafts } from './stages/drafts.js';
import { findFunction, optimizeFunctions } from './stages/functions.js';
import { runModulePasses, runRequestedPasses } from './stages/module-passes.js';
import { strip } from './stages/strip.js';
import { encodeModule } from './wasm/encode-module.js';

export interface Run extends Pick<Context, 'settings' | 'pool' | 'report'> {
  measure: Measure;
  onProgress(progress: Progress): void;
}

function leaveAlone(bytes: Uint8Array, { report }: Run, reason: string): Uint8Array {
  report.warnings.push(`left unchanged: ${reason}`);
  addFallback(report.fallbacks, { stage: 'read', reason, count: 1 });
  return bytes;
}

export async function optimizeModule(input: Uint8Array, run: Run): Promise<Uint8Array> {
  const { settings, report } = run;
  let read: ReturnType<typeof readModule>;
  try {
    read = readModule(input);
  } catch (error) {
    if (error instanceof UnknownProposalError && settings.firstPasses.length === 0)
      return leaveAlone(input, run, error.message);
    throw error;
  }
  const context: Context = { ...run, features: read.features, progress: () => {} };
  const begin = (stage: string, from: number, to: number): void => {
    context.progress = (fraction) => run.onProgress({ stage, fraction: from + fraction * (to - from) });
    context.progress(0);
  };
  report.features = [...new Set([...report.features, ...read.features])].sort();
  if (settings.keepDebugInfo && hasDebugInfo(read.module)) {
    const [pass] = settings.firstPasses;
    if (pass) throw new InputError(`--${pass} would make stale the debug information that is to be kept`);
    return leaveAlone(input, run, 'its debug information is to be kept');
  }

  let start = { module: read.module, bytes: input };
  if (settings.firstPasses.length > 0) {
    const module = await runRequestedPasses(start.module, context);
    start = { module, bytes: encodeModule(module) };
    report.stages.push({ name: 'requested', saved: input.length - start.bytes.length });
  }
  const removedBefore = report.removedSections.length;
  const drafts = new Drafts(start, context);
  await drafts.add('strip', strip);
  begin('module passes', 0.02, 0.2);
  if (settings.effort !== 'fast' && uses(settings, 'binaryen') && settings.printIr === undefined)
    await drafts.add('binaryen', runModulePasses);
  begin('functions', 0.2, 0.5);
  const printed = settings.printIr === undefined ? undefined : findFunction(start.module, settings.printIr);
  await drafts.add('functions', (module) => optimizeFunctions(module, context, printed));
  if (process.env.TWICE) { await drafts.add('binaryen', runModulePasses); await drafts.add('functions', optimizeFunctions); }
  begin('pack', 0.5, 0.9);
  // Stripped sections are no saving of ours, so packing may not spend their bytes.
  const rawLimit = report.removedSections
    .slice(removedBefore)
    .reduce((size, { bytes }) => size - bytes, start.bytes.length);
  if (uses(settings, 'pack'))
    await drafts.add('pack', (module) => pack(module, settings, run.pool, context.progress, rawLimit));
  begin('check', 0.9, 1);
  return drafts.choose(run.measure);
}
