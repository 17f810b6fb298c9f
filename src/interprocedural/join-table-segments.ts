/**
 * Under `--traps-never-happen`: joins the segments of a private table that is only called through, with a function that
 * traps in the short gaps between them. Compilers that dispatch methods through one table leave hundreds. Without the
 * flag the gaps stay, since engines report a call to an empty slot as a trap of its own kind.
 *
 *   (elem (i32.const 0) $a $b) (elem (i32.const 3) $c)   →   (elem (i32.const 0) $a $b $trap $c)
 */
import { constantOffset } from '../program/addresses.js';
import { groupBy } from '../support/collections.js';
import { type Editor, TRAPPING_BODY } from './editor.js';
import { Room } from './room.js';
import { isTrapping } from './stack-code.js';
import { constantTables, tableReadBy } from './tables.js';

/** A longer gap takes more bytes to fill than a segment's header does. A compressor makes a run of one index short. */
const MAX_GAP = { raw: 2, gzip: 12, brotli: 12 };
/** Fewer do not pay for the function that traps. */
const MIN_SEGMENTS = 8;

function trappingFunction(editor: Editor): number {
  const known = editor.functions().find((id) => isTrapping(editor.body(id)));
  return known ?? editor.addFunction(editor.typeFor({ params: [], results: [] }), TRAPPING_BODY);
}

export function joinTableSegments(editor: Editor): boolean {
  const { elements, tables, removed } = editor.program;
  const active = [...elements.keys()].filter((id) => elements[id].offset && !removed.elem.has(id));
  if (!editor.settings.trapsNeverHappen || active.length < MIN_SEGMENTS) return false;
  const room = new Room(editor);
  if (!room.takeFunction({ params: [], results: [] })) return false;
  editor.claims.fillsEmptySlots = true;
  const eligible = new Set(constantTables(editor).keys());
  for (const id of editor.functions()) {
    for (const each of editor.body(id).code) {
      if (each.op.space === 'elem' || each.op.secondSpace === 'elem') return false;
      if (each.op.space === 'table') eligible.delete(tableReadBy(each) ?? -1);
    }
  }
  const startOf = (id: number): number => constantOffset(elements[id].offset) as number;
  const endOf = (id: number): number => startOf(id) + elements[id].items.length;
  const joined: number[] = [];
  for (const [table, ids] of groupBy(active, (id) => elements[id].table)) {
    const isPlain = (id: number, at: number): boolean =>
      !elements[id].usesExpressions && endOf(id) <= (at + 1 < ids.length ? startOf(ids[at + 1]) : tables[table].min);
    if (!eligible.has(table) || ids.length < MIN_SEGMENTS || !ids.every(isPlain)) continue;
    const trap = trappingFunction(editor);
    let [head, items] = [-1, [] as number[]];
    for (const id of ids) {
      const gap = head < 0 ? Infinity : startOf(id) - endOf(head);
      if (gap > MAX_GAP[editor.settings.goal] || !room.take({ elementEntries: gap })) {
        [head, items] = [id, [...(elements[id].items as number[])]];
        elements[id] = { ...elements[id], items };
        continue;
      }
      for (const item of new Array<number>(gap).fill(trap).concat(elements[id].items as number[])) items.push(item);
      joined.push(id);
    }
  }
  return editor.remove('elem', joined);
}
