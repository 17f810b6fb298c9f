/**
 * Ends a block after a call to a function that never returns, where there is code behind it to save.
 *
 *   (func $fail … throw $error) … call $fail; i32.const 0; return   →   call $fail; unreachable
 */
import { type Body, plain } from '../wasm/instr.js';
import { O } from '../wasm/ops.js';
import { CallGraph, isTailCall, stronglyConnected } from './call-graph.js';
import type { Editor } from './editor.js';
import { mayBranchTo, traceStack } from './operands.js';

/** Whether its outermost block traps, throws or calls such a function, before anything could leave it. */
function neverReturns({ code }: Body, known: ReadonlySet<number>): boolean {
  let depth = 0;
  for (const each of code) {
    const { op } = each;
    if (op === O.return || isTailCall(each) || mayBranchTo(each, depth)) return false;
    if (depth === 0 && (op.ends || (op === O.call && known.has(each.index)))) return true;
    if (op.opens) depth++;
    else if (op === O.end || op === O.delegate) depth--;
  }
  return false;
}

/** The functions that never return, and those that call one. */
function findEndless(editor: Editor): { known: Set<number>; callers: Set<number> } {
  const graph = new CallGraph(editor);
  const known = new Set<number>();
  for (const id of stronglyConnected(editor.functions(), (each) => graph.calleesOf(each)).flat()) {
    if (editor.hasBody(id) && neverReturns(editor.body(id), known)) known.add(id);
  }
  return { known, callers: new Set([...known].flatMap((id) => graph.sitesOf(id).map((site) => site.caller))) };
}

export function endAfterCalls(editor: Editor): boolean {
  const { known, callers } = findEndless(editor);
  let changed = false;
  for (const caller of callers) {
    const { code } = editor.body(caller);
    const isRewritten = editor.rewriteReferences(caller, (each, at) => {
      if (each.op !== O.call || !known.has(each.index)) return undefined;
      const next = code[at + 1].op;
      return next === O.unreachable || next === O.end ? undefined : [each, plain(O.unreachable)];
    });
    changed ||= isRewritten;
  }
  return changed;
}

/** For raw size, at the very end: takes the `unreachable` away again where validation does not need it. */
export function fallOutAfterCalls(editor: Editor): boolean {
  const { known, callers } = findEndless(editor);
  let changed = false;
  for (const caller of callers) {
    const { code } = editor.body(caller);
    const needless = new Set<number>();
    traceStack(editor, caller, ({ op, index }, at, { frame, height }) => {
      if (op !== O.call || !known.has(index) || code[at + 1].op !== O.unreachable || code[at + 2].op !== O.end) return;
      if (height === frame.operandCount && frame.signature.results.length === 0) needless.add(at + 1);
    });
    changed = editor.rewrite(caller, (_, at) => (needless.has(at) ? [] : undefined)) || changed;
  }
  return changed;
}
