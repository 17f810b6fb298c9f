import { withHintsOnBranches } from '../program/carry-annotations.js';
import { stripSections } from '../program/custom-sections.js';
import type { Program } from '../program/program.js';
import { addSaving } from '../support/reporting.js';
import { functionType } from '../wasm/module.js';
import { NameKind, withNames } from '../wasm/names.js';
import type { Context } from './context.js';

/** Removes what optimizing would make stale. Locals and labels are all renumbered, so only parameters keep names. */
export function strip(program: Program, { settings, debug, report }: Context): Program {
  const stripped = stripSections(program, settings, debug);
  report.removedSections.push(...stripped.removed);
  for (const { bytes } of stripped.removed) addSaving(report, 'strip', bytes);
  report.warnings.push(...stripped.warnings.filter((warning) => !report.warnings.includes(warning)));
  const hinted = withHintsOnBranches({ ...program, customSections: stripped.module.customSections });
  return withNames(hinted, ({ indirect, others }) => {
    // Subsection 0 is the module's own name. Unknown ones may hold indices, which we could not renumber.
    for (const id of others.keys()) if (id !== NameKind.module) others.delete(id);
    indirect.delete(NameKind.label);
    const locals = indirect.get(NameKind.local);
    for (const [func, names] of locals ?? []) {
      const paramCount = functionType(program, func)?.params.length ?? 0;
      for (const local of names.keys()) if (local >= paramCount) names.delete(local);
      if (names.size === 0) locals?.delete(func);
    }
  });
}
