/**
 * Moves the initializer of a global into that of the only other global that reads it. It still runs once, so an object
 * keeps its identity.
 *
 *   (global $a (struct.new $A)) (global $b (struct.new $B (global.get $a)))   →   (global $b (struct.new $B (struct.new $A)))
 */
import type { Instr } from '../wasm/instr.js';
import { O } from '../wasm/ops.js';
import type { Editor } from './editor.js';
import { globalUses } from './global-uses.js';

export function nestGlobals(editor: Editor): boolean {
  const { globals, removed } = editor.program;
  const uses = globalUses(editor);
  const isNested = uses.map(
    ({ isPrivate, readsInCode, readers, otherReads }) =>
      isPrivate && readers.length === 1 && readsInCode + otherReads === 0,
  );
  const readsNested = ({ op, index }: Instr): boolean => op === O.globalGet && isNested[index];
  globals.forEach((global, id) => {
    if (isNested[id] || removed.global.has(id) || !global.init?.some(readsNested)) return;
    const init: Instr[] = [];
    const rest = global.init.toReversed();
    for (let next = rest.pop(); next; next = rest.pop()) {
      const inner = readsNested(next) ? globals[next.index].init : undefined;
      if (inner) for (let at = inner.length - 2; at >= 0; at--) rest.push(inner[at]);
      else init.push(next);
    }
    globals[id] = { ...global, init };
  });
  return editor.remove(
    'global',
    [...globals.keys()].filter((id) => isNested[id]),
  );
}
