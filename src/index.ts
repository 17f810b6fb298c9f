import { types } from 'node:util';
import { optimizeWith } from './optimize.js';
import { type OptimizeOptions, publicOptions } from './options.js';
import type { OptimizeResult } from './result.js';

export type { Effort, Goal, OptimizeOptions, Progress } from './options.js';
export type { OptimizeResult, Report, Sizes } from './result.js';

/** Optimizes a module or component. Rejects with a short message if the input is not valid WebAssembly. */
export async function optimize(
  input: Uint8Array | ArrayBuffer,
  options: OptimizeOptions = {},
): Promise<OptimizeResult> {
  if (!types.isUint8Array(input) && !types.isAnyArrayBuffer(input)) {
    throw new TypeError("optimize() takes a module's bytes, as a Uint8Array or an ArrayBuffer");
  }
  return optimizeWith(types.isUint8Array(input) ? input : new Uint8Array(input), publicOptions(options));
}
