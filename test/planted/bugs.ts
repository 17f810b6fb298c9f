/** Bugs that give valid code which computes something else. Each replaces one piece of text in a built file. */

export interface Bug {
  name: string;
  /** Under `dist/`, without the extension. */
  file: string;
  right: string;
  wrong: string;
  /** Where the search through generated programs starts, or the file under `fixtures/` that shows the bug. */
  input: number | string;
}

const bug = (name: string, file: string, right: string, wrong: string, input: number | string = 0): Bug => ({
  name,
  file,
  right,
  wrong,
  input,
});

export const BUGS: Record<string, Bug[]> = {
  lifting: [
    bug(
      'a local.tee is not merged',
      'src/lift/merged-locals',
      'op === O.localSet || op === O.localTee',
      'op === O.localSet',
    ),
    bug('an else sees the locals of its then', 'src/lift/merged-locals', 'opener === O.if ? all : []', '[]'),
    bug('an outer handler is lost', 'src/lift/lift', 'region = region.outer', 'region = undefined', 16),
    bug(
      'a br_table reads its targets backwards',
      'src/lift/lift',
      'list.map(successorFor)',
      'list.map(successorFor).reverse()',
      10,
    ),
  ],
  passes: [
    bug(
      'a load passes a store that overlaps it',
      'src/passes/forward-loads',
      'sameBase(a, b) && (',
      '!sameBase(a, b) || (',
      'fuzz/found/load_after_store_to_alias.wat',
    ),
    bug(
      'dead code takes its trap along',
      'src/passes/dead-code',
      'trapsNeverHappen ? Effect.traps : 0',
      'Effect.traps',
    ),
    bug(
      'an address that may wrap goes into the offset',
      'src/passes/fold-offsets',
      '!isPromised && !isShown',
      'addend + end > ADDRESS_SPACE',
    ),
    bug(
      'a field passes a write to an alias',
      'src/passes/forward-fields',
      'a.object === b.object || !areNew',
      'a.object === b.object',
      107,
    ),
  ],
  'the fold engine': [
    bug(
      'a reused division loses its trap',
      'src/combine/planner',
      ' || reused.includes(inner)',
      '',
      'fuzz/found/reused_division_still_traps.wat',
    ),
    bug(
      'a rule fires without its conditions',
      'src/combine/planner',
      'this.conditions.holds(condition, match, where)',
      'true',
    ),
    bug('a variable matches two values', 'src/combine/match', 'return bindings[slot] === found', 'return true'),
  ],
  'module passes': [
    bug('inlining swaps arguments', 'src/interprocedural/inline', 'base + param)).reverse()', 'base + param))'),
    bug(
      'a global that is written is taken as constant',
      'src/interprocedural/remove-global-writes',
      'writes.every(keepsInitialValue)',
      'writes.some(keepsInitialValue)',
      124,
    ),
    bug(
      'one call decides a constant argument',
      'src/interprocedural/propagate-arguments',
      'calls.map((operands)',
      'calls.slice(0, 1).map((operands)',
      16,
    ),
    bug(
      'functions of one length are merged',
      'src/interprocedural/merge-duplicates',
      'encodeBody({ locals, code: normal })',
      '[]',
    ),
  ],
  lowering: [
    bug(
      'a tree moves across an effect',
      'lowering/trees',
      'const conflicts = conflictsOf(this.treeEffects[value.id])',
      'const conflicts = 0',
    ),
    bug(
      'a phi copy overwrites a live value',
      'lowering/phi-copies',
      'need.target.isFree(from, COPY_POINT, BLOCK_END, need.source.id)',
      'true',
    ),
    bug('a store of zero is dropped', 'src/stack/locals/zero-stores', 'dirty ^= bit;', 'needless?.add(at);', 12),
  ],
  packing: [
    bug('a bound is off by one', 'src/pack/choices/forms', "['lt', 'le', -1n]", "['lt', 'le', 0n]", 224),
    bug(
      'operands with effects are swapped',
      'src/pack/choices/rearrange',
      ' || !commute(operands[0], operands[1], this.hasHandlers)',
      '',
      123,
    ),
    bug(
      'two live values share a local',
      'src/pack/locals/frame',
      'findInterference(body.code, webs, false)',
      'findInterference(body.code, { ...webs, liveOut: { ...webs.liveOut, starts: [] } }, false)',
    ),
  ],
};
