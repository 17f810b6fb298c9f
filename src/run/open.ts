/** Reads a module and does what must come before any optimizing. */

import { renewBuildId } from '../program/build-id.js';
import { hasDebugInfo } from '../program/custom-sections.js';
import { programOf } from '../program/program.js';
import { readModule } from '../program/read.js';
import { InputError, UnknownProposalError } from '../support/errors.js';
import { decodeModule } from '../wasm/decode-module.js';
import { encodeModule } from '../wasm/encode-module.js';
import { addFallback, addSaving, type Run } from './context.js';
import type { Draft } from './drafts.js';
import { runRequestedPasses } from './requested-passes.js';

function leaveAlone({ settings, report }: Run, reason: string): undefined {
  const [pass] = settings.firstPasses;
  if (pass) throw new InputError(`cannot run --${pass}, since the module must be left unchanged: ${reason}`);
  report.warnings.push(`left unchanged: ${reason}`);
  addFallback(report.fallbacks, { stage: 'read', reason, count: 1 });
}

/** Undefined if the module must stay as it is. The report then says why. */
export async function openModule(input: Uint8Array, run: Run): Promise<Draft | undefined> {
  const { settings, report } = run;
  let read: ReturnType<typeof readModule>;
  try {
    read = readModule(input);
  } catch (error) {
    if (error instanceof UnknownProposalError) return leaveAlone(run, error.message);
    throw error;
  }
  const { features } = read;
  const context = { ...run, features };
  report.features = [...new Set([...report.features, ...features])].sort();
  if (settings.printIr !== undefined) {
    const { printIr } = await import('./print-ir.js');
    report.ir = printIr(read.module, settings.printIr, context);
  }
  if (settings.keepDebugInfo && hasDebugInfo(read.module))
    return leaveAlone(run, 'its debug information is to be kept');
  const asksForPasses = settings.firstPasses.length > 0;
  // Nothing can be traced through Binaryen, so origins are then offsets in its result.
  const bytes = asksForPasses ? renewBuildId(encodeModule(await runRequestedPasses(read.module, context))) : input;
  if (asksForPasses) addSaving(report, 'requested', input.length - bytes.length);
  // A spare core compresses the input for the check. A fast run's workers leave none until the output is compressed.
  if (run.pool.threads === 1 || settings.effort !== 'fast') void run.measure(bytes);
  return { program: programOf(asksForPasses ? decodeModule(bytes) : read.module, bytes), bytes, features, report };
}
