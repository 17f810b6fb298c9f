/** Reads a module and does what must come before any optimizing. */

import { hasDebugInfo } from '../program/custom-sections.js';
import { programOf } from '../program/program.js';
import { readModule } from '../program/read.js';
import { UnknownProposalError } from '../support/errors.js';
import { addFallback } from '../support/reporting.js';
import { emptyCoverage } from '../verify/glue/coverage.js';
import { allowanceOf } from '../wasm/host-limits.js';
import type { Run } from './context.js';
import type { Draft } from './drafts.js';

/** From the limits in the specification of the JavaScript API. */
const MAX_PARAMS_ON_THE_WEB = 1000;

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
    if (!(error instanceof UnknownProposalError)) throw error;
    report.unknownProposal ??= error.proposal;
    return leaveAlone(run, error.message);
  }
  const { features } = read;
  const context = { ...run, features };
  report.features = [...new Set([...report.features, ...features])].sort();
  if (read.module.types.some(({ params }) => params.length > MAX_PARAMS_ON_THE_WEB)) {
    report.warnings.push(
      `the input has a signature with over ${MAX_PARAMS_ON_THE_WEB} parameters, which JavaScript engines refuse`,
    );
  }
  if (settings.printIr !== undefined) {
    const { printIr } = await import('./print-ir.js');
    report.ir = printIr(read.module, settings.printIr, context);
  }
  if (settings.keepDebugInfo && hasDebugInfo(read.module))
    return leaveAlone(run, 'its debug information is to be kept');
  return {
    program: programOf(read.module, input),
    coverage: emptyCoverage(),
    bytes: input,
    features,
    allowance: allowanceOf(read.module, settings.maxDataSegments),
    report,
  };
}
