/** Constant addresses in tables and memories. */
import type { Instr } from '../wasm/instr.js';
import { O } from '../wasm/ops.js';

/** The value of an `i32.const` or `i64.const`, read as an address. Large ones are inexact, and beyond every bound. */
export function addressOf({ op, constant }: Instr): number | undefined {
  if (op === O.i32Const) return Number(constant) >>> 0;
  return op === O.i64Const ? Number(BigInt.asUintN(64, BigInt(constant))) : undefined;
}

export function constantOffset(offset: readonly Instr[] | undefined): number | undefined {
  return offset?.length === 2 ? addressOf(offset[0]) : undefined;
}
