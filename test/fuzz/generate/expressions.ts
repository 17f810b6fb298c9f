/** Code that gives values. */
import { instr } from '#src/wasm/instr.js';
import { O } from '#src/wasm/ops.js';
import { I32, isRef, type ValType } from '#src/wasm/types.js';
import { effect, type Part, type Tree, tee, tree, value } from '../tree.js';
import { arithmetic, condition } from './arithmetic.js';
import { callFor } from './calls.js';
import { construct } from './control.js';
import { foldable } from './foldable.js';
import { load } from './memory.js';
import { readMember } from './objects.js';
import { reference, referenceTest } from './references.js';
import type { Scope } from './scope.js';
import { statement } from './statements.js';

/** `blind` names a float shape whose NaNs the user of the value cannot tell apart. */
export function expression(scope: Scope, type: ValType, depth = 3, blind?: string): Tree {
  if (depth <= 0 || scope.budget <= 0) return scope.leaf(type);
  scope.budget--;
  const { random, module, world, branches } = scope;
  const earlier = scope.repeatable.filter((each) => each.results[0] === type);
  const globals = world.readable.filter((index) => world.matches(module.globals[index].type, type));
  const inner = (): Tree => expression(scope, type, depth - 1);
  const select = isRef(type) ? instr(O.selectTyped, 0, 0, 0, 0, [type]) : instr(O.select);
  const made = random.choose(
    [8, () => scope.leaf(type)],
    [!isRef(type) && 20, () => arithmetic(scope, type, depth, blind)],
    [!isRef(type) && 10, () => foldable(scope, type, depth) ?? scope.leaf(type)],
    [!isRef(type) && 8, () => load(scope, type)],
    [isRef(type) && 28, () => reference(scope, type, depth)],
    [scope.has('gc') && 8, () => readMember(scope, type) ?? scope.leaf(type)],
    [earlier.length > 0 && 8, () => random.pick(earlier)],
    [globals.length > 0 && 3, () => value(type, instr(O.globalGet, random.pick(globals)))],
    [4, () => value(type, inner(), tee(scope.variable(type)))],
    [4, () => value(type, inner(), inner(), condition(scope), select)],
    [3, () => callFor(scope, type)],
    [4, () => construct(scope, [type])],
    [2, () => value(type, inner(), statement(scope))],
    [1, () => value(type, statement(scope), inner())],
    [type === I32 && 2, () => condition(scope)],
    [type === I32 && scope.has('reference-types') && (scope.has('gc') ? 8 : 1), () => referenceTest(scope)],
  );
  if (branches === scope.branches && !blind && made.parts.length > 1) scope.repeatable.push(made);
  return made;
}

/** One tree for each type. Neighbours are sometimes the same tree, as in `x - x`. */
export function operands(scope: Scope, types: readonly ValType[], depth = 2, blind?: string): Part[] {
  const made: Tree[] = [];
  types.forEach((type, at) => {
    const again = types[at - 1] === type && scope.random.percent(6);
    made.push(again ? made[at - 1] : expression(scope, type, depth, blind));
  });
  return made;
}

export function values(scope: Scope, types: readonly ValType[]): Tree {
  if (types.length === 0) return effect();
  if (types.length > 1 && scope.budget > 0 && scope.random.percent(20)) return construct(scope, types);
  return tree(types, ...operands(scope, types));
}
