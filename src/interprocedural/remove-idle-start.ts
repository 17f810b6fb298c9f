/**
 * Removes the start section if its function has no effect.
 *
 *   (func $nothing) (start $nothing)   →   (func $nothing)
 */
import type { Editor } from './editor.js';
import { pureFunctions } from './pure-functions.js';

export function removeIdleStart(editor: Editor): boolean {
  const { start } = editor.program;
  if (start === undefined || !pureFunctions(editor).has(start)) return false;
  editor.program.start = undefined;
  return true;
}
