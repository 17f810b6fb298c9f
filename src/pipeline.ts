/**
 * The stages, in order.
 *
 *                                             ┌──────── each function, on any worker ────────┐
 *   read ─ [wasm-opt] ─ strip ─ module passes ⇄ lift ─ passes ⇄ folds ─ lower ─ stack passes
 *        ─ [outline] ─ pack ─ [compress data] ─ verify ─ maps
 */
import { loadBinaryen } from '../lowering/binaryen/load.js';
import { writeBodies } from '../lowering/binaryen/write-bodies.js';
import { lower } from '../lowering/lower.js';
import { compressData } from './data/compress-data.js';
import { outline } from './interprocedural/outline/outline.js';
import { Budget } from './ir/budget.js';
import type { Func } from './ir/ir.js';
import { lift } from './lift/lift.js';
import { pack } from './pack/pack.js';
import { optimizeSsa } from './passes/ssa-passes.js';
import { loadBody } from './program/stored-body.js';
import type { Trail } from './run/check-bodies.js';
import { checkedPasses, withNumberingChecked } from './run/check-module.js';
import { during, optimizingStage, type Run } from './run/context.js';
import { withDebugInfo, withMapsOfInput } from './run/debug-info.js';
import {
  advance,
  advanceIfItPays,
  type Draft,
  latestAcceptable,
  type Stage,
  withModulePassesIfTheyWork,
} from './run/drafts.js';
import { type Batch, type BatchResult, BatchRun } from './run/function-batch.js';
import { addHints } from './run/hints.js';
import { openModule } from './run/open.js';
import type { Output } from './run/result.js';
import { optimizeInRounds } from './run/rounds.js';
import { strip } from './run/strip.js';
import { optimizeStackCode } from './stack/stack-passes.js';
import { Driver } from './support/driver.js';
import { formOfSsa } from './verify/check-function.js';
import { sizeWithoutCustomSections } from './wasm/encode-module.js';
import { functionType } from './wasm/module.js';

/** Runs on a worker. */
export async function optimizeFunctions(batch: Batch): Promise<BatchResult> {
  const { declarations, features } = batch;
  const run = new BatchRun(batch);
  const { driver } = run;
  const lowered = run.liftEach((each) => {
    const signature = functionType(declarations, each.index);
    const lifted = (budget: Budget): Func => lift(loadBody(each), signature, declarations, features, budget);
    const replay: Trail['replay'] = (onChange) => {
      const budget = new Budget(each.bytes.length);
      optimizeSsa(lifted(budget), budget, batch, new Driver(batch.settings), onChange);
    };
    const budget = new Budget(each.bytes.length);
    const func = driver.time('lift', () => lifted(budget));
    const fired = optimizeSsa(func, budget, batch, driver);
    const optimized = driver.time('check-function', () => formOfSsa(func, declarations));
    const trail = { optimized, replay, lift: () => lifted(new Budget(each.bytes.length)) };
    return { trees: driver.time('lower', () => lower(func, budget)), fired, trail };
  });
  const binaryen = lowered.length > 0 && (await loadBinaryen());
  const bodies = binaryen ? driver.time('write-bodies', () => writeBodies(binaryen, lowered, declarations)) : [];
  return run.finishEach(bodies, optimizeStackCode);
}

async function runStages(start: Draft, run: Run): Promise<Draft> {
  const optimize: Stage = (program, context) =>
    optimizeInRounds(program, context, (batch) => context.pool.run(import.meta.url, optimizeFunctions, batch));
  // The final check starts from what outlining leaves, so the numbering up to here needs one of its own.
  const outlineChecked: Stage = async (program, context) =>
    outline(await withNumberingChecked(program, program, context), context, checkedPasses(context));
  // Custom sections have no say in the room for packing, so that `--strip` changes no code.
  const packWithinInput: Stage = (program, context) => pack(program, context, sizeWithoutCustomSections(start.program));

  const { settings } = run;
  let draft = await advance(start, 'strip', strip, during(run, 'reading', 0, 0.05));
  draft = await advance(draft, optimizingStage(settings), optimize, during(run, 'optimizing', 0.05, 0.5));
  if (settings.outline) draft = await advance(draft, 'outline', outlineChecked, during(run, 'outlining', 0.5, 0.5));
  draft = await advance(draft, 'pack', packWithinInput, during(run, 'packing', 0.5, 0.9));
  if (settings.compressData) {
    draft = await advanceIfItPays(draft, 'compress-data', compressData, during(run, 'compressing data', 0.9, 0.9));
  }
  return latestAcceptable(draft, start, during(run, 'checking', 0.9, 1));
}

export async function optimizeModule(input: Uint8Array, run: Run): Promise<Output> {
  const start = await openModule(input, run);
  if (!start) return withMapsOfInput(input, run);
  const output = await withModulePassesIfTheyWork(start, run, runStages);
  Object.assign(run.report, output.report);
  await addHints(output, run);
  return withDebugInfo(start, output, run);
}
