/**
 * Sets a parameter inside a private function when every call passes the same constant. The argument is then unused.
 *
 *   (func $f (param $n i32) …) … (call $f (i32.const 8))   →   (func $f (param $n i32) (local.set $n (i32.const 8)) …)
 */
import { type Instr, indexed } from '../wasm/instr.js';
import { O } from '../wasm/ops.js';
import { CallGraph } from './call-graph.js';
import type { Editor } from './editor.js';
import { commonConstant, isComputed, operandsAt } from './operands.js';
import { argumentReads } from './stack-code.js';

export function propagateArguments(editor: Editor): boolean {
  const graph = new CallGraph(editor);
  const found = new Map<number, Map<number, Instr>>();
  for (const id of graph.privateFunctions()) {
    const sites = graph.sitesOf(id);
    const constants = editor.signature(id).params.flatMap((_, param, { length }): [number, Instr][] => {
      if (sites.some(({ caller, at }) => isComputed(editor, caller, at, length - 1 - param))) return [];
      const calls = sites.map(({ caller, at }) => operandsAt(editor, caller, at));
      const constant = commonConstant(calls.map((operands) => operands[param]));
      return constant && argumentReads(editor, id)?.[param].reads.length ? [[param, constant]] : [];
    });
    if (constants.length > 0) found.set(id, new Map(constants));
  }
  for (const [id, constants] of found) {
    const { locals, code } = editor.body(id);
    const prologue = [...constants].flatMap(([param, constant]) => [constant, indexed(O.localSet, param)]);
    editor.setBody(id, { locals, code: prologue.concat(code) });
    editor.claims.signatures.push({ before: id, after: id, constants });
  }
  return found.size > 0;
}
