/**
 * Sets V8 up for a short run. By default, Node 20 spends more time compiling wasmfold and Binaryen than running them on
 * a module of a few hundred kB. The flags hold for the whole process, so only the command sets them.
 */
import { setFlagsFromString } from 'node:v8';

const FLAGS = [
  '--max-inlined-bytecode-size-cumulative=250',
  '--no-turbo-inline-array-builtins',
  '--no-turbo-loop-peeling',
  '--interrupt-budget=400000',
  '--wasm-tiering-budget=100000000',
];

export function tuneEngine(): void {
  // Other versions have other flags, and complain of those that they lack.
  if (process.versions.v8.startsWith('11.')) setFlagsFromString(FLAGS.join(' '));
}
