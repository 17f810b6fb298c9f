/**
 * Turns an indirect call into a direct one, where the index is a constant and the table never changes. If the slot is
 * empty or its function is declared with another type, the call stays: engines tell its trap from an `unreachable`, and
 * an import may be given a function of a subtype that does fit.
 *
 *   (elem (i32.const 1) $f) … i32.const 1; call_indirect   →   call $f
 */

import { addressOf } from '../program/addresses.js';
import { plain, withFields } from '../wasm/instr.js';
import { O } from '../wasm/ops.js';
import { refType } from '../wasm/types.js';
import type { Editor } from './editor.js';
import { isComputed, operandsAt } from './operands.js';
import { callsThroughTable, constantTables } from './tables.js';

export function makeCallsDirect(editor: Editor): boolean {
  const tables = constantTables(editor);
  if (tables.size === 0) return false;
  let changed = false;
  for (const id of editor.functions()) {
    const isRewritten = editor.rewriteReferences(id, (each, at) => {
      const slots = callsThroughTable(each) ? tables.get(each.second) : undefined;
      const index = slots && !isComputed(editor, id, at) ? operandsAt(editor, id, at).at(-1)?.constant : undefined;
      const slot = index && addressOf(index);
      if (slot === undefined) return undefined;
      const callee = slots?.get(slot);
      const fits = (func: number): boolean =>
        editor.types.matches(refType(editor.program.functions[func], false), refType(each.index, false));
      if (callee === undefined || !fits(callee)) return undefined;
      return [plain(O.drop), withFields(each, { op: each.op.ends ? O.returnCall : O.call, index: callee, second: 0 })];
    });
    changed ||= isRewritten;
  }
  return changed;
}
