import { MODULE_PASS_NAMES } from '../interprocedural/module-passes.js';
import { OUTLINE_PASS_NAMES } from '../interprocedural/outline/outline.js';
import type { Settings } from '../options.js';
import { PACK_PASS_NAMES } from '../pack/pack.js';
import { SSA_PASS_NAMES } from '../passes/ssa-passes.js';
import { STACK_PASS_NAMES } from '../stack/stack-passes.js';
import { InputError } from '../support/errors.js';

/** A misspelt name would otherwise print or skip nothing, without a word. */
export function refuseUnknownPasses({ printAfter, skipPasses }: Settings): void {
  const known = new Set([
    ...MODULE_PASS_NAMES,
    ...SSA_PASS_NAMES,
    ...STACK_PASS_NAMES,
    ...OUTLINE_PASS_NAMES,
    ...PACK_PASS_NAMES,
  ]);
  const unknown = [...printAfter, ...skipPasses].find((name) => !known.has(name));
  if (unknown !== undefined)
    throw new InputError(`no pass is named ${JSON.stringify(unknown)}; there are ${[...known].join(', ')}`);
}
