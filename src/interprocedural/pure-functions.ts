/** The functions whose calls matter only for their results. */
import { append } from '../support/collections.js';
import { Effect, isObservable } from '../wasm/effects.js';
import type { Instr } from '../wasm/instr.js';
import { O } from '../wasm/ops.js';
import { isDirectCall } from './call-graph.js';
import type { Editor } from './editor.js';

/** It writes nothing, cannot trap or throw, and starts no loop, which might never end. It may read, allocate and branch. */
export function isPure({ op }: Instr): boolean {
  return op !== O.loop && !isObservable(op.effects & ~Effect.control);
}

/** A function counts once all its callees do, so one that may recurse without end never does. */
export function pureFunctions(editor: Editor): Set<number> {
  const pure = new Set<number>();
  const callers = new Map<number, number[]>();
  const openCalls = new Map<number, number>();
  for (const id of editor.functions()) {
    const { code } = editor.body(id);
    if (!code.every((each) => isPure(each) || isDirectCall(each))) continue;
    const calls = code.filter(isDirectCall);
    for (const { index } of calls) append(callers, index, id);
    openCalls.set(id, calls.length);
    if (calls.length === 0) pure.add(id);
  }
  for (const callee of pure) {
    for (const caller of callers.get(callee) ?? []) {
      openCalls.set(caller, (openCalls.get(caller) as number) - 1);
      if (openCalls.get(caller) === 0) pure.add(caller);
    }
  }
  return pure;
}
