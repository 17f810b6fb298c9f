/** Where each global is read and written. */
import type { Instr } from '../wasm/instr.js';
import { O } from '../wasm/ops.js';
import type { Editor } from './editor.js';

export interface GlobalUses {
  /** Defined here and not exported, so that every use is in sight. */
  isPrivate: boolean;
  readsInCode: number;
  /** The globals whose initializers read it, once for each read. */
  readers: number[];
  /** Reads in the expressions of tables and segments. */
  otherReads: number;
  writes: { func: number; at: number }[];
}

/** By global. Removed items use nothing, and are not private. */
export function globalUses(editor: Editor): GlobalUses[] {
  const { globals, tables, elements, data, exports, removed } = editor.program;
  const uses = globals.map(({ init }, id): GlobalUses => {
    const isPrivate = init !== undefined && !removed.global.has(id);
    return { isPrivate, readsInCode: 0, readers: [], otherReads: 0, writes: [] };
  });
  const readBy = (code: readonly Instr[] = []): GlobalUses[] =>
    code.filter(({ op }) => op === O.globalGet).map(({ index }) => uses[index]);
  for (const { kind, index } of exports) if (kind === 'global') uses[index].isPrivate = false;
  for (const [id, { init }] of globals.entries()) {
    if (!removed.global.has(id)) for (const read of readBy(init)) read.readers.push(id);
  }
  const expressions = [
    ...tables.map(({ init }) => init),
    ...[...elements, ...data].map(({ offset }) => offset),
    ...elements.flatMap(({ items, usesExpressions }) => (usesExpressions ? (items as Instr[][]) : [])),
  ];
  for (const read of expressions.flatMap((code) => readBy(code))) read.otherReads++;
  for (const func of editor.functions()) {
    const { code } = editor.body(func);
    for (const at of editor.index(func).globalAccesses) {
      if (code[at].op === O.globalGet) uses[code[at].index].readsInCode++;
      else uses[code[at].index].writes.push({ func, at });
    }
  }
  return uses;
}
