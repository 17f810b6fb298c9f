/** What goes into the projects that test the cache, the plugins and the package. */

import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { optimize } from '#src/index.js';
import { withPaddedSize } from './modules.js';
import { wat } from './wat.js';

export const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));

/** Lends a project packages from the checkout. */
export function linkPackages(root: string, names: string[]): void {
  for (const name of names) {
    const link = join(root, 'node_modules', name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(name === 'wasmfold' ? CHECKOUT : join(CHECKOUT, 'node_modules', name), link);
  }
}

export function readFiles(folder: string): Record<string, Buffer> {
  const names = existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: 'utf8' }) : [];
  const files = names.filter((name) => statSync(join(folder, name)).isFile());
  return Object.fromEntries(files.sort().map((name) => [name, readFileSync(join(folder, name))]));
}

/** A module that shrinks, whose `run(x)` gives `x + n`. With `glue`, it gets the `n` from that JavaScript file. */
export async function sample(n: number, glue?: string): Promise<Buffer> {
  const module = await wat(`(module
    ${glue ? `(import "${glue}" "n" (func $n (result i32)))` : ''}
    (func (export "run") (param i32) (result i32)
      (i32.add (i32.mul (local.get 0) (i32.const 1)) (i32.add ${glue ? '(call 0)' : `(i32.const ${n})`} (i32.const 0)))))`);
  return withPaddedSize(module);
}

export async function optimized(input: Uint8Array, options = {}): Promise<Buffer> {
  const { bytes } = await optimize(input, options);
  assert.ok(bytes.length < input.length, 'the module should shrink');
  return Buffer.from(bytes);
}
