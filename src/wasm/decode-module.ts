/** Bytes to a `Module`. This rejects what is malformed; `validate` rejects what is invalid. */
import { InputError } from '../support/errors.js';
import { readExpression } from './decode-code.js';
import {
  type CustomSection,
  type DataSegment,
  type ElementSegment,
  EXTERNAL_KINDS,
  type ExternalKind,
  type Field,
  type Import,
  importCount,
  type Limits,
  type Module,
  type Table,
  type TypeDef,
} from './module.js';
import { PROPOSED_EXTERNAL_KINDS, PROPOSED_SECTIONS, PROPOSED_TYPE_FORMS, Proposal } from './proposals.js';
import { Reader } from './reader.js';
import { MODULE_HEADER, SECTION_ORDER, type Section, SectionId, splitSections } from './sections.js';
import { FUNCREF, Heap, I8, I16, I32, I64, isRef, refType, type ValType } from './types.js';

function skipIf(reader: Reader, byte: number): boolean {
  const found = reader.peek() === byte;
  if (found) reader.at++;
  return found;
}

function readField(reader: Reader, type: ValType): Field {
  const mutability = reader.byte();
  if (mutability > 1) reader.fail('unknown mutability');
  return { type, mutable: mutability === 1 };
}

function readGlobalType(reader: Reader): Field {
  const type = reader.valType();
  if ((reader.peek() & ~1) === 2) reader.unknown(Proposal.sharedEverything);
  return readField(reader, type);
}

function readStorage(reader: Reader): Field {
  return readField(reader, reader.peek() === I8 || reader.peek() === I16 ? reader.byte() : reader.valType());
}

function readTypeDef(reader: Reader): TypeDef {
  const open = skipIf(reader, 0x50);
  const supertypes = open || skipIf(reader, 0x4f) ? reader.vector(() => reader.u32()) : [];
  const base = { params: [], results: [], fields: [], final: !open, supertypes, groupStart: 0, groupSize: 1 };
  const valTypes = (): ValType[] => reader.vector(() => reader.valType());
  const form = reader.byte();
  if (form === 0x60) return { ...base, kind: 'func', params: valTypes(), results: valTypes() };
  if (form === 0x5f) return { ...base, kind: 'struct', fields: reader.vector(() => readStorage(reader)) };
  if (form === 0x5e) return { ...base, kind: 'array', fields: [readStorage(reader)] };
  return reader.refuse(`type form 0x${form.toString(16)}`, PROPOSED_TYPE_FORMS[form]);
}

function readTypeGroup(reader: Reader, types: TypeDef[]): void {
  const group = skipIf(reader, 0x4e) ? reader.vector(() => readTypeDef(reader)) : [readTypeDef(reader)];
  const groupStart = types.length;
  for (const type of group) types.push({ ...type, groupStart, groupSize: group.length });
}

function readLimits(reader: Reader, kind: 'table' | 'memory'): Limits {
  const flags = reader.byte();
  if (flags & ~(kind === 'memory' ? 0b1111 : 0b0111)) reader.fail('unknown flags in limits');
  const min = reader.u64();
  if (flags & 8) reader.unknown(Proposal.customPageSizes);
  if (flags & 2 && kind === 'table') reader.unknown(Proposal.sharedEverything);
  return {
    min,
    max: flags & 1 ? reader.u64() : undefined,
    shared: (flags & 2) !== 0,
    addressType: flags & 4 ? I64 : I32,
  };
}

function readRefType(reader: Reader): ValType {
  const type = reader.valType();
  return isRef(type) ? type : reader.fail('expected a reference type');
}

function readTableType(reader: Reader): Table {
  return { elementType: readRefType(reader), ...readLimits(reader, 'table'), init: undefined };
}

function expectZero(reader: Reader): void {
  if (reader.byte() !== 0) reader.fail('a reserved byte is not zero');
}

function readTable(reader: Reader): Table {
  if (!skipIf(reader, 0x40)) return readTableType(reader);
  expectZero(reader);
  return { ...readTableType(reader), init: readExpression(reader) };
}

function readTag(reader: Reader): number {
  expectZero(reader);
  return reader.u32();
}

function readKind(reader: Reader): ExternalKind {
  const byte = reader.byte();
  return EXTERNAL_KINDS[byte] ?? reader.refuse('kind of import or export', PROPOSED_EXTERNAL_KINDS[byte]);
}

function readImport(reader: Reader, module: Module): Import {
  const names = { module: reader.name(), name: reader.name() };
  if (names.name === '' && (reader.peek() === 0x7f || reader.peek() === 0x7e)) reader.unknown(Proposal.compactImports);
  const kind = readKind(reader);
  const declare: Record<ExternalKind, () => number> = {
    func: () => module.functions.push(reader.u32()),
    table: () => module.tables.push(readTableType(reader)),
    memory: () => module.memories.push(readLimits(reader, 'memory')),
    global: () => module.globals.push({ ...readGlobalType(reader), init: undefined }),
    tag: () => module.tags.push(readTag(reader)),
  };
  return { ...names, kind, index: declare[kind]() - 1 };
}

function readElementSegment(reader: Reader): ElementSegment {
  const flags = reader.u32();
  if (flags > 7) reader.fail('unknown kind of element segment');
  const mode = (flags & 1) === 0 ? 'active' : flags & 2 ? 'declared' : 'passive';
  const usesExpressions = (flags & 4) !== 0;
  const table = (flags & 3) === 2 ? reader.u32() : 0;
  const offset = mode === 'active' ? readExpression(reader) : undefined;
  let type = usesExpressions ? FUNCREF : refType(Heap.func, false);
  if (flags & 3) {
    if (usesExpressions) type = readRefType(reader);
    else expectZero(reader);
  }
  const items = usesExpressions ? reader.vector(() => readExpression(reader)) : reader.vector(() => reader.u32());
  return { mode, table, offset, type, items, usesExpressions };
}

function readDataSegment(reader: Reader): DataSegment {
  const flags = reader.u32();
  if (flags > 2) reader.fail('unknown kind of data segment');
  const memory = flags === 2 ? reader.u32() : 0;
  const offset = flags === 1 ? undefined : readExpression(reader);
  return { mode: offset ? 'active' : 'passive', memory, offset, bytes: reader.sized() };
}

/** Reads one item of each section that is a vector. */
const ITEM_READERS: Readonly<Record<number, (reader: Reader, module: Module) => unknown>> = {
  [SectionId.type]: (reader, module) => readTypeGroup(reader, module.types),
  [SectionId.import]: (reader, module) => module.imports.push(readImport(reader, module)),
  [SectionId.function]: (reader, module) => module.functions.push(reader.u32()),
  [SectionId.table]: (reader, module) => module.tables.push(readTable(reader)),
  [SectionId.memory]: (reader, module) => module.memories.push(readLimits(reader, 'memory')),
  [SectionId.tag]: (reader, module) => module.tags.push(readTag(reader)),
  [SectionId.global]: (reader, module) =>
    module.globals.push({ ...readGlobalType(reader), init: readExpression(reader) }),
  [SectionId.export]: (reader, module) =>
    module.exports.push({ name: reader.name(), kind: readKind(reader), index: reader.u32() }),
  [SectionId.element]: (reader, module) => module.elements.push(readElementSegment(reader)),
  [SectionId.code]: (reader, module) => module.bodies.push(reader.sized()),
  [SectionId.data]: (reader, module) => module.data.push(readDataSegment(reader)),
};

function checkHeader(bytes: Uint8Array): void {
  const wrong = MODULE_HEADER.findIndex((byte, at) => bytes[at] !== byte);
  if (wrong === -1) return;
  if (bytes.length === 0) throw new InputError('the file is empty');
  if (wrong >= bytes.length) throw new InputError('truncated WebAssembly: the header is incomplete');
  throw new InputError(wrong < 4 ? 'not a WebAssembly file' : 'unknown WebAssembly version');
}

function emptyModule(): Module {
  return {
    types: [],
    imports: [],
    functions: [],
    tables: [],
    memories: [],
    tags: [],
    globals: [],
    exports: [],
    start: undefined,
    elements: [],
    hasDataCount: false,
    bodies: [],
    data: [],
    customSections: [],
  };
}

function readCustomSection(content: Uint8Array, after: number): CustomSection {
  const reader = new Reader(content);
  return { name: reader.name(), bytes: content.subarray(reader.at), after };
}

/** A module with nothing but the custom sections among these. That much can be read whatever proposals a file uses. */
export function customSectionsOnly(sections: readonly Section[]): Module {
  const module = emptyModule();
  let after: number = SectionId.custom;
  for (const { id, content } of sections) {
    if (id === SectionId.custom) module.customSections.push(readCustomSection(content, after));
    else after = id;
  }
  return module;
}

export function decodeModule(bytes: Uint8Array): Module {
  checkHeader(bytes);
  const module = emptyModule();
  let after: number = SectionId.custom;
  let dataCount: number | undefined;
  for (const { id, content } of splitSections(bytes)) {
    const reader = new Reader(content);
    if (id === SectionId.custom) {
      module.customSections.push(readCustomSection(content, after));
      continue;
    }
    // The section of strings has at least a reserved byte and a count.
    if (!SECTION_ORDER.includes(id))
      reader.refuse(`section id ${id}`, content.length > 1 ? PROPOSED_SECTIONS[id] : undefined);
    if (SECTION_ORDER.indexOf(id) <= SECTION_ORDER.indexOf(after)) reader.fail(`section ${id} is out of order`);
    after = id;
    if (id === SectionId.start) module.start = reader.u32();
    else if (id === SectionId.dataCount) dataCount = reader.u32();
    else reader.vector(() => ITEM_READERS[id](reader, module));
    if (!reader.done) reader.fail(`section ${id} is longer than its content`);
  }
  module.hasDataCount = dataCount !== undefined;
  if (module.functions.length - importCount(module, 'func') !== module.bodies.length) {
    throw new InputError('malformed or truncated WebAssembly: the function and code sections differ in length');
  }
  if (module.hasDataCount && dataCount !== module.data.length) {
    throw new InputError('malformed or truncated WebAssembly: the data count does not match the data section');
  }
  return module;
}
