/** The feature flags that wasm-opt needs beyond the user's, since our command never asks for any. */
import type { Feature } from '../../wasm/types.js';
import { isKnownToWasmOpt } from './process.js';

const NAMES: Readonly<Record<Feature, readonly string[]>> = {
  'mutable-globals': ['mutable-globals'],
  'sign-ext': ['sign-ext'],
  'nontrapping-float-to-int': ['nontrapping-float-to-int'],
  'bulk-memory-opt': ['bulk-memory-opt'],
  'bulk-memory': ['bulk-memory'],
  'reference-types': ['reference-types'],
  multivalue: ['multivalue'],
  simd: ['simd'],
  'relaxed-simd': ['relaxed-simd', 'simd'],
  threads: ['threads'],
  'tail-call': ['tail-call'],
  'legacy-exceptions': ['exception-handling'],
  exnref: ['exception-handling', 'reference-types'],
  tags: ['exception-handling'],
  'function-references': ['gc', 'reference-types'],
  gc: ['gc', 'reference-types'],
  memory64: ['memory64'],
  'multi-memory': ['multimemory'],
  'extended-const': ['extended-const'],
  'wide-arithmetic': ['wide-arithmetic', 'multivalue'],
};

/** What some passes bring in. */
const NEEDS: readonly (readonly [RegExp, Feature[]])[] = [
  [/^--(translate-to-(exnref|new-eh)|emit-exnref|experimental-new-eh)$/, ['exnref', 'multivalue']],
  [/asyncify-in-secondary-memory/, ['multi-memory']],
];

/** Under `--all-features` wasm-opt would write these, and engines would refuse the module. */
const UNFINISHED = [
  'strings',
  'stack-switching',
  'shared-everything',
  'fp16',
  'custom-descriptors',
  'multibyte',
  'compact-imports',
  'wide-arithmetic',
];

/** The user's flags come last, so that they have the last word. */
export function withFeatureFlags(args: readonly string[], features: ReadonlySet<Feature>): string[] {
  const needed = NEEDS.flatMap(([pattern, more]) => (args.some((arg) => pattern.test(arg)) ? more : []));
  const names = new Set([...features, ...needed].flatMap((feature) => NAMES[feature]));
  const unwanted = UNFINISHED.filter((name) => !names.has(name));
  const given = args.flatMap((arg) =>
    arg === '-all' || arg === '--all-features' ? [arg, ...unwanted.map((name) => `--disable-${name}`)] : [arg],
  );
  // It takes this one for granted.
  const unused = features.has('sign-ext') ? [] : ['--disable-sign-ext'];
  const all = [...unused, ...[...names].map((name) => `--enable-${name}`), ...given];
  // Each release of Binaryen has its own list of features.
  return all.filter((arg) => !/^--(en|dis)able-/.test(arg) || isKnownToWasmOpt(arg));
}
