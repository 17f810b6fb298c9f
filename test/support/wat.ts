import module from 'node:module';
import { parse } from '@bytecodealliance/jco-transpile/wasm-tools';
import { load } from './load-binaryen-as-is.js';

// Here, because every test that optimizes in its own process imports this file. It must be the kind of hook that tsx uses.
if (module.registerHooks) module.registerHooks({ load });
else module.register('./load-binaryen-as-is.js', import.meta.url);

/** Assembles the text format. */
export async function wat(text: string): Promise<Uint8Array> {
  return await parse(text);
}

/** The text that `make` gives for 0, 1, 2 and so on. */
export function times(count: number, make: (at: number) => string): string {
  return Array.from({ length: count }, (_, at) => make(at)).join(' ');
}

/** Any bytes as a string of the text format, with its quotes. */
export function quoted(bytes: Iterable<number>): string {
  return `"${[...bytes].map((byte) => `\\${byte.toString(16).padStart(2, '0')}`).join('')}"`;
}
