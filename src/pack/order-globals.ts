/**
 * Sorts globals so that those with alike initializers lie together. Compilers for garbage-collected languages put
 * thousands of constant objects there. Each index keeps its length, so the most used globals stay in front.
 *
 *   new Point(1, 2), new Name(7), new Point(1, 3)   →   new Point(1, 2), new Point(1, 3), new Name(7)
 */
import { writeExpression } from '../wasm/encode-code.js';
import { importCount, type Module } from '../wasm/module.js';
import { unsignedSize, Writer } from '../wasm/writer.js';

/** Gives the defined globals, counted from the first of them, in their new order. */
export function orderGlobals(module: Module): number[] {
  const first = importCount(module, 'global');
  // An initializer may only read earlier globals, so each must come after all of a lower level.
  const levels = new Int32Array(module.globals.length);
  const entries = module.globals.slice(first).map(({ type, init = [] }, at) => {
    const index = first + at;
    for (const each of init)
      if (each.op.space === 'global') levels[index] = Math.max(levels[index], levels[each.index] + 1);
    const writer = new Writer();
    writer.valType(type);
    writeExpression(writer, init);
    return { at, indexSize: unsignedSize(index), level: levels[index], bytes: writer.finish() };
  });
  entries.sort(
    (a, b) =>
      a.indexSize - b.indexSize || (a.indexSize > 1 ? a.level - b.level || Buffer.compare(a.bytes, b.bytes) : 0),
  );
  return entries.map(({ at }) => at);
}
