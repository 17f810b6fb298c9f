/**
 * Removes a call whose results are unused, if its callee has no effect, cannot trap and is sure to return.
 *
 *   (func $twice (param i32) (result i32) (i32.shl (local.get 0) (i32.const 1))) … call $twice; drop   →   drop
 */
import { O } from '../wasm/ops.js';
import type { Editor } from './editor.js';
import { pureFunctions } from './pure-functions.js';
import { removeCalls, unusedCalls } from './unused-calls.js';

export function removePureCalls(editor: Editor): boolean {
  const pure = pureFunctions(editor);
  const { idleCalls } = editor.claims;
  for (const id of pure.size > 0 ? editor.functions() : []) {
    const positions = unusedCalls(editor, id, ({ op, index }) => op === O.call && pure.has(index));
    if (positions.length === 0) continue;
    removeCalls(editor, id, positions);
    idleCalls.set(id, positions);
  }
  return idleCalls.size > 0;
}
