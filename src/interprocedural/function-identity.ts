/** WebAssembly cannot compare two function references, but a host can. This finds the functions that it may get to see. */
import { functionOfItem } from '../program/references.js';
import type { Instr } from '../wasm/instr.js';
import type { Export } from '../wasm/module.js';
import { O } from '../wasm/ops.js';
import { Heap, heapOf, isRef, type ValType } from '../wasm/types.js';
import type { Editor } from './editor.js';
import { sharedWithHost, tableReadBy } from './tables.js';

function interfaceTakesFunctions({ program, types }: Editor): boolean {
  const typesOf = ({ kind, index }: Export): ValType[] => {
    if (kind === 'memory' || program.removed[kind].has(index)) return [];
    if (kind === 'global') return [program.globals[index].type];
    if (kind === 'table') return [program.tables[index].elementType];
    const { params, results } = program.types[kind === 'tag' ? program.tags[index] : program.functions[index]];
    return [...params, ...results];
  };
  const isFunction = (type: ValType): boolean => isRef(type) && types.top(heapOf(type)) === Heap.func;
  return [...program.imports, ...program.exports].some((each) => typesOf(each).some(isFunction));
}

export function functionsSeenByHost(editor: Editor): Set<number> {
  const { exports, globals, tables, elements, removed } = editor.program;
  const seen = new Set(exports.filter(({ kind }) => kind === 'func').map(({ index }) => index));
  if (!interfaceTakesFunctions(editor)) return seen;
  const openTables = sharedWithHost(editor.program, 'table');
  const scan = (code: readonly Instr[] = []): void => {
    for (const each of code) {
      if (each.op === O.refFunc) seen.add(each.index);
      else if (each.op.space === 'table') openTables.add(tableReadBy(each) ?? -1);
    }
  };
  for (const id of editor.functions()) scan(editor.index(id).others);
  for (const [id, { init }] of globals.entries()) if (!removed.global.has(id)) scan(init);
  for (const { init } of tables) scan(init);
  for (const { mode, table, items } of elements) {
    if (mode === 'declared' || (mode === 'active' && !openTables.has(table))) continue;
    for (const item of items) seen.add(functionOfItem(item) ?? -1);
  }
  return seen;
}
