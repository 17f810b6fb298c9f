/** `--outline`: trades run time for raw bytes, by sharing code between functions. */
import type { Program } from '../../program/program.js';
import { compact } from '../../program/renumber.js';
import type { Pass } from '../../support/driver.js';
import { type EditContext, Editor } from '../editor.js';
import { REMOVE_UNREACHABLE, type RunPasses } from '../module-passes.js';
import { mergeSimilar } from './merge-similar.js';
import { outlineRuns } from './outline-runs.js';

/** A later round finds runs that hold the calls of an earlier one. */
const ROUNDS = { fast: 1, normal: 3, max: 5 };

const MERGE_SIMILAR: Pass<Editor> = { name: 'merge-similar', run: mergeSimilar };
const OUTLINE_RUNS: Pass<Editor> = { name: 'outline-runs', run: outlineRuns };
export const OUTLINE_PASS_NAMES = [MERGE_SIMILAR.name, OUTLINE_RUNS.name];

export function outline(program: Program, context: EditContext, runPasses: RunPasses): Program {
  const { settings } = context;
  const editor = new Editor(program, context);
  runPasses([MERGE_SIMILAR, REMOVE_UNREACHABLE], editor);
  for (let round = 0; round < ROUNDS[settings.effort] && runPasses([OUTLINE_RUNS], editor); ) round++;
  return compact(editor.snapshot());
}
