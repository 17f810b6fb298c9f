import { optimizeWith } from './optimize.js';
import { type OptimizeOptions, publicOptions } from './options.js';
import type { OptimizeResult } from './result.js';

export type { Effort, Goal, OptimizeOptions, Progress } from './options.js';
export type { OptimizeResult, Report, Sizes } from './result.js';

/** Optimizes a module or component. Rejects with a short message if the input is not valid WebAssembly. */
export function optimize(input: Uint8Array | ArrayBuffer, options: OptimizeOptions = {}): Promise<OptimizeResult> {
  return optimizeWith(input instanceof Uint8Array ? input : new Uint8Array(input), publicOptions(options));
}
