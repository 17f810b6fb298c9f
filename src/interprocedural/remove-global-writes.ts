/**
 * Removes the writes to a private global that nothing reads, or that only ever gets its initial value. A global with no
 * writes left becomes immutable.
 *
 *   (global $g (mut i32) (i32.const 0)) … i32.const 0; global.set $g   →   (global $g i32 (i32.const 0)) … i32.const 0; drop
 */
import { plain, sameInstr } from '../wasm/instr.js';
import { O } from '../wasm/ops.js';
import type { Editor } from './editor.js';
import { globalUses } from './global-uses.js';
import { isComputed, operandsAt } from './operands.js';

export function removeGlobalWrites(editor: Editor): boolean {
  const { globals } = editor.program;
  const settled = new Set<number>();
  const writers = new Set<number>();
  globalUses(editor).forEach(({ isPrivate, readsInCode, writes }, id) => {
    const { mutable, init } = globals[id];
    if (!isPrivate || !mutable) return;
    const keepsInitialValue = ({ func, at }: (typeof writes)[number]): boolean => {
      if (isComputed(editor, func, at)) return false;
      const [{ constant }] = operandsAt(editor, func, at);
      return init?.length === 2 && constant !== undefined && sameInstr(constant, init[0]);
    };
    if (readsInCode > 0 && !writes.every(keepsInitialValue)) return;
    settled.add(id);
    for (const { func } of writes) writers.add(func);
  });
  for (const func of writers) {
    editor.rewrite(func, ({ op, index }) => (op === O.globalSet && settled.has(index) ? [plain(O.drop)] : undefined));
  }
  for (const id of settled) globals[id] = { ...globals[id], mutable: false };
  return settled.size > 0;
}
