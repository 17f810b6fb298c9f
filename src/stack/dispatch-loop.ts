/**
 * Finds the loop of an interpreter. It is the hottest code of its module, and has more values live than there are
 * registers. Any change to its shape makes an engine allocate them anew, which can cost several percent of the run time.
 */
import { Effect } from '../wasm/effects.js';
import type { Instr } from '../wasm/instr.js';
import { O } from '../wasm/ops.js';
import { VOID } from '../wasm/types.js';

const LEAST_CASES = 64;
/** In instructions. Shorter cases only look a value up. */
const LEAST_CASE_LENGTH = 12;
/** Room to fetch the next instruction, and to count or trace it. */
const MAX_FETCH_LENGTH = 64;
const RUN_OF_BLOCKS = Buffer.alloc(LEAST_CASES / 4, Buffer.of(O.block.code, VOID));

/** A quick test on an encoded body: the blocks of a switch's cases mostly open one after another. */
export function mayHaveDispatchLoop(body: Uint8Array): boolean {
  return (
    body.length > LEAST_CASES * LEAST_CASE_LENGTH &&
    Buffer.from(body.buffer, body.byteOffset, body.length).includes(RUN_OF_BLOCKS)
  );
}

/** Whether the `br_table` at `at` has many cases, and the first of them do real work. */
function isDispatch(code: readonly Instr[], at: number): boolean {
  if (new Set(code[at].list).size < LEAST_CASES) return false;
  const cases = LEAST_CASES / 2;
  let depth = 0;
  for (const { op } of code.slice(at, at + cases * LEAST_CASE_LENGTH)) {
    depth += Number(op.opens) - Number(op === O.end || op === O.delegate);
    if (depth <= -cases) return false;
  }
  return true;
}

/**
 * Whether a loop opens by fetching from memory and taking such a switch. Go has a switch without a fetch in most large
 * functions, which only finds the place to go on from.
 */
export function hasDispatchLoop(code: readonly Instr[]): boolean {
  let sinceLoop = Infinity;
  let hasFetched = false;
  return code.some(({ op }, at) => {
    hasFetched = op !== O.loop && (hasFetched || (op.effects & Effect.readsMemory) !== 0);
    if (op !== O.block) sinceLoop = op === O.loop ? 0 : sinceLoop + 1;
    return op === O.brTable && hasFetched && sinceLoop <= MAX_FETCH_LENGTH && isDispatch(code, at);
  });
}
