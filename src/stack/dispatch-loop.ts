/**
 * Finds the loop of an interpreter. It is the hottest code of its module, and has more values live than there are
 * registers. Any change to its shape makes an engine allocate them anew, which can cost several percent of the run time.
 */
import type { Instr } from '../wasm/instr.js';
import { O } from '../wasm/ops.js';
import { VOID } from '../wasm/types.js';

const LEAST_CASES = 64;
const RUN_OF_BLOCKS = Buffer.alloc(LEAST_CASES / 4, Buffer.of(O.block.code, VOID));
/** Room to fetch the next instruction, and to count or trace it. */
const MAX_FETCH_LENGTH = 64;

/** A quick test on an encoded body: the blocks of a switch's cases mostly open one after another. */
export function mayHaveDispatchLoop(body: Uint8Array): boolean {
  return (
    body.length > 6 * LEAST_CASES && Buffer.from(body.buffer, body.byteOffset, body.length).includes(RUN_OF_BLOCKS)
  );
}

/** Whether a loop opens with a switch of many different cases. */
export function hasDispatchLoop(code: readonly Instr[]): boolean {
  let sinceLoop = Infinity;
  for (const { op, list } of code) {
    if (op === O.loop) sinceLoop = 0;
    else if (op === O.brTable && sinceLoop <= MAX_FETCH_LENGTH && new Set(list).size >= LEAST_CASES) return true;
    else if (op !== O.block) sinceLoop++;
  }
  return false;
}
