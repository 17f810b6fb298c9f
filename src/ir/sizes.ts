/** What the IR's implicit parts usually take once encoded, for the passes that trade one against another. */
import { instrSize } from '../wasm/encode-code.js';
import type { Value } from './ir.js';

/** A `local.get`, `local.set` or `local.tee`. */
export const LOCAL_BYTES = 2;
export const JUMP_BYTES = 2;
/** A `block` or an `if`, with its `end`. */
export const BLOCK_BYTES = 3;

/** The bytes that put a constant, or a value that is in a local, on the stack. */
export function readSize(value: Value): number {
  return value.isConstant ? instrSize(value.instr) : LOCAL_BYTES;
}
