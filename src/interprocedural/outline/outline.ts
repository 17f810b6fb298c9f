/** `--outline`: trades run time for raw bytes, by sharing code between functions. */
import type { Program } from '../../program/program.js';
import { compact } from '../../program/renumber.js';
import { Driver, type Pass, type PassLog } from '../../support/driver.js';
import { type EditContext, Editor } from '../editor.js';
import { REMOVE_UNREACHABLE, runModulePasses } from '../module-passes.js';
import { mergeSimilar } from './merge-similar.js';
import { outlineRuns } from './outline-runs.js';

/** A later round finds runs that hold the calls of an earlier one. */
const ROUNDS = { fast: 1, normal: 3, max: 5 };

export function outline(program: Program, context: EditContext & { report: PassLog }): Program {
  const { settings, report } = context;
  const editor = new Editor(program, context);
  const driver = new Driver(settings, report);
  const similar: Pass<Editor>[] = [{ name: 'merge-similar', run: mergeSimilar }, REMOVE_UNREACHABLE];
  const runs: Pass<Editor>[] = [{ name: 'outline-runs', run: outlineRuns }];
  runModulePasses(similar, editor, driver);
  for (let round = 0; round < ROUNDS[settings.effort] && runModulePasses(runs, editor, driver); ) round++;
  return compact(editor.snapshot());
}
