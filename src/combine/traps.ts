import type { Value } from '../ir/ir.js';
import { conflictsOf, Effect } from '../wasm/effects.js';

/** How far a trap is moved along its block. */
export const MAX_TRAP_DISTANCE = 24;

/** Whether `to` comes soon after `from`, with nothing between that a trap must come before. */
export function trapCanMove(from: Value, to: Value): boolean {
  let between = from.next;
  for (let distance = 0; between && distance < MAX_TRAP_DISTANCE; distance++, between = between.next) {
    if (between === to) return true;
    if (between.effects & conflictsOf(Effect.traps)) return false;
  }
  return false;
}
