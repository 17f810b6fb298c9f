/**
 * For raw size: keeps a long constant that much code uses in an immutable global.
 *
 *   f64.const 0.1 … f64.const 0.1   →   (global $g f64 (f64.const 0.1)) … global.get $g … global.get $g
 */
import { instrSize } from '../wasm/encode-code.js';
import { type Instr, instr, plain } from '../wasm/instr.js';
import { isNumberConstant, O } from '../wasm/ops.js';
import type { ValType } from '../wasm/types.js';
import type { Editor } from './editor.js';

/** Only as many as a two-byte `global.get` can name. */
const MAX_GLOBALS = 128;
const READ_BYTES = 2;
/** A global's type, mutability and `end`, and a share of the section's header. */
const DECLARATION_BYTES = 4;

const keyOf = ({ op, constant }: Instr): string => `${op.id} ${constant}`;
/** The independent parser of the final check cannot read a vector in a global. */
const isLong = (each: Instr): boolean =>
  isNumberConstant(each.op) && each.op !== O.v128Const && instrSize(each) > READ_BYTES;

export function poolConstants(editor: Editor): boolean {
  const { globals, removed } = editor.program;
  const gains = new Map<string, { value: Instr; gain: number }>();
  for (const id of editor.functions()) {
    for (const value of editor.body(id).code.filter(isLong)) {
      const entry = gains.get(keyOf(value)) ?? { value, gain: -instrSize(value) - DECLARATION_BYTES };
      entry.gain += instrSize(value) - READ_BYTES;
      gains.set(keyOf(value), entry);
    }
  }
  const room = Math.max(0, MAX_GLOBALS - globals.length + removed.global.size);
  const best = [...gains.values()].filter(({ gain }) => gain > 0).sort((a, b) => b.gain - a.gain);
  const reads = new Map<string, Instr[]>();
  for (const { value } of best.slice(0, room)) {
    const type = value.op.signature?.results[0] as ValType;
    reads.set(keyOf(value), [
      instr(O.globalGet, globals.push({ type, mutable: false, init: [value, plain(O.end)] }) - 1),
    ]);
  }
  for (const id of reads.size > 0 ? editor.functions() : []) {
    editor.rewrite(id, (each) => (isLong(each) ? reads.get(keyOf(each)) : undefined));
  }
  return reads.size > 0;
}
