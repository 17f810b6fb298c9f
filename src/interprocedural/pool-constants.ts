/**
 * For raw size: keeps a long constant that much code uses in an immutable global.
 *
 *   f64.const 0.1 … f64.const 0.1   →   (global $g f64 (f64.const 0.1)) … global.get $g … global.get $g
 */
import { groupBy } from '../support/collections.js';
import { instrSize } from '../wasm/encode-code.js';
import { type Instr, instr, plain } from '../wasm/instr.js';
import { isNumberConstant, O } from '../wasm/ops.js';
import type { ValType } from '../wasm/types.js';
import { unsignedSize } from '../wasm/writer.js';
import type { Editor } from './editor.js';
import { Room } from './room.js';

/** The Internet Computer long took no more than this, and a later global saves little, since its index is longer. */
const MAX_GLOBALS = 300;
const READ_BYTES = 2;
/** A global's type, mutability and `end`, and a share of the section's header. */
const DECLARATION_BYTES = 4;

const keyOf = ({ op, constant }: Instr): string => `${op.id} ${constant}`;
/** The independent parser of the final check cannot read a vector in a global. */
const isLong = (each: Instr): boolean =>
  isNumberConstant(each.op) && each.op !== O.v128Const && instrSize(each) > READ_BYTES;

export function poolConstants(editor: Editor): boolean {
  const { globals, removed } = editor.program;
  const uses = groupBy(
    editor.functions().flatMap((id) => editor.body(id).code.filter(isLong)),
    keyOf,
  );
  const gainOf = (all: Instr[], readBytes: number): number =>
    all.length * (instrSize(all[0]) - readBytes) - instrSize(all[0]) - DECLARATION_BYTES;
  const room = new Room(editor);
  const reads = new Map<string, Instr[]>();
  for (const [key, all] of [...uses].sort(([, a], [, b]) => gainOf(b, READ_BYTES) - gainOf(a, READ_BYTES))) {
    const index = globals.length - removed.global.size;
    if (index >= MAX_GLOBALS || gainOf(all, 1 + unsignedSize(index)) <= 0 || !room.take({ globals: 1 })) continue;
    const type = all[0].op.signature?.results[0] as ValType;
    reads.set(key, [instr(O.globalGet, globals.push({ type, mutable: false, init: [all[0], plain(O.end)] }) - 1)]);
  }
  for (const id of reads.size > 0 ? editor.functions() : []) {
    editor.rewrite(id, (each) => (isLong(each) ? reads.get(keyOf(each)) : undefined));
  }
  return reads.size > 0;
}
