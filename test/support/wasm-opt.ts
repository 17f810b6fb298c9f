/** Runs wasm-opt's command lines, under each name. */

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { decodeModule } from '#src/wasm/decode-module.js';
import { MAIN, wasmfold } from './cli.js';
import { folderWith } from './scratch.js';
import { wat } from './wat.js';

export const REAL = [process.execPath, createRequire(import.meta.url).resolve('binaryen/bin/wasm-opt')];
export const STAND_IN = [process.execPath, MAIN, 'wasm-opt'];
export const plain = await wat(`(module (import "e" "pause" (func $pause)) (memory (export "m") 1)
  (func $dead) (func $f (export "f") (result i32) (call $pause) (i32.add (i32.const 1) (i32.const 2)))
  (@producers (language "C" "")))`);

/** Runs a line on `in.wasm`, which must work, and gives what it wrote to `out.wasm`. */
export async function run(input, line, { launcher = undefined, files = {} } = {}) {
  const folder = folderWith({ 'in.wasm': input, ...files });
  const result = await wasmfold(folder, ['in.wasm', '-o', 'out.wasm', ...line.split(' ').filter(Boolean)], {
    launcher,
  });
  assert.equal(result.status, 0, result.stderr);
  const bytes = new Uint8Array(readFileSync(join(folder, 'out.wasm')));
  return { ...result, folder, bytes, module: decodeModule(bytes) };
}
