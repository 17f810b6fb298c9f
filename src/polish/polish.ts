/** The passes on one function's stack code, which do what Binaryen's tree form cannot say. */
import { assignLocals } from '../flow/assign-locals.js';
import { findWebs } from '../flow/webs.js';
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
  const count = CONTROL_PASSES.length;
  for (let step = 0, idle = 0; idle < count && step < CONTROL_ROUNDS * count; step++) {
    idle = CONTROL_PASSES[step % count](code) ? 0 : idle + 1;
  }
}

export function polish(
  body: Body,
  signature: Signature,
  module: Declarations,
  goal: Goal,
  onOverBudget?: () => void,
): Body {
  const webs = findWebs(body, signature);
  if (!webs) onOverBudget?.();
  const code = link(body, signature, webs, module);
  removeDeadCode(code);
  simplifyControl(code);
  useResults(code, goal);
  keepOnStack(code);
  storeCopiesEarly(code);
  simplifyControl(code);
  leaveDropped(code);
  unsealLoops(code);
  const polished = assignLocals(unlink(code), signature, onOverBudget);
  return goal === 'raw' ? shareConstants(polished, signature) : polished;
}
