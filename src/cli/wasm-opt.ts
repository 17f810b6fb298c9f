/** wasm-opt's command line. Its flags, such as `-Oz` and `-tnh`, fit no usual parser, so they are taken out first. */

import { LEVELS, type Settings } from '../run/options.js';
import { InputError } from '../support/errors.js';

/**
 * The passes of wasm-opt that may be asked for by flag. Binaryen aborts on a name that it does not know, so the list is
 * kept here. Left out are the passes that print or write something besides the module, and those that need
 * `--closed-world`, `--low-memory-unused` or a proposal that wasmfold does not know.
 */
export const BINARYEN_PASSES: readonly string[] = `
  alignment-lowering asyncify avoid-reinterprets coalesce-locals coalesce-locals-learning code-folding code-pushing
  const-hoisting constraint-analysis dae dae-optimizing dae2 dce dealign denan dfo directize discard-global-effects
  duplicate-function-elimination duplicate-import-elimination enclose-world flatten fpcast-emu
  generate-dyncalls generate-global-effects generate-i64-dyncalls global-refining gsi gufa gufa-cast-all
  gufa-optimizing heap-store-optimization heap2local i64-to-i32-lowering inline-main inlining inlining-optimizing
  instrument-branch-hints instrument-locals instrument-memory intrinsic-lowering legalize-and-prune-js-interface
  legalize-js-interface licm limit-segments llvm-memory-copy-fill-lowering llvm-nontrapping-fptoint-lowering local-cse
  local-subtyping log-execution mark-js-called memory-packing memory64-lowering merge-blocks merge-locals
  merge-similar-functions minimize-rec-groups monomorphize monomorphize-always multi-memory-lowering
  multi-memory-lowering-with-bounds-checks name-types no-full-inline no-inline no-partial-inline once-reduction
  optimize-casts optimize-for-js optimize-instructions optimize-j2cl pick-load-signs post-emscripten precompute
  precompute-propagate propagate-debug-locs propagate-globals-globally remove-exports remove-imports remove-memory
  remove-memory-init remove-non-js-ops remove-relaxed-simd remove-unused-brs remove-unused-module-elements
  remove-unused-names remove-unused-nonfunction-module-elements reorder-functions reorder-functions-by-name
  reorder-globals reorder-locals rereloop roundtrip rse safe-heap set-globals signature-refining signext-lowering
  simplify-globals simplify-globals-optimizing simplify-locals simplify-locals-nonesting simplify-locals-nostructure
  simplify-locals-notee simplify-locals-notee-nostructure spill-pointers ssa ssa-nomerge stack-check string-gathering
  string-lifting string-lowering string-lowering-magic-imports string-lowering-magic-imports-assert strip-debug
  strip-dwarf strip-eh strip-producers strip-target-features strip-toolchain-annotations stub-unsupported-js
  table64-lowering trace-calls translate-to-exnref translate-to-new-eh trap-mode-clamp trap-mode-js tuple-optimization
  type-finalizing type-ssa type-unfinalizing untee vacuum
`
  .trim()
  .split(/\s+/);

export interface WasmOptFlags {
  settings: Pick<Settings, 'firstPasses' | 'passArguments' | 'without'> & Partial<Pick<Settings, 'level'>>;
  /** Whether `-g` was given. */
  keepNames: boolean;
  /** The arguments that are left for wasmfold's own parser. */
  rest: string[];
}

const OWN_SPELLINGS = new Map([
  ['-tnh', '--traps-never-happen'],
  ['-ffm', '--fast-math'],
  ['-ism', '--input-source-map'],
  ['-osm', '--output-source-map'],
  ['-osu', '--output-source-map-url'],
  ['-o', '--output'],
]);

/** Features are found in the module itself, so these need no effect. */
const FEATURE_FLAG = /^(--enable-[\w-]+|--all-features|-all|--detect-features)$/;

function splitAt(text: string, separator: string): [string, string | undefined] {
  const at = text.indexOf(separator);
  return at === -1 ? [text, undefined] : [text.slice(0, at), text.slice(at + 1)];
}

function ownSpelling(arg: string): string {
  const spelling = arg.replace(/^[^=]+/, (flag) => OWN_SPELLINGS.get(flag) ?? flag);
  // The parser would take wasm-opt's `-iit` for three flags.
  if (/^-[^-]./.test(spelling) && !/^-j\d+$/.test(spelling))
    throw new InputError(`unknown option '${arg}'; see --help`);
  return spelling;
}

export function takeWasmOptFlags(args: string[]): WasmOptFlags {
  const flags: WasmOptFlags = {
    settings: { firstPasses: [], passArguments: {}, without: [] },
    keepNames: false,
    rest: [],
  };
  const { settings, rest } = flags;
  const queue = [...args];
  for (let arg = queue.shift(); arg !== undefined; arg = queue.shift()) {
    const [flag, value] = splitAt(arg, '=');
    const level = LEVELS.find((each) => arg === `-${each}`);
    if (arg === '--') {
      rest.push(arg, ...queue.splice(0));
    } else if (level || arg === '-O0') {
      settings.level = level;
      settings.without = level ? [] : ['module'];
    } else if (arg === '-g' || arg === '--debuginfo') {
      flags.keepNames = true;
    } else if (flag === '--pass-arg' || flag === '-pa') {
      const [key, setting = '1'] = splitAt(value ?? queue.shift() ?? '', '@');
      if (!key) throw new InputError(`${flag} needs a value, as in ${flag}=KEY@VALUE`);
      settings.passArguments[key] = setting;
    } else if (flag.startsWith('--') && BINARYEN_PASSES.includes(flag.slice(2))) {
      settings.firstPasses.push(flag.slice(2));
      if (value !== undefined) settings.passArguments[flag.slice(2)] = value;
    } else if (!FEATURE_FLAG.test(arg)) {
      rest.push(ownSpelling(arg));
    }
  }
  return flags;
}
