/**
 * Removes the writes to a private global whose reads decide nothing but its own later value.
 *
 *   (if (i32.eqz (global.get $seen)) (then (global.set $seen (i32.const 1))))   →   (if … (then (drop (i32.const 1))))
 *   (global.set $count (i32.add (global.get $count) (i32.const 1)))              →   (drop (i32.add …))
 */
import { Effect } from '../wasm/effects.js';
import { type Instr, plain } from '../wasm/instr.js';
import { O } from '../wasm/ops.js';
import { signatureOf } from '../wasm/signature.js';
import { VOID } from '../wasm/types.js';
import type { Editor } from './editor.js';
import { globalUses } from './global-uses.js';
import { isPure } from './pure-functions.js';

/** How many instructions are looked at, on either side of a read. */
const REACH = 48;

/** Whether the label, counted from the instruction at `from`, ends a block or a function that has no results. */
function isPlainExit(editor: Editor, id: number, from: number, label: number): boolean {
  const { code } = editor.body(id);
  for (let at = from - 1, outward = label; at >= 0; at--) {
    const { op, index } = code[at];
    if (from - at > REACH) return false;
    if (op === O.end || op === O.delegate) outward++;
    else if (op.opens && outward-- === 0) return op !== O.loop && index === VOID;
  }
  return editor.signature(id).results.length === 0;
}

/** How many operands an instruction takes and gives, unless it passes them on in a way that is not followed here. */
function arityOf(editor: Editor, each: Instr): [takes: number, gives: number] | undefined {
  const { op } = each;
  if (op === O.localGet || op === O.globalGet) return [0, 1];
  if (op === O.drop || op === O.globalSet || op === O.if || op === O.brIf) return [1, 0];
  if (op === O.select) return [3, 1];
  const signature = op.effects & Effect.control || !op.signature ? undefined : signatureOf(each, editor.program);
  return signature && [signature.params.length, signature.results.length];
}

/** Whether all that the value read at `from` flows into, or decides, ends in writes to the same global. */
function feedsOnlyItself(editor: Editor, id: number, from: number): boolean {
  const { code } = editor.body(id);
  const global = code[from].index;
  // The operands that may depend on the read, the depth from there, and the depth at which all its paths meet again.
  let [operands, depth, joinDepth] = [1, 0, 0];
  for (let at = from + 1; at < Math.min(code.length, from + REACH); at++) {
    const each = code[at];
    const { op, index } = each;
    const isHarmless =
      op === O.globalSet ? index === global : isPure(each) && (op.space !== 'local' || op === O.localGet);
    if (!isHarmless || (op.opens && (index !== VOID || (op !== O.if && op !== O.block)))) return false;
    if (depth === 0 && joinDepth === 0) {
      const arity = arityOf(editor, each);
      if (!arity) return false;
      operands = Math.max(0, operands - arity[0]) + arity[1];
    }
    if (op === O.return) {
      if (editor.signature(id).results.length > 0) return false;
      joinDepth = -Infinity;
    } else if (op === O.br || op === O.brIf) {
      if (index >= depth && !isPlainExit(editor, id, at, index)) return false;
      joinDepth = Math.min(joinDepth, depth - index - 1);
    } else if (op.space === 'label') return false;
    depth += Number(op.opens) - Number(op === O.end);
    if (depth === joinDepth && (operands === 0 || depth < 0)) return true;
    if (at === code.length - 1) return editor.signature(id).results.length === 0;
  }
  return false;
}

export function removeUnobservedGlobals(editor: Editor): boolean {
  const { globals } = editor.program;
  const uses = globalUses(editor);
  const unobserved = new Set([...globals.keys()].filter((id) => uses[id].isPrivate && uses[id].writes.length > 0));
  for (const id of editor.functions()) {
    if (unobserved.size === 0) return false;
    const body = editor.body(id);
    for (const at of editor.index(id).positions) {
      const { op, index } = body.code[at];
      if (op === O.globalGet && unobserved.has(index) && !feedsOnlyItself(editor, id, at)) unobserved.delete(index);
    }
  }
  for (const func of new Set([...unobserved].flatMap((id) => uses[id].writes.map((write) => write.func)))) {
    editor.rewrite(func, ({ op, index }) =>
      op === O.globalSet && unobserved.has(index) ? [plain(O.drop)] : undefined,
    );
  }
  for (const id of unobserved) {
    globals[id] = { ...globals[id], mutable: false };
    editor.claims.unobservedGlobals.add(id);
  }
  return unobserved.size > 0;
}
