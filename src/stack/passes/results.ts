/**
 * Passes a value out of a construct as its result, where the ways out would each store it in the same local.
 * Each rewrite is made in full, measured, and taken back unless it saved bytes.
 *
 *   block; A; local.set 0; B; br_if 0; C; local.set 0; end; local.get 0
 *     →   block (result i32); A; B; br_if 0; drop; C; end
 */

import { O } from '../../wasm/ops.js';
import type { Code } from '../edit/code.js';
import { Liveness } from '../edit/is-live.js';
import type { Scope } from '../edit/node.js';
import { BlockResult, canTakeResult, exitsOf } from './block-result.js';

/** How many locals are tried for one construct, and how many instructions before each exit are searched for them. */
const CANDIDATES = 4;
const NEAR = 24;
/** What a store scores, beside a point for each instruction that it is nearer. */
const STORE = 100;

/** The locals that are stored shortly before the exits, the most often and most closely stored first. */
function candidatesOf(scope: Scope): number[] {
  const scores = new Map<number, number>();
  for (const exit of exitsOf(scope)) {
    for (let node = exit.prev, steps = NEAR; steps > 0 && node !== scope.open; node = node.prev, steps--) {
      if (node.op === O.localSet) scores.set(node.instr.index, (scores.get(node.instr.index) ?? 0) + STORE + steps);
    }
  }
  return [...scores].sort((a, b) => b[1] - a[1]).map(([local]) => local);
}

function giveResult(code: Code, scope: Scope, liveness: Liveness): void {
  let tries = CANDIDATES;
  for (const local of candidatesOf(scope)) {
    if (!liveness.isLive(local, scope.end.next)) continue;
    const kept = code.attempt(() => {
      const result = new BlockResult(code, local, liveness);
      if (!result.carry(scope)) return false;
      result.receive(scope);
      return code.saved - result.costOfDrops() > 0;
    });
    if (kept || --tries === 0) return;
  }
}

export function useResults(code: Code): void {
  const liveness = new Liveness(code);
  for (let node = code.root.open.next; node !== code.root.end; node = node.next) {
    if (node === node.scope?.end && canTakeResult(node.scope)) giveResult(code, node.scope, liveness);
  }
}
