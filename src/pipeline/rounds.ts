/**
 * Takes turns between the module passes and the function passes, so that what inlining exposes is folded and what
 * folding kills is removed. After the first round, the function passes see only the functions that changed.
 */

import { Editor } from '../interprocedural/editor.js';
import { lastPassesFor, passesFor } from '../interprocedural/module-passes.js';
import { definedFunctions, type Program } from '../program/program.js';
import { compact } from '../program/renumber.js';
import { Driver } from '../support/driver.js';
import { checkedPasses } from '../verify/glue/check-module.js';
import { type Context, optimizingStage } from './context.js';
import { type BatchTasks, FunctionPasses } from './functions.js';

const MAX_ROUNDS = { fast: 1, normal: 3, max: 6 };
/** The first round sees every function, and takes about this share of the time. */
const FIRST_ROUND_SHARE = 0.7;

export async function optimizeInRounds(program: Program, context: Context, tasks: BatchTasks): Promise<Program> {
  const { settings, report } = context;
  const functionPasses = new FunctionPasses(program, context, tasks);
  if (optimizingStage(settings) === 'functions') {
    return functionPasses.run(program, definedFunctions(program), context.progress);
  }
  const runPasses = checkedPasses(context);
  const editor = new Editor(program, context);
  for (let round = 0, from = 0; round < MAX_ROUNDS[settings.effort]; round++) {
    runPasses(passesFor(settings), editor);
    if (editor.pending.size === 0 && round > 0) break;
    const share = FIRST_ROUND_SHARE * (1 - from);
    const progress = (fraction: number): void => context.progress(from + fraction * share);
    editor.resume(await functionPasses.run(editor.snapshot(), [...editor.pending], progress));
    from += share;
  }
  runPasses(lastPassesFor(settings), editor);
  return new Driver(settings, report).time('renumber', () => compact(editor.snapshot()));
}
