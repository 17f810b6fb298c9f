/**
 * In a tiny module, the order of types and functions moves the compressed size by a few bytes that no model predicts.
 * The real compressor is quick there, so it judges a fixed series of exchanges.
 */
import type { Program } from '../program/program.js';
import { renumber } from '../program/renumber.js';
import type { Goal } from '../run/options.js';
import { sizeUnderSync } from '../support/compress.js';
import { encodeModule } from '../wasm/encode-module.js';
import { firstBodyIndex } from '../wasm/module.js';
import { heapOf, isRef } from '../wasm/types.js';

export const MAX_BYTES_TO_TRY = 1000;
const MAX_TRIALS = 12;
/** Below this, every index takes one byte wherever it stands. */
const SHORT_INDICES = 64;

/** Neighbours first. */
function exchanges(first: number, count: number): Int32Array[] {
  const moves: Int32Array[] = [];
  for (let distance = 1; distance < count - first && count <= SHORT_INDICES; distance++) {
    for (let a = first; a + distance < count && moves.length < MAX_TRIALS; a++) {
      moves.push(
        Int32Array.from({ length: count }, (_, at) => (at === a ? a + distance : at === a + distance ? a : at)),
      );
    }
  }
  return moves;
}

export function tryOrders(program: Program, goal: Exclude<Goal, 'raw'>): Program {
  const { types, functions } = program;
  const standAlone = types.every(
    ({ kind, groupSize, supertypes, params, results }) =>
      kind === 'func' &&
      groupSize === 1 &&
      supertypes.length === 0 &&
      ![...params, ...results].some((type) => isRef(type) && heapOf(type) >= 0),
  );
  const trials = [
    ...exchanges(firstBodyIndex(program), functions.length).map((func) => ({ func })),
    ...(standAlone ? exchanges(0, types.length) : []).map((type) => ({ type })),
  ];
  const sizeOf = (each: Program): number => sizeUnderSync(goal, encodeModule({ ...each, customSections: [] }));
  let best = { program, size: trials.length > 0 ? sizeOf(program) : 0 };
  for (const moved of trials) {
    const trial = renumber(best.program, moved);
    const size = sizeOf(trial);
    if (size < best.size) best = { program: trial, size };
  }
  return best.program;
}
