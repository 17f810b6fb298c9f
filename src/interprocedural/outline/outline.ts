/** `--outline`: trades run time for raw bytes, by sharing code between functions. */
import type { Program } from '../../program/program.js';
import type { Pass } from '../../support/driver.js';
import { type EditContext, Editor } from '../editor.js';
import { MERGE_SIMILAR, REMOVE_UNREACHABLE, type RunPasses } from '../module-passes.js';
import { outlineRuns } from './outline-runs.js';

/** A later round finds runs that hold the calls of an earlier one. */
const ROUNDS = { fast: 1, normal: 3, max: 5 };

const OUTLINE_RUNS: Pass<Editor> = { name: 'outline-runs', run: outlineRuns };
export const OUTLINE_PASS_NAMES = [OUTLINE_RUNS.name];

export function outline(program: Program, context: EditContext, runPasses: RunPasses): Program {
  const { settings } = context;
  const editor = new Editor(program, context);
  runPasses([MERGE_SIMILAR, REMOVE_UNREACHABLE], editor);
  for (let round = 0; round < ROUNDS[settings.effort] && runPasses([OUTLINE_RUNS], editor); ) round++;
  return editor.compacted();
}
