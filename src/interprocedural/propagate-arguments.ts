/**
 * Sets a parameter inside a private function when every call passes the same constant. The argument is then unused.
 *
 *   (func $f (param $n i32) …) … (call $f (i32.const 8))   →   (func $f (param $n i32) (local.set $n (i32.const 8)) …)
 */
import { type Instr, indexed } from '../wasm/instr.js';
import { O } from '../wasm/ops.js';
import { CallGraph } from './call-graph.js';
import type { Editor } from './editor.js';
import { commonConstant, operandsAt } from './operands.js';
import { argumentReads } from './stack-code.js';

export function propagateArguments(editor: Editor): boolean {
  const graph = new CallGraph(editor);
  const prologues = new Map<number, Instr[]>();
  for (const id of graph.privateFunctions()) {
    const calls = graph.sitesOf(id).map(({ caller, at }) => operandsAt(editor, caller, at));
    const prologue = editor.signature(id).params.flatMap((_, param) => {
      const constant = commonConstant(calls.map((operands) => operands[param]));
      return constant && argumentReads(editor, id)?.[param].reads.length ? [constant, indexed(O.localSet, param)] : [];
    });
    if (prologue.length > 0) prologues.set(id, prologue);
  }
  for (const [id, prologue] of prologues) {
    const { locals, code } = editor.body(id);
    editor.setBody(id, { locals, code: prologue.concat(code) });
  }
  return prologues.size > 0;
}
