/** Pieces of stack code that several module passes build. */
import { findWebs } from '../stack/flow/webs.js';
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

export interface ArgumentReads {
  /** The positions of the reads that may see the argument. */
  reads: number[];
  /** Whether any of them may also see another value. */
  isOverwritten: boolean;
}

const argumentReadsOf = new WeakMap<Body, ArgumentReads[] | undefined>();

/** By parameter. Undefined if the body is past the budget for analysing its locals. */
export function argumentReads(editor: Editor, id: number): ArgumentReads[] | undefined {
  const body = editor.body(id);
  const signature = editor.signature(id);
  const found = signature.params.map((): ArgumentReads => ({ reads: [], isOverwritten: false }));
  if (found.length === 0 || isTrapping(body)) return found;
  if (!argumentReadsOf.has(body)) {
    const webs = findWebs(body, signature);
    webs?.webAt.forEach((web, at) => {
      if (web < 0 || web >= found.length) return;
      if (body.code[at].op === O.localGet) found[web].reads.push(at);
      else found[web].isOverwritten = true;
    });
    argumentReadsOf.set(body, webs && found);
  }
  return argumentReadsOf.get(body);
}
