/** Calls. A function only calls those before it, and slot `i` of the table holds function `i`, so none recurses. */
import { firstBodyIndex, functionType } from '#src/wasm/module.js';
import { I32, type ValType } from '#src/wasm/types.js';
import { effect, i32, named, type Part, type Tree, tree, value } from '../tree.js';
import { condition } from './arithmetic.js';
import { values } from './expressions.js';
import type { Scope } from './scope.js';
import { consume } from './statements.js';

/** Deep in loops only imports are called, which keeps run times short. */
function callees({ module, counters, index }: Scope, results?: readonly ValType[]): number[] {
  const limit = counters.length > 1 ? firstBodyIndex(module) : index;
  const all = [...module.functions.keys()].slice(0, limit);
  return all.filter((callee) => !results || `${functionType(module, callee).results}` === `${results}`);
}

function callTo(scope: Scope, callee: number, prefix = ''): Part[] {
  const { module, random } = scope;
  const type = module.functions[callee];
  const args = values(scope, module.types[type].params);
  if (random.percent(75)) return [args, named(`${prefix}call`, callee)];
  const alike = callees(scope).filter((other) => module.functions[other] === type);
  const second = random.percent(85) ? random.pick(alike) : random.pick([0, module.functions.length, -1]);
  const choice = random.percent(60) ? [i32(second), condition(scope), named('select')] : [];
  return [args, i32(callee), ...choice, named(`${prefix}call_indirect`, type)];
}

export function callFor(scope: Scope, type: ValType): Tree {
  const fitting = callees(scope, [type]);
  return fitting.length > 0 ? value(type, ...callTo(scope, scope.random.pick(fitting))) : scope.leaf(type);
}

export function callStatement(scope: Scope): Tree {
  const all = callees(scope);
  const callee = scope.random.pick(scope.random.percent(50) ? all.slice(-2) : all);
  const { results } = functionType(scope.module, callee);
  return effect(tree(results, ...callTo(scope, callee)), ...consume(scope, results));
}

export function returnOrTailCall(scope: Scope): Part[] {
  const fitting = scope.has('tail-call') ? callees(scope, scope.signature.results) : [];
  if (fitting.length > 0) return callTo(scope, scope.random.pick(fitting), 'return_');
  return [values(scope, scope.signature.results), named('return')];
}

/** Shows the host an i32, by way of the first import. */
export function log(what: Part): Tree {
  return effect(value(I32, what), named('call', 0));
}
