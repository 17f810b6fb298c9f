/** The passes on one function's stack code, which do what Binaryen's tree form cannot say. */
import type { Driver, Inspector, Pass } from '../support/driver.js';
import type { Body } from '../wasm/instr.js';
import { printBody } from '../wasm/print-module.js';
import type { Signature } from '../wasm/types.js';
import type { Code, Target } from './edit/code.js';
import { link, unlink } from './edit/convert.js';
import { assertBalanced } from './edit/verify.js';
import { findWebs } from './flow/webs.js';
import { assignLocals } from './locals/assign-locals.js';
import { removeBlocks } from './passes/blocks.js';
import { simplifyBranches } from './passes/branches.js';
import { shareConstants } from './passes/constants.js';
import { copyExits } from './passes/copy-exits.js';
import { removeDeadCode } from './passes/dead-code.js';
import { leaveDropped } from './passes/drops.js';
import { simplifyIfs } from './passes/ifs.js';
import { keepOnStack } from './passes/keep-on-stack.js';
import { tightenLoops, unsealLoops } from './passes/loops.js';
import { formReferenceBranches } from './passes/reference-branches.js';
import { useResults } from './passes/results.js';
import { storeCopiesEarly } from './passes/store-copies-early.js';

const REMOVE_DEAD_CODE: Pass<Code> = { name: 'remove-dead-code', run: removeDeadCode };

const CONTROL_PASSES: readonly Pass<Code>[] = [
  { name: 'tighten-loops', run: tightenLoops },
  { name: 'simplify-branches', run: simplifyBranches },
  REMOVE_DEAD_CODE,
  { name: 'remove-blocks', run: removeBlocks },
  { name: 'simplify-ifs', run: simplifyIfs },
];
const CONTROL_ROUNDS = 8;

/** For a pass that does not tell whether it changed anything. */
function editing(name: string, edit: (code: Code) => void): Pass<Code> {
  const run = (code: Code): boolean => {
    const { edits } = code;
    edit(code);
    return code.edits > edits;
  };
  return { name, run };
}

const VALUE_PASSES: readonly Pass<Code>[] = [
  editing('use-results', useResults),
  editing('keep-on-stack', keepOnStack),
  editing('store-copies-early', storeCopiesEarly),
];

/** These leave forms that the others do not expect. */
const LAST_PASSES: readonly Pass<Code>[] = [
  editing('copy-exits', copyExits),
  editing('form-reference-branches', formReferenceBranches),
  editing('leave-dropped', leaveDropped),
  editing('unseal-loops', unsealLoops),
];

const INSPECTOR: Inspector<Code> = { print: (code) => printBody(unlink(code)), verify: assertBalanced };

export interface StackContext extends Target {
  driver: Driver;
  onOverBudget?: () => void;
}

export function optimizeStackCode(body: Body, signature: Signature, context: StackContext): Body {
  const { module, goal, driver, onOverBudget } = context;
  const webs = driver.time('find-webs', () => findWebs(body, signature, false));
  if (!webs) onOverBudget?.();
  const code = driver.time('link', () => link(body, signature, webs, context));
  driver.run([REMOVE_DEAD_CODE], code, INSPECTOR);
  driver.repeat(CONTROL_PASSES, code, INSPECTOR, CONTROL_ROUNDS);
  driver.run(VALUE_PASSES, code, INSPECTOR);
  driver.repeat(CONTROL_PASSES, code, INSPECTOR, CONTROL_ROUNDS);
  driver.run(LAST_PASSES, code, INSPECTOR);
  const result = driver.time('assign-locals', () => assignLocals(unlink(code), signature, module, onOverBudget));
  return goal === 'raw' ? driver.time('share-constants', () => shareConstants(result, signature)) : result;
}

export const STACK_PASS_NAMES = [...CONTROL_PASSES, ...VALUE_PASSES, ...LAST_PASSES].map(({ name }) => name);
