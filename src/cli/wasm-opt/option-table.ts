/**
 * Every option of wasm-opt 132, and what it means for wasmfold's stages, which run after it. A test compares this with
 * `wasm-opt --help`, so a new release of Binaryen cannot bring in an option that nobody has thought about.
 *
 * As in that help, a comma joins an option to its short form. A trailing `=` marks one whose value may be the next
 * argument; that of a pass always follows an `=`.
 */

export type Role =
  /** wasmfold has the option itself, so it needs no run of wasm-opt. */
  | 'own'
  /** `bindings.ts` turns it into a setting of our stages. */
  | 'binds'
  /** It removes instructions that belong to no feature, so the folds are left out: they could bring those back. */
  | 'binds-folds'
  /** It asks for an order of functions or types, so packing is left out. */
  | 'binds-order'
  /** wasmfold cannot take part. It refuses the option, and the stand-in leaves the line to wasm-opt. */
  | 'refused'
  /** The rest cannot matter to our stages. This one keeps what the module does, and forbids nothing afterwards. */
  | 'optimizes'
  /** It changes what the module does, and our stages keep what its result does. */
  | 'transforms'
  /** It decides the features of wasm-opt's result, and our stages bring in none that their input lacks. */
  | 'sets-features'
  /** It allows an optimizer more, or limits something that our stages never do. */
  | 'permits'
  /** It prints, runs or checks the module as wasm-opt has it, or says how wasm-opt is to work. */
  | 'observes';

const FEATURES = `sign-ext threads mutable-globals nontrapping-float-to-int simd bulk-memory bulk-memory-opt
  call-indirect-overlong exception-handling tail-call reference-types multivalue gc memory64 relaxed-simd extended-const
  strings multimemory stack-switching shared-everything fp16 custom-descriptors multibyte acquire-release-atomics
  custom-page-sizes wide-arithmetic compact-imports relaxed-atomics typed-function-references`;

const OPTIONS: Readonly<Record<Role, string>> = {
  own: `--output,-o --input-source-map,-ism --output-source-map,-osm --output-source-map-url,-osu --print-function-map
    --symbolmap -O -O0 -O1 -O2 -O3 -O4 -Os -Oz --debuginfo,-g --strip --strip-debug --strip-dwarf --strip-producers
    --strip-target-features --traps-never-happen,-tnh --fast-math,-ffm --quiet,-q --version --help,-h`,
  binds: `--optimize-level,-ol= --shrink-level,-s= --always-inline-max-function-size,-aimfs=
    --flexible-inline-max-function-size,-fimfs= --one-caller-inline-max-function-size,-ocimfs=
    --inline-max-combined-binary-size,-imcbs= --no-inline --no-full-inline --skip-pass,-sp= --pass-arg,-pa=
    --limit-segments --low-memory-unused,-lmu --zero-filled-memory,-uim --emit-module-names`,
  'binds-folds': '--remove-non-js-ops --stub-unsupported-js --alignment-lowering --avoid-reinterprets',
  'binds-order': '--reorder-functions-by-name --preserve-type-order',
  refused: '--emit-text,-S --translate-to-fuzz,-ttf',
  optimizes: `--abstract-type-refining --cfp --cfp-reftest --coalesce-locals --coalesce-locals-learning --code-folding
    --code-pushing --const-hoisting --constraint-analysis --dae --dae-optimizing --dae2 --dce --dfo --directize
    --discard-global-effects --duplicate-function-elimination --duplicate-import-elimination --flatten
    --generate-global-effects --global-refining --gsi --gsi-desc-cast --gto --gufa --gufa-cast-all --gufa-optimizing
    --heap-store-optimization --heap2local --inline-main --inlining --inlining-optimizing --licm --local-cse
    --local-subtyping --memory-packing --merge-blocks --merge-j2cl-itables --merge-locals --merge-similar-functions
    --minimize-rec-groups --monomorphize --monomorphize-always --once-reduction --optimize-added-constants
    --optimize-added-constants-propagate --optimize-casts --optimize-for-js --optimize-instructions --optimize-j2cl
    --pick-load-signs --poppify --post-emscripten --precompute --precompute-propagate --propagate-globals-globally
    --remove-unused-brs --remove-unused-module-elements --remove-unused-names
    --remove-unused-nonfunction-module-elements --remove-unused-types --reorder-functions --reorder-globals
    --reorder-locals --reorder-types --rereloop --roundtrip --rse --signature-pruning --signature-refining
    --simplify-globals --simplify-globals-optimizing --simplify-locals --simplify-locals-nonesting
    --simplify-locals-nostructure --simplify-locals-notee --simplify-locals-notee-nostructure --ssa --ssa-nomerge
    --string-gathering --tuple-optimization --type-merging --type-refining --type-refining-gufa --type-ssa --unsubtyping
    --untee --vacuum --converge,-c --generate-stack-ir --optimize-stack-ir --no-stack-ir`,
  transforms: `--asyncify --dealign --denan --emit-target-features --enclose-world --extract-function
    --extract-function-index --fpcast-emu --generate-dyncalls --generate-i64-dyncalls --instrument-branch-hints
    --instrument-locals --instrument-memory --intrinsic-lowering --legalize-and-prune-js-interface
    --legalize-js-interface --log-execution --mark-js-called --minify-imports --minify-imports-and-exports
    --minify-imports-and-exports-and-modules --name-types --propagate-debug-locs --remove-exports --remove-imports
    --remove-memory --remove-memory-init --safe-heap --separate-data-segments --set-globals --spill-pointers
    --stack-check --strip-toolchain-annotations --trace-calls --trap-mode-clamp --trap-mode-js --type-finalizing
    --type-unfinalizing`,
  'sets-features': `${FEATURES.replace(/\S+/g, '--enable-$& --disable-$&')} --mvp-features,-mvp --all-features,-all
    --detect-features --emit-exnref --experimental-new-eh --translate-to-exnref --translate-to-new-eh --strip-eh
    --i64-to-i32-lowering --llvm-memory-copy-fill-lowering --llvm-nontrapping-fptoint-lowering --signext-lowering
    --memory64-lowering --table64-lowering --multi-memory-lowering --multi-memory-lowering-with-bounds-checks
    --remove-relaxed-simd --make-shared-objects --string-lifting --string-lowering --string-lowering-magic-imports
    --string-lowering-magic-imports-assert`,
  permits: `--closed-world,-cw --ignore-implicit-traps,-iit --inline-functions-with-loops,-ifwl
    --partial-inlining-ifs,-pii= --no-partial-inline`,
  observes: `--print --print-boundary --print-call-graph --print-features --print-full --print-minified --print-stack-ir
    --dwarfdump --func-metrics --metrics --nm --souperify --souperify-single-use --fuzz-exec,-fe --fuzz-exec-before,-feh
    --fuzz-exec-second= --extra-fuzz-command,-efc= --initial-fuzz,-if= --fuzz-passes,-fp --no-fuzz-memory --no-fuzz-oob
    --fuzz-preserve-imports-exports --fuzz-against-js --fuzz-import= --emit-spec-wrapper,-esw=
    --emit-wasm2c-wrapper,-esw= --experimental-poppy --no-validation,-n --debug,-d`,
};

/**
 * The keys of `--pass-arg` that are not the name of a pass. None can matter to our stages: each shapes the result of a
 * pass that transforms, or allows wasm-opt more. A key that names a pass means what `--PASS=VALUE` does.
 */
const PASS_ARGUMENTS = `asyncify-addlist asyncify-asserts asyncify-blacklist asyncify-export-globals
  asyncify-ignore-imports asyncify-ignore-indirect asyncify-import-globals asyncify-imports asyncify-in-secondary-memory
  asyncify-memory asyncify-onlylist asyncify-propagate-addlist asyncify-relocatable asyncify-removelist
  asyncify-secondary-memory-size asyncify-verbose asyncify-whitelist directize-initial-contents-immutable
  legalize-js-interface-export-originals legalize-js-interface-exported-helpers max-func-params monomorphize-min-benefit
  post-emscripten-side-module separate-data-segments-global-base stack-check-handler string-constants-module`;

export interface WasmOptOption {
  /** Its long spelling. */
  name: string;
  role: Role;
  takesValue: boolean;
}

/** By each spelling. */
export const WASM_OPT_OPTIONS: ReadonlyMap<string, WasmOptOption> = new Map(
  Object.entries(OPTIONS).flatMap(([role, entries]) =>
    entries.split(/\s+/).flatMap((entry) => {
      const spellings = entry.replace(/=$/, '').split(',');
      const option = { name: spellings[0], role: role as Role, takesValue: entry.endsWith('=') };
      return spellings.map((spelling) => [spelling, option] as const);
    }),
  ),
);

export const PASS_ARGUMENT_KEYS: ReadonlySet<string> = new Set(PASS_ARGUMENTS.split(/\s+/));
