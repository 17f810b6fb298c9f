/**
 * Removes a call whose results are unused, if the module itself says that its effects do not matter: by Binaryen's
 * intrinsic `call.without.effects`, or by `@binaryen.removable.if.unused` on the call or on its callee.
 *
 *   (drop (@binaryen.removable.if.unused) (call $intern (local.get 0)))   →   (drop (local.get 0))
 */
import { callAnnotations, functionAnnotations, hasAnnotations } from '../program/annotations.js';
import type { Instr } from '../wasm/instr.js';
import { O } from '../wasm/ops.js';
import type { Editor } from './editor.js';
import { removeCalls, unusedCalls } from './unused-calls.js';

export function removePromisedCalls(editor: Editor): boolean {
  const { program, claims } = editor;
  const intrinsics = new Set(
    program.imports
      .filter(
        ({ kind, module, name }) =>
          kind === 'func' && module === 'binaryen-intrinsics' && name === 'call.without.effects',
      )
      .map(({ index }) => index),
  );
  if (intrinsics.size === 0 && !hasAnnotations(program)) return false;
  const hasPromise = (callee: number): boolean =>
    intrinsics.has(callee) || functionAnnotations(program, callee).removableIfUnused === true;
  const isRemovable = (call: Instr): boolean =>
    (call.op === O.call && hasPromise(call.index)) || callAnnotations(program, call).removableIfUnused === true;
  for (const id of editor.functions()) {
    const positions = unusedCalls(editor, id, isRemovable);
    if (positions.length === 0) continue;
    removeCalls(editor, id, positions);
    claims.unchecked.set(id, 'a call that the module marks as removable is gone');
  }
  return claims.unchecked.size > 0;
}
