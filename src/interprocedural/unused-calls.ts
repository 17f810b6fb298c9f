/** Finds and removes calls whose results are all dropped at once. Their arguments are still computed. */
import type { Instr } from '../wasm/instr.js';
import { O } from '../wasm/ops.js';
import { signatureOf } from '../wasm/signature.js';
import type { Signature } from '../wasm/types.js';
import { isIndirectCall } from './call-graph.js';
import type { Editor } from './editor.js';
import { drops } from './stack-code.js';

const callSignature = (editor: Editor, call: Instr): Signature => signatureOf(call, editor.program) as Signature;

/** The positions of such calls in a function, among those that `isWanted`. A tail call is never one. */
export function unusedCalls(editor: Editor, id: number, isWanted: (call: Instr) => boolean): number[] {
  const { code } = editor.body(id);
  return editor.index(id).positions.filter((at) => {
    const each = code[at];
    const isCall = each.op === O.call || (isIndirectCall(each) && !each.op.ends);
    if (!isCall || !isWanted(each)) return false;
    return callSignature(editor, each).results.every((_, result) => code[at + 1 + result].op === O.drop);
  });
}

export function removeCalls(editor: Editor, id: number, positions: readonly number[]): void {
  const { code } = editor.body(id);
  const replacements = new Map<number, Instr[]>();
  for (const at of positions) {
    const { params, results } = callSignature(editor, code[at]);
    replacements.set(at, drops(params.length));
    for (const result of results.keys()) replacements.set(at + 1 + result, []);
  }
  editor.rewrite(id, (_, at) => replacements.get(at));
}
