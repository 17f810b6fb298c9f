/**
 * The format of code annotations. A section lists functions, and for each of them offsets in its body with a payload.
 * The offset 0, where the locals are declared, stands for the function itself.
 */
import { InputError } from '../support/errors.js';
import { readInstr, readLocals } from '../wasm/decode-code.js';
import { Effect } from '../wasm/effects.js';
import type { Instr } from '../wasm/instr.js';
import { type CustomSection, firstBodyIndex, type Module } from '../wasm/module.js';
import { O, type Op } from '../wasm/ops.js';
import { Reader } from '../wasm/reader.js';
import { Writer } from '../wasm/writer.js';
import type { Annotations, ProgramAnnotations } from './annotations.js';

export function isCall({ space, effects }: Op): boolean {
  return (space === 'func' || space === 'type') && (effects & Effect.throws) !== 0;
}

/** The standard has hints on `if` and `br_if`. Binaryen writes them on `br_on_*` too. */
function isConditionalBranch(op: Op): boolean {
  return op === O.if || (op.space === 'label' && !op.ends && op !== O.delegate);
}

export interface Format {
  kind: keyof Annotations;
  /** The largest value of the payload's one byte. Undefined if the payload is empty. */
  max?: number;
  fitsFunction: boolean;
  fitsOp?(op: Op): boolean;
}

export const BRANCH_HINT_SECTION = 'metadata.code.branch_hint';

/** By the name of the section: all that Binaryen 132 knows. */
export const FORMATS: ReadonlyMap<string, Format> = new Map<string, Format>([
  [BRANCH_HINT_SECTION, { kind: 'branchHint', max: 1, fitsFunction: false, fitsOp: isConditionalBranch }],
  ['metadata.code.inline', { kind: 'engineInline', max: 127, fitsFunction: true, fitsOp: isCall }],
  ['binaryen.removable.if.unused', { kind: 'removableIfUnused', fitsFunction: true, fitsOp: isCall }],
  ['binaryen.js.called', { kind: 'jsCalled', fitsFunction: true }],
  ['binaryen.idempotent', { kind: 'idempotent', fitsFunction: true, fitsOp: isCall }],
  ['binaryen.inline', { kind: 'inline', max: 127, fitsFunction: true, fitsOp: isCall }],
]);

/** By function, and then by offset in its body. Both must ascend when they are written. */
export type Entries = Map<number, Map<number, Annotations>>;

/** The instructions of a body in order, by their offsets in it. */
export function instructionsByOffset(body: Uint8Array): Map<number, Instr> {
  const reader = new Reader(body);
  const found = new Map<number, Instr>();
  for (readLocals(reader); !reader.done; ) found.set(reader.at, readInstr(reader));
  return found;
}

interface Content {
  entries: Entries;
  /** How many were left out, since they stand where their kind has no meaning. */
  misplaced: number;
}

function decodeEntries(module: Module, bytes: Uint8Array, { kind, max, fitsFunction, fitsOp }: Format): Content {
  const reader = new Reader(bytes);
  const content: Content = { entries: new Map(), misplaced: 0 };
  reader.vector(() => {
    const func = reader.u32();
    if (func >= module.functions.length || content.entries.has(func)) reader.fail('a function is unknown or repeated');
    const body = module.bodies[func - firstBodyIndex(module)];
    const code = body && fitsOp ? instructionsByOffset(body) : undefined;
    const byOffset = new Map<number, Annotations>();
    content.entries.set(func, byOffset);
    reader.vector(() => {
      const offset = reader.u32();
      const payload = reader.sized();
      if (max === undefined ? payload.length > 0 : payload.length !== 1 || payload[0] > max)
        reader.fail('an annotation has an unknown value');
      const op = code?.get(offset)?.op;
      if (offset === 0 ? fitsFunction : op && fitsOp?.(op)) byOffset.set(offset, { [kind]: payload[0] ?? true });
      else content.misplaced++;
    });
  });
  if (!reader.done) reader.fail('annotations go on after their end');
  return content;
}

/** The first section of each known kind, unless it is malformed. Engines ignore such a section too. */
export function readAnnotationSections(module: Module): Map<CustomSection, Content> {
  const contents = new Map<CustomSection, Content>();
  for (const [name, format] of FORMATS) {
    const section = module.customSections.find((each) => each.name === name);
    try {
      if (section) contents.set(section, decodeEntries(module, section.bytes, format));
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
    }
  }
  return contents;
}

/** `bodyOffsets` has the offset in the input of each of the module's bodies. */
export function readAnnotations(module: Module, bodyOffsets: readonly number[]): ProgramAnnotations {
  const [functions, instructions] = [new Map<number, Annotations>(), new Map<number, Annotations>()];
  for (const { entries } of readAnnotationSections(module).values()) {
    for (const [func, byOffset] of entries) {
      for (const [offset, annotation] of byOffset) {
        const [map, key] =
          offset === 0 ? [functions, func] : [instructions, bodyOffsets[func - firstBodyIndex(module)] + offset];
        map.set(key, { ...map.get(key), ...annotation });
      }
    }
  }
  return { functions, instructions };
}

/** The content of the section for one kind. Undefined if no entry is of that kind. */
export function encodeEntries(entries: Entries, { kind }: Format): Uint8Array | undefined {
  const functions = [...entries]
    .map(([func, byOffset]) => ({ func, found: [...byOffset].filter(([, each]) => each[kind] !== undefined) }))
    .filter(({ found }) => found.length > 0);
  if (functions.length === 0) return undefined;
  const writer = new Writer();
  writer.vector(functions, ({ func, found }) => {
    writer.u32(func);
    writer.vector(found, ([offset, { [kind]: value }]) => {
      writer.u32(offset);
      writer.sized(typeof value === 'number' ? Uint8Array.of(value) : new Uint8Array());
    });
  });
  return writer.finish();
}
