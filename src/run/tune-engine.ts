/**
 * Sets V8 up for a short run. By default, Node 20 spends more time compiling wasmfold and Binaryen than running them on
 * a module of a few hundred kB.
 */
import { setFlagsFromString } from 'node:v8';

const FLAGS = [
  // Smaller graphs compile sooner, and our code runs about as fast.
  '--max-inlined-bytecode-size-cumulative=100',
  '--no-turbo-inline-array-builtins',
  '--no-turbo-loop-peeling',
  // Code that is only warm is left to the baseline compilers.
  '--interrupt-budget=300000',
  '--max-bytecode-size-for-early-opt=0',
  '--wasm-tiering-budget=100000000',
  // The same code makes objects that last and objects that do not, so V8's guesses only fill the old generation.
  '--no-allocation-site-pretenuring',
];

export function tuneEngine(): void {
  // Other versions have other flags, and complain of those that they lack.
  if (process.versions.v8.startsWith('11.3.')) setFlagsFromString(FLAGS.join(' '));
}
