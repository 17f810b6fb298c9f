/**
 * Removes every value that nothing observable depends on, including phis that only feed each other.
 *
 *   loop(i, n): jump loop(i + 1, n + 1) … with n never read   →   loop(i): jump loop(i + 1)
 */

import type { Func, Value } from '../ir/ir.js';
import { removeAll } from '../ir/phis.js';
import { ints } from '../support/collections.js';
import { Effect, isObservable } from '../wasm/effects.js';

export function removeDeadCode(func: Func, trapsNeverHappen = false): void {
  const ignored = trapsNeverHappen ? Effect.traps : 0;
  const live = ints(func.valueCount);
  const candidates: Value[] = [];
  const work: Value[] = [];
  for (const block of func.blocks) {
    for (const phi of block.phis) candidates.push(phi);
    for (let value: Value | undefined = block.first; value; value = value.next) {
      if (!isObservable(value.effects & ~ignored)) candidates.push(value);
      else {
        live[value.id] = 1;
        work.push(value);
      }
    }
  }
  for (let value = work.pop(); value; value = work.pop()) {
    for (const arg of value.args) {
      if (live[arg.id]) continue;
      live[arg.id] = 1;
      work.push(arg);
    }
  }
  removeAll(candidates.filter((value) => !live[value.id]));
}
