import { readFileSync } from 'node:fs';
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

export function fixture(path: string): string {
  return readFileSync(new URL(`../../fixtures/${path}`, import.meta.url), 'utf8');
}
