/** Bugs in code. Each gives a valid module that does something else. */
import type { Patch } from './plant.js';

export interface Bug extends Patch {
  name: string;
  /** Where the search through generated programs starts, the fields of a module, or a file under `fixtures/`. */
  input: number | string;
  options?: object;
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
    bug('an outer handler is lost', 'src/lift/lift', 'region = region.outer', 'region = undefined', 30),
    bug(
      'a br_table reads its targets backwards',
      'src/lift/lift',
      'list.map(successorFor)',
      'list.map(successorFor).reverse()',
      22,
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
      8,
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
      `(type $box (struct (field (mut i32))))
       (global $a (export "a") (mut (ref $box)) (struct.new_default $box)) (global $b (export "b") (mut (ref $box)) (struct.new_default $box))
       (func (export "f") (result i32) (local $x (ref $box)) (local $y (ref $box))
         (local.set $x (global.get $a)) (local.set $y (global.get $b))
         (struct.set $box 0 (local.get $x) (i32.const 1)) (struct.set $box 0 (local.get $y) (i32.const 2))
         (struct.get $box 0 (local.get $x)))`,
    ),
    bug(
      'two loads of shared memory become one',
      'src/passes/forward-loads',
      'func.module.memories.some(({ shared }) => shared)',
      'false',
      `(import "e" "m" (memory 1 2 shared)) (func (export "f") (param i32) (result i32) (i32.const 0) ${'(i32.add (i32.load (local.get 0)))'.repeat(5)})`,
    ),
    bug(
      'a load of shared memory is taken from an earlier one',
      'src/passes/forward-loads',
      'func.module.memories.some(({ shared }) => shared)',
      'false',
      `(import "e" "m" (memory 1 2 shared)) (func (export "f") (param i32) (result i32) (i32.store (local.get 0) (i32.const 1)) (i32.load (local.get 0)))`,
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
    bug('a variable matches two values', 'src/combine/match', 'bindings[slot] === found', 'true'),
  ],
  'module passes': [
    bug('inlining swaps arguments', 'src/interprocedural/inline', 'base + param)).reverse()', 'base + param))'),
    bug(
      'a tail call gets a frame',
      'src/interprocedural/inline',
      'call.op.ends ?',
      'false ?',
      'faults/tail_call_lost.wat',
    ),
    bug(
      'an import is taken to have just its declared type',
      'src/interprocedural/direct-calls',
      'callee === undefined || !fits(callee)',
      'callee === undefined',
      'faults/import_subtype_call_indirect.wat',
    ),
    bug(
      'one call decides a constant argument',
      'src/interprocedural/propagate-arguments',
      'calls.map((operands)',
      'calls.slice(0, 1).map((operands)',
      66,
    ),
    bug(
      'functions of one length are merged',
      'src/interprocedural/merge-duplicates',
      'encodeBody({ locals, code: normal })',
      '[]',
      20,
    ),
  ],
  lowering: [
    bug('a tree moves across an effect', 'lowering/trees', 'conflictsOf(this.treeEffects[value.id])', '0'),
    bug(
      'a phi copy overwrites a live value',
      'lowering/phi-copies',
      'need.target.isFree(from, COPY_POINT, BLOCK_END, need.source.id)',
      'true',
    ),
    bug('a store of zero is dropped', 'src/stack/locals/zero-stores', 'dirty ^= bit', 'needless?.add(at)', 13),
  ],
  packing: [
    bug(
      'operands with effects are swapped',
      'src/pack/choices/rearrange',
      ' || !commute(operands[0], operands[1], this.hasHandlers)',
      '',
      133,
    ),
    bug(
      'two live values share a local',
      'src/pack/locals/frame',
      'findInterference(body.code, webs, false)',
      'findInterference(body.code, { ...webs, liveOut: { ...webs.liveOut, starts: [] } }, false)',
    ),
  ],
};
