/**
 * Sorts globals so that those with alike initializers lie together. Compilers for garbage-collected languages put
 * thousands of constant objects there. Equal ones go in the order in which the code first names them, so that nearby
 * code has the same second byte in its indices. Each index keeps its length, so the most used globals stay in front.
 *
 *   new Point(1, 2), new Name(7), new Point(1, 3)   →   new Point(1, 2), new Point(1, 3), new Name(7)
 */
import { groupBy } from '../support/collections.js';
import type { Instr } from '../wasm/instr.js';
import { importCount, type Module } from '../wasm/module.js';
import { unsignedSize } from '../wasm/writer.js';
import { compareKeys } from './compare-keys.js';

/** An initializer may only read earlier globals, so each must come after all of a lower level. */
function levelsOf({ globals }: Module): Int32Array {
  const levels = new Int32Array(globals.length);
  globals.forEach(({ init = [] }, id) => {
    for (const { op, index } of init) if (op.space === 'global') levels[id] = Math.max(levels[id], levels[index] + 1);
  });
  return levels;
}

/** Gives the new index of each global. `uses` are those in the code, in its final order. */
export function orderGlobals(module: Module, uses: readonly number[], functionMoves: Int32Array): Int32Array {
  const { globals } = module;
  const moves = Int32Array.from(globals.keys());
  const levels = levelsOf(module);
  const firstUses = new Int32Array(globals.length).fill(uses.length);
  for (let at = uses.length - 1; at >= 0; at--) firstUses[uses[at]] = at;
  const operandOf = ({ op, index, constant }: Instr): number => {
    if (op.space === 'global') return moves[index];
    return op.space === 'func' ? functionMoves[index] : Number(constant);
  };
  const keyOf = (id: number): number[] => {
    const { type, mutable, init = [] } = globals[id];
    const shape = init.flatMap(({ op, index }) => [op.id, op.space === 'type' ? index : 0]);
    return [type, Number(mutable), ...shape, ...init.map(operandOf), firstUses[id]];
  };
  const first = Math.max(importCount(module, 'global'), 0x80);
  const tierOf = (id: number): number => unsignedSize(id) * globals.length + levels[id];
  let next = first;
  for (const [, tier] of [...groupBy([...globals.keys()].slice(first), tierOf)].sort(([a], [b]) => a - b)) {
    const keyed = tier.map((id) => ({ id, key: keyOf(id) }));
    for (const { id } of keyed.sort((a, b) => compareKeys(a.key, b.key))) moves[id] = next++;
  }
  return moves;
}
