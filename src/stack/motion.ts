/** Whether two neighbouring runs of stack code may change places. */
import { conflictsOf, Effect, type Effects } from '../wasm/effects.js';
import { O, type Op } from '../wasm/ops.js';

/** All that matters of a run. The sets of locals have 32 bits, and locals that share a bit count as one. */
export interface Footprint {
  effects: Effects;
  touches: number;
  writes: number;
}

/** `localBit` stands for the instruction's local, if it has one. */
export function footprintOf(op: Op, effects: Effects, localBit: number): Footprint {
  const touches = op.space === 'local' ? localBit : 0;
  return { effects, touches, writes: op === O.localGet ? 0 : touches };
}

export function extend(whole: Footprint, { effects, touches, writes }: Footprint): void {
  whole.effects |= effects;
  whole.touches |= touches;
  whole.writes |= writes;
}

export function commute(a: Footprint, b: Footprint, hasHandlers: boolean): boolean {
  // Whatever a branch or a handler leads to may read any local.
  const showsLocals = Effect.control | (hasHandlers ? Effect.throws : 0);
  const disturbs = ({ writes }: Footprint, other: Footprint): boolean =>
    (writes & other.touches) !== 0 || (writes !== 0 && (other.effects & showsLocals) !== 0);
  return !(conflictsOf(a.effects) & b.effects) && !disturbs(a, b) && !disturbs(b, a);
}
