/** `--print-ir`: one function of the input as SSA, before and after the folds and passes. */
import { factsOf } from '../analysis/module-facts.js';
import { Budget, Unliftable } from '../ir/budget.js';
import { printFunc } from '../ir/print.js';
import { lift } from '../lift/lift.js';
import { optimizeSsa } from '../passes/ssa-passes.js';
import type { Report } from '../result.js';
import { Driver } from '../support/driver.js';
import { InputError } from '../support/errors.js';
import { decodeBody } from '../wasm/decode-code.js';
import { allowanceOf } from '../wasm/host-limits.js';
import { firstBodyIndex, functionType, type Module } from '../wasm/module.js';
import { NameKind, readNames } from '../wasm/names.js';
import type { Context } from './context.js';

/** Finds a function by its name, its export name or its index. */
function findFunction(module: Module, wanted: string): number {
  const named = [...(readNames(module).direct.get(NameKind.func) ?? [])].find(([, name]) => name === wanted);
  const exported = module.exports.find(({ kind, name }) => kind === 'func' && name === wanted);
  const index = named?.[0] ?? exported?.index ?? (/^\d+$/.test(wanted) ? Number(wanted) : -1);
  if (index >= firstBodyIndex(module) && index < module.functions.length) return index;
  throw new InputError(`no function with a body has the name, export name or index ${JSON.stringify(wanted)}`);
}

export function printIr(
  module: Module,
  wanted: string,
  { settings, features }: Pick<Context, 'settings' | 'features'>,
): Report['ir'] {
  const index = findFunction(module, wanted);
  const bytes = module.bodies[index - firstBodyIndex(module)];
  const declarations = { ...module, facts: factsOf(module, features) };
  const budget = new Budget(bytes.length);
  try {
    const func = lift(decodeBody(bytes), functionType(module, index), declarations, features, budget);
    const before = printFunc(func);
    optimizeSsa(func, budget, { settings, allowance: allowanceOf(module) }, new Driver(settings));
    return { before, after: printFunc(func) };
  } catch (error) {
    throw error instanceof Unliftable
      ? new InputError(`${JSON.stringify(wanted)} has no SSA form: ${error.message}`)
      : error;
  }
}
