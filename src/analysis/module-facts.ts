/** Gathers what the work on one function needs to know of the others, and of the globals. */
import { append } from '../support/collections.js';
import { decodeBody } from '../wasm/decode-code.js';
import { Effect } from '../wasm/effects.js';
import { writeExpression } from '../wasm/encode-code.js';
import { firstBodyIndex, importCount, type Module, type ModuleFacts } from '../wasm/module.js';
import { type Feature, isRef } from '../wasm/types.js';
import { Writer } from '../wasm/writer.js';

/** Imports and indirect calls may throw anything. A stack overflow is a trap, which no handler takes. */
function findNonThrowing(module: Module): Uint8Array {
  const first = firstBodyIndex(module);
  const throwing = new Set(Array.from({ length: first }, (_, imported) => imported));
  const callers = new Map<number, number[]>();
  module.bodies.forEach((bytes, at) => {
    for (const { op, index } of decodeBody(bytes).code) {
      if (!(op.effects & Effect.throws)) continue;
      if (op.space === 'func') append(callers, index, first + at);
      else throwing.add(first + at);
    }
  });
  for (const callee of throwing) for (const caller of callers.get(callee) ?? []) throwing.add(caller);
  return Uint8Array.from(module.functions, (_, index) => Number(!throwing.has(index)));
}

export function factsOf(module: Module, features: ReadonlySet<Feature>): ModuleFacts {
  const writer = new Writer();
  const initializerStarts = Int32Array.from(module.globals, ({ type, mutable, init }) => {
    if (mutable || !init || !isRef(type)) return -1;
    const start = writer.length;
    writeExpression(writer, init);
    return start;
  });
  const hasHandlers = features.has('legacy-exceptions') || features.has('exnref');
  return {
    cannotThrow: hasHandlers ? findNonThrowing(module) : new Uint8Array(),
    importedTags: importCount(module, 'tag'),
    initializers: writer.finish(),
    initializerStarts,
  };
}
