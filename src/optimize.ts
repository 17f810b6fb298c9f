import { sizesOf } from './compress.js';
import { type InternalOptions, settingsFrom } from './options.js';
import type { OptimizeResult } from './result.js';
import { decodeModule } from './wasm/decode-module.js';
import { encodeModule } from './wasm/encode-module.js';

/** Re-encodes the module. The stages join it as they are built. */
export async function optimizeWith(input: Uint8Array, options: InternalOptions = {}): Promise<OptimizeResult> {
  const { goal, effort } = settingsFrom(options);
  const module = decodeModule(input);
  const bytes = encodeModule(module);
  const [before, after] = await Promise.all([sizesOf(input), sizesOf(bytes)]);
  const functions = {
    total: module.bodies.length,
    lifted: 0,
    keptEarlier: 0,
    totalBytes: 0,
    liftedBytes: 0,
    unlifted: {},
  };
  const stages = [{ name: 'pack' as const, saved: input.length - bytes.length }];
  return {
    bytes,
    report: {
      kind: 'optimize',
      version: 1,
      goal,
      effort,
      before,
      after,
      stages,
      features: [],
      functions,
      rules: {},
      removedSections: [],
      interfaceCheck: 'not run',
      fallbacks: [],
      warnings: [],
    },
  };
}
