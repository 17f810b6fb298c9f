/** The passes on one function's stack code, which do what Binaryen's tree form cannot say. */
import type { Driver, Inspector, Pass } from '../driver/driver.js';
import { assignLocals } from '../flow/assign-locals.js';
import { findWebs } from '../flow/webs.js';
import type { Body } from '../wasm/instr.js';
import { printBody } from '../wasm/print-module.js';
import type { Signature } from '../wasm/types.js';
import { removeBlocks } from './blocks.js';
import { simplifyBranches } from './branches.js';
import type { Code, Target } from './code.js';
import { shareConstants } from './constants.js';
import { link, unlink } from './convert.js';
import { storeCopiesEarly } from './copies.js';
import { removeDeadCode } from './dead-code.js';
import { leaveDropped } from './drops.js';
import { simplifyIfs } from './ifs.js';
import { keepOnStack } from './keep-on-stack.js';
import { tightenLoops, unsealLoops } from './loops.js';
import { formReferenceBranches } from './reference-branches.js';
import { useResults } from './results.js';
import { assertBalanced } from './verify.js';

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
  editing('form-reference-branches', formReferenceBranches),
  editing('leave-dropped', leaveDropped),
  editing('unseal-loops', unsealLoops),
];

const INSPECTOR: Inspector<Code> = { print: (code) => printBody(unlink(code)), verify: assertBalanced };

export interface PolishContext extends Target {
  driver: Driver;
  onOverBudget?: () => void;
}

export function polish(body: Body, signature: Signature, context: PolishContext): Body {
  const { module, goal, driver, onOverBudget } = context;
  const webs = driver.time('find-webs', () => findWebs(body, signature, false));
  if (!webs) onOverBudget?.();
  const code = driver.time('link', () => link(body, signature, webs, context));
  driver.run([REMOVE_DEAD_CODE], code, INSPECTOR);
  driver.repeat(CONTROL_PASSES, code, INSPECTOR, CONTROL_ROUNDS);
  driver.run(VALUE_PASSES, code, INSPECTOR);
  driver.repeat(CONTROL_PASSES, code, INSPECTOR, CONTROL_ROUNDS);
  driver.run(LAST_PASSES, code, INSPECTOR);
  const polished = driver.time('assign-locals', () => assignLocals(unlink(code), signature, module, onOverBudget));
  return goal === 'raw' ? driver.time('share-constants', () => shareConstants(polished, signature)) : polished;
}
