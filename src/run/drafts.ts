/** The program as each stage left it, and the choice of the one to hand out. */

import { renewBuildId } from '../program/build-id.js';
import type { Program } from '../program/program.js';
import { sizeUnder } from '../support/compress.js';
import { mergeLog } from '../support/driver.js';
import { checkOutput } from '../verify/check-output.js';
import { encodeModule } from '../wasm/encode-module.js';
import { addFallback, addSaving, type Context, optimizingStage, type Run, recordFault, type Step } from './context.js';
import { type Goal, uses } from './options.js';
import type { Fallback, Report, StageName, StageReport } from './result.js';

export type Stage = (program: Program, context: Context) => Program | Promise<Program>;

export interface Draft extends Pick<Context, 'features' | 'allowance'> {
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
  const report = structuredClone(earlier.report);
  const startTime = performance.now();
  try {
    const fallBack = (reason: string, count: number): void => addFallback(report.fallbacks, { stage, reason, count });
    const { features, allowance } = earlier;
    const program = await run(earlier.program, { ...context, report, features, allowance, fallBack });
    const isSame = program === earlier.program && earlier.madeBy !== undefined;
    if (isSame) return { ...earlier, report };
    const bytes = renewBuildId(encodeModule(program));
    const credited = totalSaved(report) - totalSaved(earlier.report);
    // Stripping counts the sections that it removes. Shorter encodings and lost names of locals are no part of that.
    const rest = stage === 'strip' ? optimizingStage(context.settings) : stage;
    addSaving(report, rest, earlier.bytes.length - bytes.length - credited);
    if (context.settings.timings) mergeLog(report, { timings: { [`stage ${stage}`]: performance.now() - startTime } });
    return { ...earlier, program, bytes, report, madeBy: { stage, earlier } };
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

/** The size in which the draft is larger than the start once custom sections are left out, if there is one. */
async function largerWhenBare(draft: Draft, start: Draft, goal: Goal): Promise<Goal | undefined> {
  const pair = [draft, start].map(bareBytes);
  const ratioUnder = async (size: Goal): Promise<number> => {
    const [after, before] = await Promise.all(pair.map((bytes) => sizeUnder(size, bytes)));
    return after / before;
  };
  if ((await ratioUnder('raw')) > 1) return 'raw';
  return (await ratioUnder('gzip')) > CLEARLY_SMALLER && (await ratioUnder(goal)) > 1 ? goal : undefined;
}

async function isAcceptable(draft: Draft, stage: StageName, start: Draft, context: Step): Promise<boolean> {
  const { settings, report, measure } = context;
  const { bytes } = draft;
  const sizes = Promise.all([measure(bytes), measure(start.bytes)]);
  try {
    report.interfaceCheck = await checkOutput({ ...start, module: start.program }, bytes);
  } catch (error) {
    recordFault(settings, report.fallbacks, stage, error);
    return false;
  }
  const [after, before] = await sizes;
  if (!uses(settings, 'keep-smaller')) return true;
  const larger =
    (['raw', settings.goal] as const).find(
      (goal) => after[goal] > Math.max(before[goal], settings.beforeWasmOpt?.[goal] ?? 0),
    ) ??
    ((start.program.customSections.length > 0 || settings.beforeWasmOpt) &&
      (await largerWhenBare(draft, start, settings.goal)));
  if (!larger) return true;
  addFallback(report.fallbacks, { stage, reason: `its result was larger than the input (${larger})`, count: 1 });
  return false;
}

/** The latest draft that passes the check and is no larger than the start, or else the start, with the whole report. */
export async function latestAcceptable(last: Draft, start: Draft, context: Step): Promise<Draft> {
  const report = structuredClone(last.report);
  let draft = last;
  while (draft.madeBy && !(await isAcceptable(draft, draft.madeBy.stage, start, { ...context, report }))) {
    draft = draft.madeBy.earlier;
  }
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
