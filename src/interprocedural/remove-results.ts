/**
 * Removes the results of a private function when no caller uses them, or when they are always the same short constant,
 * which the callers then have for themselves.
 *
 *   (func $f (result i32) … i32.const 0) … call $f   →   (func $f … i32.const 0; drop) … call $f; i32.const 0
 */
import { instrSize } from '../wasm/encode-code.js';
import { constInstr, type Instr, plain, zeroBits } from '../wasm/instr.js';
import { O } from '../wasm/ops.js';
import { isNullable } from '../wasm/types.js';
import { CallGraph } from './call-graph.js';
import type { Editor } from './editor.js';
import { commonConstant, operandsIn } from './operands.js';
import { Room } from './room.js';
import { asBlock, drops, hasTailCall } from './stack-code.js';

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
  if (results.length === 0 || isTailCalled || hasTailCall(editor.body(id))) return undefined;
  const uses = sites.filter(({ caller, at }) => operandsIn(editor, caller).usedCalls.has(at)).length;
  if (uses === 0) {
    if (results.every(isNullable))
      return { code: results.map((type) => constInstr(type, zeroBits(type))), result: 'unused' };
    const isDropped = sites.every(({ caller, at }) => editor.body(caller).code[at + 1].op === O.drop);
    return isDropped && results.length === 1 ? { code: undefined, result: 'unused' } : undefined;
  }
  const { returned } = operandsIn(editor, id);
  const constant = results.length === 1 && returned ? commonConstant(returned.flat()) : undefined;
  if (!constant || !returned) return undefined;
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
