/**
 * Removes the function exports that the user does not need, and the code that only they led to.
 *
 *   (func $a (export "a") …) (func $b (export "b") (call $c)) (func $c)   →   (func $a (export "a") …)
 */
import { Editor } from '../interprocedural/editor.js';
import { REMOVE_UNREACHABLE } from '../interprocedural/module-passes.js';
import { declarationOf, removeUnreachable } from '../interprocedural/remove-unreachable.js';
import { uses } from '../options.js';
import type { Program } from '../program/program.js';
import { compact } from '../program/renumber.js';
import { addSaving } from '../support/reporting.js';
import { checkedPasses, withNumberingChecked } from '../verify/glue/check-module.js';
import { emptyCoverage, noteUndecided } from '../verify/glue/coverage.js';
import { encodeModule } from '../wasm/encode-module.js';
import type { Export } from '../wasm/module.js';
import type { Context } from './context.js';

/** An export is also what allows a body to take a reference to its function, so a declaration takes its place. */
function withoutExports(program: Program, dropped: readonly Export[], { features }: Context): Program {
  const gone = new Set(dropped);
  const exports = program.exports.filter((each) => !gone.has(each));
  if (!features.has('reference-types')) return { ...program, exports };
  const declaration = declarationOf(new Set(dropped.map(({ index }) => index)));
  return { ...program, exports, elements: [...program.elements, declaration] };
}

/** Code that was unreachable with all exports in place is no part of what dropping them gains. */
function creditDeadCode(program: Program, context: Context): void {
  const editor = new Editor(program, context);
  removeUnreachable(editor);
  const saved = encodeModule(program).length - encodeModule(compact(editor.snapshot())).length;
  addSaving(context.report, uses(context.settings, 'module') ? 'module' : 'functions', saved);
}

export async function dropExports(program: Program, context: Context): Promise<Program> {
  const { settings, report } = context;
  const names = new Set(settings.dropExports);
  const dropped = program.exports.filter(({ kind, name }) => kind === 'func' && names.has(name));
  creditDeadCode(program, context);
  // Later stages know each function by its new index, so this renumbering is checked with an account of its own.
  const coverage = { ...emptyCoverage(), isOn: settings.verify };
  const editor = new Editor(withoutExports(program, dropped, context), context);
  checkedPasses({ ...context, coverage })([REMOVE_UNREACHABLE], editor);
  const compacted = compact(editor.snapshot());
  const result = await withNumberingChecked(compacted, compacted, { ...context, coverage });
  for (const [index, id] of coverage.ids.entries()) {
    const reason = coverage.reasons.whole.get(id);
    if (reason !== undefined) noteUndecided(context.coverage, 'whole', index, reason);
  }
  report.droppedExports = dropped.map(({ name }) => name);
  return { ...result, renumbered: undefined };
}
