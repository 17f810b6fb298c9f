/**
 * Decides which functions may declare spare locals. They cost no bytes, and leave the search room to agree with other
 * functions. But a baseline compiler clears each of them at every call, and some hosts count them.
 */
import { isForSpeed, type Level } from '../../options.js';
import { type Allowance, localsAllowed } from '../../wasm/host-limits.js';
import type { FunctionFacts } from '../survey.js';

/** By function. Where the hosts' limits leave room for only some, those with the most code for each spare local get it. */
export function grantSpareLocals(functions: readonly FunctionFacts[], allowance: Allowance, level: Level): boolean[] {
  const granted = functions.map(() => false);
  if (isForSpeed(level)) return granted;
  let room = functions.reduce((rest, { locals }) => rest - locals, allowance.allLocals);
  const density = (at: number): number => functions[at].size / (functions[at].spareLocals + 1);
  for (const at of [...functions.keys()].sort((a, b) => density(b) - density(a))) {
    const { params, locals, spareLocals } = functions[at];
    granted[at] = spareLocals <= room && locals + spareLocals <= localsAllowed(allowance, params);
    if (granted[at]) room -= spareLocals;
  }
  return granted;
}
