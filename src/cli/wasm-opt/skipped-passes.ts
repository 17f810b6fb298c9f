/** What wasm-opt's `--skip-pass` leaves out of our stages. A pass that is not listed has no counterpart in them. */

/** For each of our passes, those of wasm-opt that do the same work. */
export const COUNTERPARTS: Readonly<Record<string, readonly string[]>> = {
  inline: ['inlining', 'inlining-optimizing'],
  specialize: ['monomorphize', 'monomorphize-always'],
  'remove-unreachable': ['remove-unused-module-elements', 'remove-unused-nonfunction-module-elements'],
  'merge-duplicates': ['duplicate-function-elimination', 'duplicate-import-elimination'],
  'merge-similar': ['merge-similar-functions'],
  'remove-idle-start': ['remove-unused-module-elements'],
  'remove-unobserved-globals': ['simplify-globals', 'simplify-globals-optimizing'],
  'remove-repeated-calls': ['once-reduction'],
  'remove-pure-calls': ['vacuum', 'generate-global-effects'],
  'remove-promised-calls': ['vacuum'],
  'remove-segment-drops': ['memory-packing'],
  'cut-passive-zeros': ['memory-packing'],
  'make-calls-direct': ['directize'],
  'propagate-arguments': ['dae', 'dae-optimizing', 'dae2', 'signature-pruning'],
  'remove-parameters': ['dae', 'dae-optimizing', 'dae2', 'signature-pruning'],
  'remove-results': ['dae', 'dae-optimizing', 'dae2'],
  'refine-signatures': ['dae', 'dae-optimizing', 'signature-refining'],
  'remove-global-writes': ['simplify-globals', 'simplify-globals-optimizing'],
  'propagate-globals': ['simplify-globals', 'simplify-globals-optimizing', 'propagate-globals-globally'],
  'nest-globals': ['simplify-globals', 'simplify-globals-optimizing'],
  combine: ['optimize-instructions', 'precompute', 'precompute-propagate'],
  'merge-arms': ['optimize-instructions'],
  'remove-trapping-paths': ['vacuum'],
  'fold-references': ['optimize-instructions', 'optimize-casts'],
  'fold-offsets': ['optimize-added-constants', 'optimize-added-constants-propagate'],
  'number-values': ['local-cse'],
  'replace-allocations': ['heap2local'],
  'merge-identical-tails': ['code-folding'],
  'merge-similar-tails': ['code-folding'],
  'if-to-select': ['remove-unused-brs'],
  'form-switches': ['remove-unused-brs'],
  'thread-branches': ['remove-unused-brs'],
  'simplify-branches': ['remove-unused-brs'],
  'remove-blocks': ['merge-blocks', 'remove-unused-names'],
  'remove-dead-code': ['dce'],
  'keep-on-stack': ['simplify-locals'],
};

/** Packing does the work of these, and is left out as a whole. */
export const PART_OF_PACKING: readonly string[] = [
  'memory-packing',
  'reorder-functions',
  'reorder-globals',
  'reorder-locals',
  'reorder-types',
];

export function counterpartsOf(skipped: readonly string[]): string[] {
  return Object.keys(COUNTERPARTS).filter((ours) => COUNTERPARTS[ours].some((theirs) => skipped.includes(theirs)));
}
