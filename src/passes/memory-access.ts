import type { Value } from '../ir/ir.js';
import { Effect } from '../wasm/effects.js';
import type { Declarations } from '../wasm/module.js';
import { I32 } from '../wasm/types.js';

/** A load or store that is not atomic, on a 32-bit memory. Its address is `args[0]`, and its offset a number. */
export function isPlainAccess({ op, instr }: Value, module: Declarations): boolean {
  return op.width > 0 && op.feature !== 'threads' && module.memories[instr.index].addressType === I32;
}

export function isStore({ op }: Value): boolean {
  return (op.effects & Effect.writesMemory) !== 0;
}

export function offsetOf(access: Value): number {
  return access.instr.constant as number;
}
