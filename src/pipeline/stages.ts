/**
 * The stages, in order.
 *
 *                                             ┌──────── each function, on any thread ────────┐
 *   read ─ [wasm-opt] ─ strip ─ module passes ⇄ lift ─ passes ⇄ folds ─ lower ─ stack passes
 *        ─ [outline] ─ pack ─ [compress data] ─ verify ─ maps
 */
import { loadBinaryen } from '../../lowering/binaryen/load.js';
import { writeBodies } from '../../lowering/binaryen/write-bodies.js';
import { lower } from '../../lowering/lower.js';
import { compressData } from '../data/compress-data.js';
import { outline } from '../interprocedural/outline/outline.js';
import { Budget } from '../ir/budget.js';
import type { Func } from '../ir/ir.js';
import { lift } from '../lift/lift.js';
import { pack } from '../pack/pack.js';
import { optimizeSsa } from '../passes/ssa-passes.js';
import { loadBody } from '../program/stored-body.js';
import type { Output } from '../result.js';
import { optimizeStackCode } from '../stack/stack-passes.js';
import { Driver } from '../support/driver.js';
import { recordSsa } from '../verify/flow/ssa-record.js';
import type { Replay } from '../verify/glue/check-bodies.js';
import { checkedPasses, withNumberingChecked } from '../verify/glue/check-module.js';
import { sizeWithoutCustomSections } from '../wasm/encode-module.js';
import { functionType } from '../wasm/module.js';
import type { BatchFunction, LiftedBatch, Round } from './batch.js';
import { during, optimizingStage, type Run } from './context.js';
import { withDebugInfo, withMapsOfInput } from './debug-info.js';
import {
  advance,
  advanceIfItPays,
  type Draft,
  latestAcceptable,
  type Stage,
  withModulePassesIfTheyWork,
} from './drafts.js';
import { isTooSlowToLift, withinEffort } from './fast-effort.js';
import { type BatchResult, finishBatch } from './finish-batch.js';
import { addHints } from './hints.js';
import { liftBatch } from './lift-batch.js';
import { openModule } from './open.js';
import { optimizeInRounds } from './rounds.js';
import { strip } from './strip.js';

function lifted(each: BatchFunction, { declarations, features }: Round, budget: Budget): Func {
  return lift(loadBody(each), functionType(declarations, each.index), declarations, features, budget);
}

/** Runs on any thread. */
export function liftFunctions(functions: BatchFunction[], round: Round): Promise<LiftedBatch> {
  return liftBatch(functions, round, {
    throughSsa(each, driver) {
      const budget = new Budget(each.bytes.length);
      const func = driver.time('lift', () => lifted(each, round, budget));
      const fired = optimizeSsa(func, budget, round, driver);
      const ssa = driver.time('check-function', () => recordSsa(func));
      return { trees: driver.time('lower', () => lower(func, budget)), fired, ssa };
    },
    async write(trees, driver) {
      const binaryen = await loadBinaryen();
      return driver.time('write-bodies', () => writeBodies(binaryen, trees, round.declarations));
    },
  });
}

/** Runs on any thread. */
export function finishFunctions(batch: LiftedBatch, round: Round): BatchResult {
  const replay = (each: BatchFunction): Replay => ({
    lifted: () => lifted(each, round, new Budget(each.bytes.length)),
    afterEachPass(see) {
      const budget = new Budget(each.bytes.length);
      optimizeSsa(lifted(each, round, budget), budget, round, new Driver(round.settings), see);
    },
  });
  return finishBatch(batch, round, { onStackCode: optimizeStackCode, replay });
}

/** A task of its own, since no thread need be kept for lifting then. */
export const finishUnlifted: typeof finishFunctions = (batch, round) => finishFunctions(batch, round);

async function runStages(start: Draft, run: Run): Promise<Draft> {
  const optimize: Stage = (program, context) =>
    optimizeInRounds(program, context, { lift: liftFunctions, finish: finishFunctions, finishUnlifted });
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
  const chosen = withinEffort(start, run);
  // A core is idle until the first functions are lifted. Without lifting, none is until the output is compressed.
  if (!isTooSlowToLift(start.program, chosen.settings)) void run.measure(input);
  const output = await withModulePassesIfTheyWork(start, chosen, runStages);
  Object.assign(run.report, output.report);
  await addHints(output, run);
  return withDebugInfo(start, output, run);
}
