/** Reads a module and does what must come before any optimizing. */

import { hasDebugInfo } from '../program/custom-sections.js';
import { programOf } from '../program/program.js';
import { readModule } from '../program/read.js';
import { UnknownProposalError } from '../support/errors.js';
import { allowanceOf } from '../wasm/host-limits.js';
import { addFallback, type Run } from './context.js';
import type { Draft } from './drafts.js';
import { emptyLedger } from './ledger.js';

function leaveAlone({ report }: Run, reason: string): undefined {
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
  return {
    program: programOf(read.module, input),
    ledger: emptyLedger(),
    bytes: input,
    features,
    allowance: allowanceOf(read.module, settings.maxDataSegments),
    report,
  };
}
