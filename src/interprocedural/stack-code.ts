/** Pieces of stack code that several module passes build. */
import { findWebs } from '../flow/webs.js';
import { type Body, type Instr, indexed, instr, plain } from '../wasm/instr.js';
import { O } from '../wasm/ops.js';
import { isTailCall } from './call-graph.js';
import type { Editor } from './editor.js';

export function isTrapping({ code }: Body): boolean {
  return code.length === 2 && code[0].op === O.unreachable;
}

/** The body's code with its final `end` closing a block, which each `return` now leaves. */
export function asBlock(editor: Editor, id: number): Instr[] {
  let depth = 0;
  const code = [instr(O.block, editor.blockTypeFor(editor.signature(id).results))];
  for (const each of editor.body(id).code) {
    if (each.op.opens) depth++;
    else if (each.op === O.end || each.op === O.delegate) depth--;
    code.push(each.op === O.return ? instr(O.br, depth) : each);
  }
  return code;
}

export function hasTailCall({ code }: Body): boolean {
  return code.some(isTailCall);
}

export function mapLocals(code: readonly Instr[], indexOf: (local: number) => number): Instr[] {
  return code.map((each) => (each.op.space === 'local' ? indexed(each.op, indexOf(each.index)) : each));
}

export function drops(count: number): Instr[] {
  return new Array<Instr>(count).fill(plain(O.drop));
}

const argumentReadsOf = new WeakMap<Body, number[][] | undefined>();

/** By parameter: the positions of the reads that may see its argument. Undefined if the body is too much to analyse. */
export function argumentReads(editor: Editor, id: number): number[][] | undefined {
  const body = editor.body(id);
  const signature = editor.signature(id);
  if (signature.params.length === 0 || isTrapping(body)) return signature.params.map(() => []);
  if (!argumentReadsOf.has(body)) {
    const webs = findWebs(body, signature);
    const reads = signature.params.map((): number[] => []);
    webs?.webAt.forEach((web, at) => {
      if (body.code[at].op === O.localGet) reads[web]?.push(at);
    });
    argumentReadsOf.set(body, webs && reads);
  }
  return argumentReadsOf.get(body);
}
