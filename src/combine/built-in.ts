/** The folds that the engine does itself, because they apply to any op. Reports count them beside the rules. */
export const BUILT_IN = {
  constants: 'constants are computed',
  knownResult: 'a known result is a constant',
  decidedCondition: 'a decided condition is a constant',
  intoChoice: 'an op moves into a select or phi',
  narrowPhis: 'a loop of which only the low half is read is narrow',
  widenTree: 'a tree of wraps under an extension is wide',
} as const;
