/**
 * Removes the drops of a segment that no instruction reads, so that the segment itself can go.
 *
 *   (data $text "never copied") … data.drop $text   →   (data $text "never copied") …
 */
import type { Instr } from '../wasm/instr.js';
import { op, type Space } from '../wasm/ops.js';
import type { Editor } from './editor.js';

const DROPS = [op('data.drop'), op('elem.drop')];

const keyOf = (space: Space | undefined, index: number): string | undefined =>
  space === 'data' || space === 'elem' ? `${space} ${index}` : undefined;
const segmentOf = ({ op, index, second }: Instr): string | undefined =>
  keyOf(op.space, index) ?? keyOf(op.secondSpace, second);

export function removeSegmentDrops(editor: Editor): boolean {
  const read = new Set<string | undefined>();
  const droppers = new Set<number>();
  for (const id of editor.functions()) {
    for (const each of editor.index(id).others) {
      if (!each.op.feature) continue;
      if (DROPS.includes(each.op)) droppers.add(id);
      else read.add(segmentOf(each));
    }
  }
  const withoutDrop = (each: Instr): [] | undefined =>
    DROPS.includes(each.op) && !read.has(segmentOf(each)) ? [] : undefined;
  return [...droppers].filter((id) => editor.rewriteReferences(id, withoutDrop)).length > 0;
}
