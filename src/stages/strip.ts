import { stripSections } from '../input/custom-sections.js';
import { functionType, type Module } from '../wasm/module.js';
import { NameKind, withNames } from '../wasm/names.js';
import type { Context } from './context.js';

/** Removes what optimizing would make stale. Locals and labels are all renumbered, so only parameters keep names. */
export function strip(module: Module, { settings, report }: Context): Module {
  const stripped = stripSections(module, settings);
  report.removedSections.push(...stripped.removed);
  report.warnings.push(...stripped.warnings.filter((warning) => !report.warnings.includes(warning)));
  return withNames(stripped.module, ({ indirect, others }) => {
    // Subsection 0 is the module's own name. Unknown ones may hold indices, which we could not renumber.
    for (const id of others.keys()) if (id !== NameKind.module) others.delete(id);
    indirect.delete(NameKind.label);
    const locals = indirect.get(NameKind.local);
    for (const [func, names] of locals ?? []) {
      const paramCount = functionType(module, func)?.params.length ?? 0;
      for (const local of names.keys()) if (local >= paramCount) names.delete(local);
      if (names.size === 0) locals?.delete(func);
    }
  });
}
