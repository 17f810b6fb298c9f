/** Chooses the checkpoint to hand out: the latest that passes the final check and is no larger than its baseline. */
import { type Goal, uses } from '../options.js';
import type { StageName } from '../result.js';
import { addFallback, addSaving, recordFault } from '../support/reporting.js';
import { checkOutput } from '../verify/check-output.js';
import { withNumberingChecked } from '../verify/glue/check-module.js';
import { addVerified } from '../verify/glue/coverage.js';
import { decodeModule } from '../wasm/decode-module.js';
import { bareBytes, baselineOf, type Checkpoint, encoded } from './checkpoints.js';
import type { Run } from './context.js';

/** Past this share of the input's size under gzip, brotli is asked too. */
const CLEARLY_SMALLER = 0.98;

/** The size in which the output is larger than the baseline, with or without custom sections, if there is one. */
async function largerIn(output: Checkpoint, baseline: Checkpoint, { settings, sizes }: Run): Promise<Goal | undefined> {
  const { goal, beforeWasmOpt } = settings;
  const measure = (size: Goal, pair: Uint8Array[]): Promise<number[]> =>
    Promise.all(pair.map((bytes) => sizes.under(size, bytes)));
  const whole = [output.bytes, baseline.bytes];
  for (const size of ['raw', goal] as const) {
    const [after, before] = await measure(size, whole);
    if (after > Math.max(before, beforeWasmOpt?.[size] ?? 0)) return size;
  }
  if (baseline.program.customSections.length === 0 && !beforeWasmOpt) return undefined;
  const bare = [output, baseline].map(bareBytes);
  if (bare[0].length > bare[1].length) return 'raw';
  // Compressed, the baseline's sections take hardly more than their own length.
  const [after, before] = await measure(goal, whole);
  if (before - after > 2 * (baseline.bytes.length - bare[1].length)) return undefined;
  const ratioUnder = async (size: Goal): Promise<number> => (await measure(size, bare)).reduce((a, b) => a / b);
  return (await ratioUnder('gzip')) > CLEARLY_SMALLER && (await ratioUnder(goal)) > 1 ? goal : undefined;
}

/** Has the checker read the final bytes. A function that it refuses gets its earlier body back. */
async function withCodeChecked(checkpoint: Checkpoint, stage: StageName, run: Run): Promise<Checkpoint> {
  if (!checkpoint.coverage.isOn) return checkpoint;
  const { report, coverage } = structuredClone({ report: checkpoint.report, coverage: checkpoint.coverage });
  const checked = await withNumberingChecked(checkpoint.program, decodeModule(checkpoint.bytes), { ...run, coverage });
  if (checked.bodies === checkpoint.program.bodies) return { ...checkpoint, coverage };
  const { program, bytes } = encoded(checked);
  addSaving(report, stage, checkpoint.bytes.length - bytes.length);
  return { ...checkpoint, program, bytes, report, coverage };
}

/** The checkpoint as it may be handed out, or undefined. */
async function accept(unchecked: Checkpoint, stage: StageName, run: Run): Promise<Checkpoint | undefined> {
  const { settings, report } = run;
  const baseline = baselineOf(unchecked);
  const input = { ...baseline, module: baseline.program };
  // The compressors work on other threads while the checks run.
  for (const { bytes } of [unchecked, baseline]) void run.sizes.all(bytes);
  let checked: Checkpoint;
  try {
    report.interfaceCheck = await checkOutput(input, unchecked.bytes);
    checked = await withCodeChecked(unchecked, stage, run);
    if (checked.bytes !== unchecked.bytes) await checkOutput(input, checked.bytes);
  } catch (error) {
    recordFault(settings, report.fallbacks, stage, error);
    return undefined;
  }
  const larger = uses(settings, 'keep-smaller') && (await largerIn(checked, baseline, run));
  if (!larger) return checked;
  addFallback(report.fallbacks, { stage, reason: `its result was larger than the input (${larger})`, count: 1 });
  return undefined;
}

/** Goes back as far as it must, at worst to the input. The result has the report of the whole run. */
export async function latestAcceptable(last: Checkpoint, run: Run): Promise<Checkpoint> {
  const report = structuredClone(last.report);
  let latest = last;
  for (; latest.madeBy; latest = latest.madeBy.earlier) {
    const accepted = await accept(latest, latest.madeBy.stage.name, { ...run, report });
    if (!accepted) continue;
    latest = accepted;
    break;
  }
  const codeBytes = report.functions.totalBytes - run.report.functions.totalBytes;
  addVerified(report, { ...latest.coverage, isOn: last.coverage.isOn }, codeBytes, run.settings);
  // What was given up did not happen.
  const { stages, rules, removedSections, warnings } = latest.report;
  return { ...latest, report: { ...report, stages, rules, removedSections, warnings } };
}
