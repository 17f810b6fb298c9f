/**
 * Replaces the reads of an immutable global by its constant, where that is no longer than keeping the global. Of those
 * that stay, globals with the same constant become one. An allocation is no constant, since it has an identity.
 *
 *   (global $size i32 (i32.const 16)) … global.get $size   →   i32.const 16
 */
import { mapExpressions } from '../program/references.js';
import { encodeBody, instrSize } from '../wasm/encode-code.js';
import { type Instr, instr } from '../wasm/instr.js';
import { O } from '../wasm/ops.js';
import { type Editor, rewriteCode } from './editor.js';
import { globalUses } from './global-uses.js';
import { isConstant } from './operands.js';

/** An address or a small number. It is worth a few bytes, since the folds can use it and a compressor repeats it. */
const SHORT_CONSTANT_BYTES = 5;
/** A global's type, mutability and `end`. */
const DECLARATION_BYTES = 3;

export function propagateGlobals(editor: Editor): boolean {
  const { program } = editor;
  const replacements = new Map<number, Instr>();
  const holders = new Map<string, number>();
  globalUses(editor).forEach(({ isPrivate, readsInCode, readers, otherReads }, id) => {
    const { type, mutable, init } = program.globals[id];
    const reads = readsInCode + readers.length + otherReads;
    if (program.removed.global.has(id)) return;
    if (mutable || init?.length !== 2 || !isConstant(init[0], program) || reads === 0) return;
    const value = (init[0].op === O.globalGet && replacements.get(init[0].index)) || init[0];
    const size = instrSize(value);
    const growth = reads * (size - instrSize(instr(O.globalGet, id))) - (isPrivate ? size + DECLARATION_BYTES : 0);
    const isShort = editor.settings.goal !== 'raw' && size <= SHORT_CONSTANT_BYTES;
    const key = `${type} ${encodeBody({ locals: [], code: [value] })}`;
    const holder = holders.get(key);
    if (growth <= 0 || isShort) replacements.set(id, value);
    else if (holder === undefined) holders.set(key, id);
    else replacements.set(id, instr(O.globalGet, holder));
  });
  if (replacements.size === 0) return false;

  const replace = ({ op, index }: Instr): Instr[] | undefined => {
    const value = op === O.globalGet ? replacements.get(index) : undefined;
    return value && [value];
  };
  for (const id of editor.functions()) editor.rewriteReferences(id, replace);
  editor.program = mapExpressions(program, (code) => rewriteCode(code, replace));
  return true;
}
