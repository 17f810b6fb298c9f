/**
 * The format of code annotations. A section lists functions, and for each of them offsets in its body with a payload.
 * The offset 0, where the locals are declared, stands for the function itself.
 */
import { InputError } from '../support/errors.js';
import { type CustomSection, firstBodyIndex, type Module } from '../wasm/module.js';
import { Reader } from '../wasm/reader.js';
import type { Annotations, ProgramAnnotations } from './annotations.js';

interface Format {
  kind: keyof Annotations;
  /** The largest value of the payload's one byte. Undefined if the payload is empty. */
  max?: number;
}

/** By the name of the section: all that Binaryen 132 knows. */
const FORMATS = new Map<string, Format>([
  ['metadata.code.branch_hint', { kind: 'branchHint', max: 1 }],
  ['metadata.code.inline', { kind: 'engineInline', max: 127 }],
  ['binaryen.removable.if.unused', { kind: 'removableIfUnused' }],
  ['binaryen.js.called', { kind: 'jsCalled' }],
  ['binaryen.idempotent', { kind: 'idempotent' }],
  ['binaryen.inline', { kind: 'inline', max: 127 }],
]);

interface Entry {
  func: number;
  offset: number;
  annotation: Annotations;
}

function readEntries(module: Module, bytes: Uint8Array, { kind, max }: Format): Entry[] {
  const reader = new Reader(bytes);
  const entries = reader.vector(() => {
    const func = reader.u32();
    // An import has no body, and so only the offset 0.
    const end = func < module.functions.length ? (module.bodies[func - firstBodyIndex(module)]?.length ?? 1) : 0;
    return reader.vector(() => {
      const offset = reader.u32();
      const payload = reader.sized();
      const fits = max === undefined ? payload.length === 0 : payload.length === 1 && payload[0] <= max;
      if (offset >= end || !fits) reader.fail('an annotation is out of range');
      return { func, offset, annotation: { [kind]: payload[0] ?? true } };
    });
  });
  if (!reader.done) reader.fail('annotations go on after their end');
  return entries.flat();
}

/** Undefined unless the section holds well-formed annotations of a known kind. Engines ignore a malformed one too. */
function entriesOf(module: Module, { name, bytes }: CustomSection): Entry[] | undefined {
  const format = FORMATS.get(name);
  try {
    return format && readEntries(module, bytes, format);
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

/** `bodyOffsets` has the offset in the input of each of the module's bodies. */
export function readAnnotations(module: Module, bodyOffsets: readonly number[]): ProgramAnnotations {
  const [functions, instructions] = [new Map<number, Annotations>(), new Map<number, Annotations>()];
  for (const section of module.customSections) {
    for (const { func, offset, annotation } of entriesOf(module, section) ?? []) {
      const [map, key] =
        offset === 0 ? [functions, func] : [instructions, bodyOffsets[func - firstBodyIndex(module)] + offset];
      map.set(key, { ...map.get(key), ...annotation });
    }
  }
  return { functions, instructions };
}
