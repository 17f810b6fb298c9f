/** Reads a module and does what must come before any optimizing. */
import { InputError, UnknownProposalError } from '../errors.js';
import { hasDebugInfo } from '../input/custom-sections.js';
import { readModule } from '../input/read.js';
import { programOf } from '../program/program.js';
import { decodeModule } from '../wasm/decode-module.js';
import { encodeModule } from '../wasm/encode-module.js';
import { addFallback, addSaving, type Context } from './context.js';
import type { Draft } from './drafts.js';
import { runRequestedPasses } from './requested-passes.js';

type Run = Pick<Context, 'settings' | 'pool' | 'report' | 'measure'>;

function leaveAlone({ settings, report }: Run, reason: string): undefined {
  const [pass] = settings.firstPasses;
  if (pass) throw new InputError(`cannot run --${pass}, since the module must be left unchanged: ${reason}`);
  report.warnings.push(`left unchanged: ${reason}`);
  addFallback(report.fallbacks, { stage: 'read', reason, count: 1 });
}

/** Undefined if the module must stay as it is. The report then says why. */
export async function openModule(
  input: Uint8Array,
  run: Run,
): Promise<{ start: Draft; features: Context['features'] } | undefined> {
  const { settings, report } = run;
  let read: ReturnType<typeof readModule>;
  try {
    read = readModule(input);
  } catch (error) {
    if (error instanceof UnknownProposalError) return leaveAlone(run, error.message);
    throw error;
  }
  const { features } = read;
  const context = { ...run, features, progress: () => {} };
  report.features = [...new Set([...report.features, ...features])].sort();
  if (settings.printIr !== undefined) {
    const { printIr } = await import('./print-ir.js');
    report.ir = printIr(read.module, settings.printIr, context);
  }
  if (settings.keepDebugInfo && hasDebugInfo(read.module))
    return leaveAlone(run, 'its debug information is to be kept');
  if (settings.firstPasses.length === 0) {
    return { start: { program: programOf(read.module, input), bytes: input, report }, features };
  }
  // Nothing can be traced through Binaryen, so origins are offsets in its result.
  const bytes = encodeModule(await runRequestedPasses(read.module, context));
  addSaving(report, 'requested', input.length - bytes.length);
  return { start: { program: programOf(decodeModule(bytes), bytes), bytes, report }, features };
}
