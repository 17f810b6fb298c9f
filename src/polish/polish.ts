/** The passes on one function's stack code, which do what Binaryen's tree form cannot say. */
import { assignLocals } from '../flow/assign-locals.js';
import type { Goal } from '../options.js';
import type { Body } from '../wasm/instr.js';
import type { Declarations } from '../wasm/module.js';
import type { Signature } from '../wasm/types.js';
import { removeBlocks } from './blocks.js';
import { simplifyBranches } from './branches.js';
import type { Code } from './code.js';
import { shareConstants } from './constants.js';
import { link, unlink } from './convert.js';
import { storeCopiesEarly } from './copies.js';
import { removeDeadCode } from './dead-code.js';
import { leaveDropped } from './drops.js';
import { simplifyIfs } from './ifs.js';
import { keepOnStack } from './keep-on-stack.js';
import { tightenLoops, unsealLoops } from './loops.js';
import { useResults } from './results.js';

const CONTROL_PASSES = [tightenLoops, simplifyBranches, removeDeadCode, removeBlocks, simplifyIfs];
const CONTROL_ROUNDS = 8;

function simplifyControl(code: Code): void {
  for (let round = 0, changed = true; changed && round < CONTROL_ROUNDS; round++) {
    changed = false;
    for (const pass of CONTROL_PASSES) changed = pass(code) || changed;
  }
}

export function polish(body: Body, signature: Signature, module: Declarations, goal: Goal): Body {
  const code = link(body, signature, module);
  removeDeadCode(code);
  simplifyControl(code);
  useResults(code, goal);
  keepOnStack(code);
  storeCopiesEarly(code);
  simplifyControl(code);
  leaveDropped(code);
  unsealLoops(code);
  const polished = assignLocals(unlink(code), signature);
  return goal === 'raw' ? shareConstants(polished, signature) : polished;
}
