/** Code that gives values. */
import { instr } from '#src/wasm/instr.js';
import { O } from '#src/wasm/ops.js';
import { FUNCREF, I32, type ValType } from '#src/wasm/types.js';
import { effect, i32, named, type Part, type Tree, tee, tree, value } from '../tree.js';
import { arithmetic, condition } from './arithmetic.js';
import { callFor } from './calls.js';
import { construct } from './control.js';
import { foldable } from './foldable.js';
import { load } from './memory.js';
import type { Scope } from './scope.js';
import { statement } from './statements.js';

/** `blind` names a float shape whose NaNs the user of the value cannot tell apart. */
export function expression(scope: Scope, type: ValType, depth = 3, blind?: string): Tree {
  if (depth <= 0 || scope.budget <= 0) return scope.leaf(type);
  scope.budget--;
  const { random, module, branches } = scope;
  const earlier = scope.repeatable.filter((each) => each.results[0] === type);
  const globals = [...module.globals.keys()].filter((index) => module.globals[index].type === type);
  const inner = (): Tree => expression(scope, type, depth - 1);
  const select = type === FUNCREF ? instr(O.selectTyped, 0, 0, 0, 0, [type]) : instr(O.select);
  const made = random.choose(
    [8, () => scope.leaf(type)],
    [type !== FUNCREF && 20, () => arithmetic(scope, type, depth, blind)],
    [type !== FUNCREF && 10, () => foldable(scope, type, depth) ?? scope.leaf(type)],
    [type !== FUNCREF && 8, () => load(scope, type)],
    [type === FUNCREF && 12, () => reference(scope)],
    [earlier.length > 0 && 8, () => random.pick(earlier)],
    [globals.length > 0 && 3, () => value(type, instr(O.globalGet, random.pick(globals)))],
    [4, () => value(type, inner(), tee(scope.variable(type)))],
    [4, () => value(type, inner(), inner(), condition(scope), select)],
    [3, () => callFor(scope, type)],
    [4, () => construct(scope, [type])],
    [2, () => value(type, inner(), statement(scope))],
    [1, () => value(type, statement(scope), inner())],
    [type === I32 && 2, () => condition(scope)],
    [type === I32 && scope.world.types.includes(FUNCREF) && 4, () => isNull(scope)],
  );
  if (branches === scope.branches && !blind && made.parts.length > 1) scope.repeatable.push(made);
  return made;
}

function isNull(scope: Scope): Tree {
  return value(I32, expression(scope, FUNCREF, 2), named('ref.is_null'));
}

/** References to imports only, so that calling one through the table cannot recurse. */
function reference({ random }: Scope): Tree {
  if (random.percent(50)) return value(FUNCREF, instr(O.refFunc, random.below(2)));
  return value(FUNCREF, i32(random.below(2)), named('table.get'));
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
