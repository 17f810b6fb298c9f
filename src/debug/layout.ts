/** Where the code and the custom sections lie in a module's file. Nothing here decodes an instruction. */
import { firstBodyIndex, type Module } from '../wasm/module.js';
import { NameKind, readNames } from '../wasm/names.js';
import { Reader } from '../wasm/reader.js';
import { SectionId, splitSections } from '../wasm/sections.js';
import { Writer } from '../wasm/writer.js';

export interface Span {
  offset: number;
  end: number;
}

export interface FunctionSpan extends Span {
  index: number;
  name?: string;
}

export interface CodeLayout {
  /** The content of the code section. DWARF's addresses count from its start. */
  code: Span;
  /** The bodies, without their length prefixes. */
  functions: FunctionSpan[];
}

/** By function index: its name, or else that of its import or first export. */
export function functionNames(module: Module): Map<number, string> {
  const external = [...module.exports.toReversed(), ...module.imports].filter(({ kind }) => kind === 'func');
  const own = readNames(module).direct.get(NameKind.func) ?? [];
  return new Map([...external.map(({ index, name }) => [index, name] as const), ...own]);
}

/** `file` is the encoding of `module`. */
export function layoutOf(module: Module, file: Uint8Array): CodeLayout {
  const spanOf = ({ byteOffset, length }: Uint8Array): Span => {
    const offset = byteOffset - file.byteOffset;
    return { offset, end: offset + length };
  };
  const content = splitSections(file).find(({ id }) => id === SectionId.code)?.content;
  if (!content) return { code: { offset: 0, end: 0 }, functions: [] };
  const reader = new Reader(content);
  const names = functionNames(module);
  const first = firstBodyIndex(module);
  const functions = reader
    .vector(() => reader.sized())
    .map((body, at) => ({ index: first + at, name: names.get(first + at), ...spanOf(body) }));
  return { code: spanOf(content), functions };
}

/** The contents of the custom sections by name, as views of `file`. */
export function customSectionsOf(file: Uint8Array): Map<string, Uint8Array> {
  const sections = splitSections(file).filter(({ id }) => id === SectionId.custom);
  return new Map(
    sections.map(({ content }) => {
      const reader = new Reader(content);
      return [reader.name(), content.subarray(reader.at)];
    }),
  );
}

/** At the end of the file, sections move no code. */
export function withSectionsAppended(file: Uint8Array, sections: ReadonlyMap<string, Uint8Array>): Uint8Array {
  const writer = new Writer(file.length);
  writer.bytes(file);
  for (const [name, bytes] of sections) {
    const content = new Writer();
    content.name(name);
    content.bytes(bytes);
    writer.byte(SectionId.custom);
    writer.sized(content.finish());
  }
  return writer.finish();
}
