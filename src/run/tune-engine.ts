/**
 * Sets V8 up for a short run. By default, Node 20 spends more time compiling wasmfold and Binaryen than running them on
 * a module of a few hundred kB.
 */
import { setFlagsFromString } from 'node:v8';

const FLAGS = [
  // Smaller graphs compile sooner, and our code runs about as fast.
  '--max-inlined-bytecode-size-cumulative=150',
  '--no-turbo-inline-array-builtins',
  '--no-turbo-loop-peeling',
  // Code that is only warm is left to the baseline compilers.
  '--interrupt-budget=160000',
  '--wasm-tiering-budget=100000000',
];

export function tuneEngine(): void {
  // Other versions have other flags, and complain of those that they lack.
  if (process.versions.v8.startsWith('11.3.')) setFlagsFromString(FLAGS.join(' '));
}
