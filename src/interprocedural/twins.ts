/**
 * Finds the functions that are in good part a repeat of other code, as the copies of one generic function are. Packing puts
 * such twins side by side, where the compressor gets all but the first for very little. Inlined, they lie far apart.
 */
import { mix } from '../support/hash.js';
import type { Instr } from '../wasm/instr.js';
import type { Editor } from './editor.js';

/** So many instructions in a row are seldom equal by chance. */
const RUN_LENGTH = 16;
const LEAST_SHARE_REPEATED = 0.3;
const SHARED = -1;

/** Copies differ in their locals, callees and constants, so only the ops count. */
function* runsOf(code: readonly Instr[]): Generator<number> {
  for (let start = 0; start + RUN_LENGTH <= code.length; start++) {
    let hash = 0;
    for (let at = start; at < start + RUN_LENGTH; at++) hash = mix(hash, code[at].op.id);
    yield hash >> 2;
  }
}

export function functionsWithTwins(editor: Editor, candidates: readonly number[]): Set<number> {
  /** By run of a candidate: the only function that has it. */
  const owners = new Map<number, number>();
  for (const id of candidates) for (const run of runsOf(editor.body(id).code)) owners.set(run, id);
  for (const id of candidates.length > 0 ? editor.functions() : []) {
    for (const run of runsOf(editor.body(id).code)) if ((owners.get(run) ?? id) !== id) owners.set(run, SHARED);
  }
  const hasTwin = (id: number): boolean => {
    const runs = [...runsOf(editor.body(id).code)];
    return runs.filter((run) => owners.get(run) === SHARED).length > LEAST_SHARE_REPEATED * runs.length;
  };
  return new Set(candidates.filter(hasTwin));
}
