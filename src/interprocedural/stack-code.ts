/** Pieces of stack code that several module passes build. */
import { findWebs } from '../stack/flow/webs.js';
import { type Body, type Instr, indexed, instr, plain } from '../wasm/instr.js';
import { O } from '../wasm/ops.js';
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

export function mapLocals(code: readonly Instr[], placeOf: (local: number) => number): Instr[] {
  return code.map((each) => (each.op.space === 'local' ? indexed(each.op, placeOf(each.index)) : each));
}

export function drops(count: number): Instr[] {
  return new Array<Instr>(count).fill(plain(O.drop));
}

/** Whether the first access to each parameter is a read, which spares most functions the search of `argumentReads`. */
export function readsAllArguments(editor: Editor, id: number): boolean {
  const { code } = editor.body(id);
  const isRead = editor.signature(id).params.map(() => false);
  let unread = isRead.length;
  for (let at = 0; unread > 0 && at < code.length; at++) {
    const { op, index } = code[at];
    // What follows may be dead code.
    if (op.ends && code[at + 1].op !== O.end && code[at + 1].op !== O.else) return false;
    if (op.space !== 'local' || index >= isRead.length || isRead[index]) continue;
    if (op !== O.localGet) return false;
    isRead[index] = true;
    unread--;
  }
  return unread === 0;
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
