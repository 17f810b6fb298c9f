/** The program as each stage left it, and the choice of the one to hand out. */

import { type Goal, uses } from '../options.js';
import { renewBuildId } from '../program/build-id.js';
import { withFreshAnnotationSections } from '../program/carry-annotations.js';
import type { Program } from '../program/program.js';
import type { Fallback, Report, StageName, StageReport } from '../result.js';
import { sizeUnder } from '../support/compress.js';
import { mergeLog } from '../support/driver.js';
import { addFallback, addSaving, recordFault } from '../support/reporting.js';
import { checkOutput } from '../verify/check-output.js';
import { withNumberingChecked } from '../verify/glue/check-module.js';
import { addVerified } from '../verify/glue/coverage.js';
import { decodeModule } from '../wasm/decode-module.js';
import { encodeModule } from '../wasm/encode-module.js';
import { type Context, optimizingStage, type Run, type Step } from './context.js';

export type Stage = (program: Program, context: Context) => Program | Promise<Program>;

export interface Draft extends Pick<Context, 'features' | 'allowance' | 'coverage'> {
  program: Program;
  bytes: Uint8Array;
  /** What the stages so far have to tell. Each draft has its own, so that several can be tried from one. */
  report: Report;
  /** Undefined for the start, which the output must be able to stand in for. */
  madeBy?: { stage: StageName; earlier: Draft };
}

const totalSaved = ({ stages }: Report): number => stages.reduce((sum, { saved }) => sum + saved, 0);

/** Runs a stage. It gets the saving that it does not credit to another. If it fails, the run goes on without it. */
export async function advance(earlier: Draft, stage: StageName, run: Stage, context: Step): Promise<Draft> {
  const { report, coverage } = structuredClone({ report: earlier.report, coverage: earlier.coverage });
  const startTime = performance.now();
  try {
    const fallBack = (reason: string, count: number): void => addFallback(report.fallbacks, { stage, reason, count });
    const { features, allowance } = earlier;
    const result = await run(earlier.program, { ...context, report, features, allowance, coverage, fallBack });
    const isSame = result === earlier.program && earlier.madeBy !== undefined;
    if (isSame) return { ...earlier, report, coverage };
    const program = withFreshAnnotationSections(result);
    const bytes = renewBuildId(encodeModule(program));
    const credited = totalSaved(report) - totalSaved(earlier.report);
    // Stripping counts the sections that it removes. Shorter encodings and lost names of locals are no part of that.
    const rest = stage === 'strip' ? optimizingStage(context.settings) : stage;
    addSaving(report, rest, earlier.bytes.length - bytes.length - credited);
    if (context.settings.timings) mergeLog(report, { timings: { [`stage ${stage}`]: performance.now() - startTime } });
    return { ...earlier, program, bytes, report, coverage, madeBy: { stage, earlier } };
  } catch (error) {
    const unchanged = { ...earlier, report: structuredClone(earlier.report) };
    recordFault(context.settings, unchanged.report.fallbacks, stage, error);
    return unchanged;
  }
}

/** Choices go by the bytes without custom sections, so that `--strip` changes no code. */
function bareBytes({ program, bytes }: Draft): Uint8Array {
  return program.customSections.length === 0 ? bytes : encodeModule({ ...program, customSections: [] });
}

/** Runs a stage whose result stands only if it is smaller for the goal. */
export async function advanceIfItPays(earlier: Draft, stage: StageName, run: Stage, context: Step): Promise<Draft> {
  const draft = await advance(earlier, stage, run, context);
  if (draft.bytes === earlier.bytes) return draft;
  const [before, after] = await Promise.all([earlier, draft].map((each) => context.measure(bareBytes(each))));
  const saved = before[context.settings.goal] - after[context.settings.goal];
  if (saved <= 0 && uses(context.settings, 'keep-smaller')) {
    addFallback(draft.report.fallbacks, { stage, reason: 'it would not pay for its own bytes', count: 1 });
    return { ...earlier, report: { ...earlier.report, fallbacks: draft.report.fallbacks } };
  }
  const entry = draft.report.stages.find(({ name }) => name === stage) as StageReport;
  entry.savedForGoal = (entry.savedForGoal ?? 0) + saved;
  return draft;
}

/** Past this share of the input's size under gzip, brotli is asked too. */
const CLEARLY_SMALLER = 0.98;

/**
 * The size in which the draft is larger than the start once custom sections are left out, if there is one. `lead` is how
 * much smaller it is for the goal with them.
 */
async function largerWhenBare(draft: Draft, start: Draft, goal: Goal, lead: number): Promise<Goal | undefined> {
  const pair = [draft, start].map(bareBytes);
  const ratioUnder = async (size: Goal): Promise<number> => {
    const [after, before] = await Promise.all(pair.map((bytes) => sizeUnder(size, bytes)));
    return after / before;
  };
  if ((await ratioUnder('raw')) > 1) return 'raw';
  // Compressed, the start's sections take hardly more than their own length.
  if (lead > 2 * (start.bytes.length - pair[1].length)) return undefined;
  return (await ratioUnder('gzip')) > CLEARLY_SMALLER && (await ratioUnder(goal)) > 1 ? goal : undefined;
}

/** The draft once the checker has seen its final bytes. */
async function withCodeChecked(draft: Draft, stage: StageName, context: Step): Promise<Draft> {
  if (!draft.coverage.isOn) return draft;
  const { report, coverage } = structuredClone({ report: draft.report, coverage: draft.coverage });
  const checked = await withNumberingChecked(draft.program, decodeModule(draft.bytes), { ...context, coverage });
  if (checked.bodies === draft.program.bodies) return { ...draft, coverage };
  const program = withFreshAnnotationSections(checked);
  const bytes = renewBuildId(encodeModule(program));
  addSaving(report, stage, draft.bytes.length - bytes.length);
  return { ...draft, program, bytes, report, coverage };
}

/** The draft as it may be handed out, or undefined. */
async function accept(unchecked: Draft, stage: StageName, start: Draft, context: Step): Promise<Draft | undefined> {
  const { settings, report, measure } = context;
  // The compressors run meanwhile.
  const firstSizes = Promise.all([measure(unchecked.bytes), measure(start.bytes)]);
  const input = { ...start, module: start.program };
  let draft: Draft;
  try {
    report.interfaceCheck = await checkOutput(input, unchecked.bytes);
    draft = await withCodeChecked(unchecked, stage, context);
    if (draft.bytes !== unchecked.bytes) await checkOutput(input, draft.bytes);
  } catch (error) {
    recordFault(settings, report.fallbacks, stage, error);
    return undefined;
  }
  const [[, before], after] = await Promise.all([firstSizes, measure(draft.bytes)]);
  if (!uses(settings, 'keep-smaller')) return draft;
  const larger =
    (['raw', settings.goal] as const).find(
      (goal) => after[goal] > Math.max(before[goal], settings.beforeWasmOpt?.[goal] ?? 0),
    ) ??
    ((start.program.customSections.length > 0 || settings.beforeWasmOpt) &&
      (await largerWhenBare(draft, start, settings.goal, before[settings.goal] - after[settings.goal])));
  if (!larger) return draft;
  addFallback(report.fallbacks, { stage, reason: `its result was larger than the input (${larger})`, count: 1 });
  return undefined;
}

/** The latest draft that passes the check and is no larger than the start, or else the start, with the whole report. */
export async function latestAcceptable(last: Draft, start: Draft, context: Step): Promise<Draft> {
  const report = structuredClone(last.report);
  let draft = last;
  for (; draft.madeBy; draft = draft.madeBy.earlier) {
    const accepted = await accept(draft, draft.madeBy.stage, start, { ...context, report });
    if (!accepted) continue;
    draft = accepted;
    break;
  }
  const isOn = last.coverage.isOn;
  addVerified(
    report,
    { ...draft.coverage, isOn },
    report.functions.totalBytes - start.report.functions.totalBytes,
    context.settings,
  );
  // What was given up did not happen.
  const { stages, rules, removedSections, warnings } = draft.report;
  return { ...draft, report: { ...report, stages, rules, removedSections, warnings } };
}

/** The function passes are given up with the module passes, and may do well alone. So they get a second run. */
export async function withModulePassesIfTheyWork(
  start: Draft,
  run: Run,
  runStages: (start: Draft, run: Run) => Promise<Draft>,
): Promise<Draft> {
  const ofModulePasses = ({ report }: Draft): Fallback[] => report.fallbacks.filter(({ stage }) => stage === 'module');
  const givenUp = (draft: Draft): number => ofModulePasses(draft).reduce((sum, { count }) => sum + count, 0);
  const first = await runStages(start, run);
  if (givenUp(first) === givenUp(start)) return first;
  const fallbacks = [...start.report.fallbacks.filter(({ stage }) => stage !== 'module'), ...ofModulePasses(first)];
  const settings = { ...run.settings, without: [...run.settings.without, 'module' as const] };
  return runStages({ ...start, report: { ...start.report, fallbacks } }, { ...run, settings, onProgress() {} });
}
