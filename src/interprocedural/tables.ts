/** What is known of a module's tables and memories before any code runs. */
import { constantOffset } from '../program/addresses.js';
import { settledElementCount } from '../program/instantiation.js';
import type { Program } from '../program/program.js';
import { functionOfItem } from '../program/references.js';
import type { Instr } from '../wasm/instr.js';
import type { ExternalKind } from '../wasm/module.js';
import { O } from '../wasm/ops.js';
import { isIndirectCall } from './call-graph.js';
import type { Editor } from './editor.js';

/** The items of this kind that are imported or exported. */
export function sharedWithHost({ imports, exports }: Program, kind: ExternalKind): Set<number> {
  return new Set([...imports, ...exports].filter((each) => each.kind === kind).map(({ index }) => index));
}

/** The table that an instruction may change. */
function tableWrittenBy({ op, index, second }: Instr): number | undefined {
  if (op === O.tableInit) return second;
  return op.space === 'table' && op !== O.tableGet && op !== O.tableSize ? index : undefined;
}

/** The table that an instruction takes references out of. */
export function tableReadBy({ op, index, second }: Instr): number | undefined {
  if (op === O.tableGet) return index;
  return op === O.tableCopy ? second : undefined;
}

export function callsThroughTable(each: Instr): boolean {
  return each.op.secondSpace === 'table' && isIndirectCall(each);
}

/** The function in each slot, for the tables that never change and whose every slot is known. Other slots are null. */
export function constantTables(editor: Editor): Map<number, Map<number, number>> {
  const { program } = editor;
  const shared = sharedWithHost(program, 'table');
  const tables = new Map<number, Map<number, number>>();
  for (const [id, { init }] of program.tables.entries()) if (!init && !shared.has(id)) tables.set(id, new Map());
  for (const id of tables.size > 0 ? editor.functions() : []) {
    for (const each of editor.index(id).others) if (each.op.feature) tables.delete(tableWrittenBy(each) ?? -1);
  }
  const settled = settledElementCount(program);
  for (const [id, { mode, table, offset, items }] of program.elements.entries()) {
    const slots = tables.get(table);
    if (mode !== 'active' || !slots || program.removed.elem.has(id)) continue;
    const start = id < settled ? constantOffset(offset) : undefined;
    for (const [at, item] of items.entries()) {
      const func = functionOfItem(item);
      const isNull = typeof item !== 'number' && item.length === 2 && item[0].op === O.refNull;
      if (start === undefined || !(isNull || func !== undefined)) tables.delete(table);
      else if (func === undefined) slots.delete(start + at);
      else slots.set(start + at, func);
    }
  }
  return tables;
}
