/** Small ways to look at a module, and to change its encoding. */

import { decodeModule } from '#src/wasm/decode-module.js';
import { encodeModule } from '#src/wasm/encode-module.js';
import type { Module } from '#src/wasm/module.js';
import { NameKind, readNames } from '#src/wasm/names.js';

export const exportsOf = (bytes, imports = {}) =>
  new WebAssembly.Instance(new WebAssembly.Module(bytes), imports).exports;

export const sectionNames = ({ customSections }: Module): string[] => customSections.map(({ name }) => name);

export const functionNames = (module: Module): string[] =>
  [...(readNames(module).direct.get(NameKind.func)?.values() ?? [])].sort();

export function withoutCustomSections(bytes: Uint8Array): Uint8Array {
  return encodeModule({ ...decodeModule(bytes), customSections: [] });
}

/** The size of the first section, which must take one byte, written in five as linkers do. */
export function withPaddedSize(bytes: Uint8Array): Buffer {
  return Buffer.from([...bytes.subarray(0, 9), bytes[9] | 0x80, 0x80, 0x80, 0x80, 0, ...bytes.subarray(10)]);
}
