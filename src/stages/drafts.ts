/** The program as each stage left it, and the choice of the one to hand out. */
import { checkOutput } from '../check/check-output.js';
import { mergeLog } from '../driver/driver.js';
import type { Program } from '../program/program.js';
import type { Report, StageName } from '../result.js';
import { encodeModule } from '../wasm/encode-module.js';
import { addFallback, addSaving, type Context, optimizingStage, recordFault, uses } from './context.js';

export type Stage = (program: Program, context: Context) => Program | Promise<Program>;

export interface Draft {
  program: Program;
  bytes: Uint8Array;
  /** What the stages so far have to tell. Each draft has its own, so that several can be tried from one. */
  report: Report;
  /** Undefined for the start, which the output must be able to stand in for. */
  madeBy?: { stage: StageName; earlier: Draft };
}

const totalSaved = ({ stages }: Report): number => stages.reduce((sum, { saved }) => sum + saved, 0);

/** Runs a stage. It gets the saving that it does not credit to another. If it fails, the run goes on without it. */
export async function advance(earlier: Draft, stage: StageName, run: Stage, context: Context): Promise<Draft> {
  const report = structuredClone(earlier.report);
  const startTime = performance.now();
  try {
    const program = await run(earlier.program, { ...context, report });
    const bytes = encodeModule(program);
    const credited = totalSaved(report) - totalSaved(earlier.report);
    // Stripping counts the sections that it removes. Shorter encodings and lost names of locals are no part of that.
    const rest = stage === 'strip' ? optimizingStage(context.settings) : stage;
    addSaving(report, rest, earlier.bytes.length - bytes.length - credited);
    if (context.settings.timings) mergeLog(report, { timings: { [`stage ${stage}`]: performance.now() - startTime } });
    return { program, bytes, report, madeBy: { stage, earlier } };
  } catch (error) {
    const unchanged = { ...earlier, report: structuredClone(earlier.report) };
    recordFault(context.settings, unchanged.report.fallbacks, stage, error);
    return unchanged;
  }
}

async function isAcceptable(bytes: Uint8Array, stage: StageName, start: Draft, context: Context): Promise<boolean> {
  const { settings, features, report, measure } = context;
  const sizes = Promise.all([measure(bytes), measure(start.bytes)]);
  try {
    report.interfaceCheck = await checkOutput({ bytes: start.bytes, module: start.program, features }, bytes);
  } catch (error) {
    recordFault(settings, report.fallbacks, stage, error);
    return false;
  }
  const [after, before] = await sizes;
  const larger = (['raw', settings.goal] as const).find((goal) => after[goal] > before[goal]);
  if (!larger || !uses(settings, 'keep-smaller')) return true;
  addFallback(report.fallbacks, { stage, reason: `its result was larger than the input (${larger})`, count: 1 });
  return false;
}

/** The latest draft that passes the check and is no larger than the start, or else the start, with the whole report. */
export async function latestAcceptable(last: Draft, start: Draft, context: Context): Promise<Draft> {
  const report = structuredClone(last.report);
  let draft = last;
  while (draft.madeBy && !(await isAcceptable(draft.bytes, draft.madeBy.stage, start, { ...context, report }))) {
    draft = draft.madeBy.earlier;
  }
  // What was given up did not happen.
  const { stages, rules, removedSections, warnings } = draft.report;
  return { ...draft, report: { ...report, stages, rules, removedSections, warnings } };
}
