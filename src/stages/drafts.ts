/** The module as each stage left it, and the choice of the one to hand out. */
import { checkOutput } from '../check/check-output.js';
import type { Measure } from '../compress.js';
import type { Report, StageName } from '../result.js';
import { encodeModule } from '../wasm/encode-module.js';
import type { Module } from '../wasm/module.js';
import { addFallback, type Context, recordFault, uses } from './context.js';

export type Stage = (module: Module, context: Context) => Module | Promise<Module>;

export interface Draft {
  module: Module;
  bytes: Uint8Array;
  /** What the stages so far have to tell. Each draft has its own, so that several can be tried from one. */
  report: Report;
  /** Undefined for the start, which the output must be able to stand in for. */
  origin?: { stage: StageName; earlier: Draft };
}

/** Runs a stage. If it fails, the run goes on without it. */
export async function advance(earlier: Draft, stage: StageName, run: Stage, context: Context): Promise<Draft> {
  const report = structuredClone(earlier.report);
  try {
    const module = await run(earlier.module, { ...context, report });
    return { module, bytes: encodeModule(module), report, origin: { stage, earlier } };
  } catch (error) {
    recordFault(context.settings, report.fallbacks, stage, error);
    return { ...earlier, report };
  }
}

export function addSaving({ stages }: Report, name: StageName, saved: number): void {
  const earlier = stages.find((stage) => stage.name === name);
  if (earlier) earlier.saved += saved;
  else stages.push({ name, saved });
}

function addSavings(report: Report, { origin, bytes }: Draft): void {
  if (!origin) return;
  addSavings(report, origin.earlier);
  addSaving(report, origin.stage, origin.earlier.bytes.length - bytes.length);
}

async function isAcceptable(
  bytes: Uint8Array,
  stage: StageName,
  start: Draft,
  { settings, features, report }: Context,
  measure: Measure,
): Promise<boolean> {
  const sizes = Promise.all([measure(bytes), measure(start.bytes)]);
  try {
    report.interfaceCheck = await checkOutput({ ...start, features }, bytes);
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

/** The latest draft that passes the check and is no larger than the start, or else the start. Completes the report. */
export async function handOut(last: Draft, start: Draft, context: Context, measure: Measure): Promise<Uint8Array> {
  const report = Object.assign(context.report, last.report);
  let draft = last;
  while (draft.origin && !(await isAcceptable(draft.bytes, draft.origin.stage, start, context, measure))) {
    draft = draft.origin.earlier;
  }
  // What was given up did not happen.
  const { rules, removedSections, warnings } = draft.report;
  Object.assign(report, { rules, removedSections, warnings });
  addSavings(report, draft);
  return draft.bytes;
}
