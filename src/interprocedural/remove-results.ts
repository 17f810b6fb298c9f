/**
 * Removes the results of a private function when no caller uses them, or when they are always the same short constant,
 * which the callers then have for themselves.
 *
 *   (func $f (result i32) … i32.const 0) … call $f   →   (func $f … i32.const 0; drop) … call $f; i32.const 0
 */
import { instrSize } from '../wasm/encode-code.js';
import { constInstr, type Instr, plain, zeroBits } from '../wasm/instr.js';
import { O } from '../wasm/ops.js';
import { signatureOf } from '../wasm/signature.js';
import { isNullable } from '../wasm/types.js';
import { CallGraph, type CallSite } from './call-graph.js';
import type { Editor } from './editor.js';
import { commonConstant, isComputed, operandsIn } from './operands.js';
import { Room } from './room.js';
import { asBlock, drops } from './stack-code.js';

interface Replacement {
  /** What follows each call in the place of the results. Undefined if the `drop` there goes instead. */
  code: Instr[] | undefined;
  result: 'unused' | Instr;
}

/** Undefined if the results must stay. */
function replacementFor(editor: Editor, graph: CallGraph, id: number): Replacement | undefined {
  const { results } = editor.signature(id);
  const sites = graph.sitesOf(id);
  const isTailCalled = sites.some(({ caller, at }) => editor.body(caller).code[at].op.ends);
  if (results.length === 0 || isTailCalled || editor.index(id).hasTailCall) return undefined;
  const isUsed = ({ caller, at }: CallSite): boolean => operandsIn(editor, caller).usedCalls.has(at);
  const isUsedAtOnce = ({ caller, at }: CallSite): boolean => {
    const next = editor.body(caller).code[at + 1];
    if (next.op === O.if || next.op === O.brIf) return true;
    return next.op !== O.drop && Boolean(signatureOf(next, editor.program)?.params.length);
  };
  if (!sites.some(isUsedAtOnce) && !sites.some(isUsed)) {
    if (results.every(isNullable))
      return { code: results.map((type) => constInstr(type, zeroBits(type))), result: 'unused' };
    const isDropped = sites.every(({ caller, at }) => editor.body(caller).code[at + 1].op === O.drop);
    return isDropped && results.length === 1 ? { code: undefined, result: 'unused' } : undefined;
  }
  if (results.length > 1 || isComputed(editor, id, editor.body(id).code.length - 1)) return undefined;
  const { returned } = operandsIn(editor, id);
  const constant = returned && commonConstant(returned.flat());
  if (!constant) return undefined;
  const uses = sites.filter(isUsed).length;
  // Each exit loses the constant, and each other call its `drop`.
  const growth = (uses - returned.length) * instrSize(constant) - (sites.length - uses);
  return growth <= 2 * uses ? { code: [constant], result: constant } : undefined;
}

export function removeResults(editor: Editor): boolean {
  const graph = new CallGraph(editor);
  const room = new Room(editor);
  const removed = new Map<number, Replacement>();
  for (const id of graph.privateFunctions()) {
    const replacement = replacementFor(editor, graph, id);
    const { params, results } = editor.signature(id);
    const ofBlock = results.length > 1 ? [{ params: [], results }] : [];
    if (replacement && room.take({}, [{ params, results: [] }, ...ofBlock])) removed.set(id, replacement);
  }
  for (const caller of new Set([...removed.keys()].flatMap((id) => graph.sitesOf(id).map((site) => site.caller)))) {
    const { code } = editor.body(caller);
    const after = (each: Instr | undefined): Replacement | undefined =>
      each?.op === O.call ? removed.get(each.index) : undefined;
    editor.rewrite(caller, (each, at) => {
      const [last, own] = [after(code[at - 1]), after(each)];
      if (last && !last.code) return [];
      return own?.code && [each, ...own.code];
    });
  }
  for (const [id, { result }] of removed) {
    editor.claims.signatures.push({ before: id, after: id, result });
    const { params, results } = editor.signature(id);
    const code = asBlock(editor, id).concat(drops(results.length), plain(O.end));
    editor.program.functions[id] = editor.typeFor({ params, results: [] });
    editor.setBody(id, { ...editor.body(id), code });
  }
  return removed.size > 0;
}
