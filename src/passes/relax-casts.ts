/**
 * Prepares references for lowering. A cast that cannot trap is there only for its type, so the users that do not need
 * that type read its operand. A cast that must stay takes over the later uses of a value that could then do without a local.
 *
 *   branch is_null x, A, B;  B: y = as_non_null x; struct.get y; f(y)   →   …  B: struct.get x; f(as_non_null x)
 */
import { accessedBy, isCast, ReferenceFacts } from '../analysis/references.js';
import type { Dominators } from '../ir/dominators.js';
import { type Block, type Func, Ir, type Value } from '../ir/ir.js';
import { neededType, operandType } from '../ir/typing.js';
import { Effect } from '../wasm/effects.js';

/** How far before a cast its operand may stand, for the cast to take over its uses. */
const MAX_DISTANCE = 100;

function bypass(func: Func, cast: Value): void {
  const [operand] = cast.args;
  const { types } = func;
  for (const [user, position] of cast.uses()) {
    if (user.op === Ir.phi && !types.matches(operand.type, user.type)) {
      const widened = types.join(user.type, operand.type);
      if (types.matches(widened, neededType(func, user))) user.type = widened;
    }
    if (types.matches(operand.type, operandType(func, user, position))) user.setArg(position, operand);
  }
  if (cast.users.length === 0) cast.remove();
}

function takeOver(func: Func, cast: Value, dominators: Dominators): void {
  const [operand] = cast.args;
  if (!operand.block || operand.op === Ir.phi || !func.types.matches(cast.type, operand.type)) return;
  const home = cast.block as Block;
  const others = operand.uses().filter(([user]) => user !== cast);
  const earlier = new Set<Value>();
  for (let value = cast.prev; value && value !== operand; value = value.prev) {
    if (earlier.add(value).size > MAX_DISTANCE) return;
  }
  const isLater = ([user, position]: [Value, number]): boolean =>
    !earlier.has(user) &&
    dominators.dominates(home, user.op === Ir.phi ? (user.block as Block).preds[position].from : (user.block as Block));
  if (others.every(isLater)) for (const [user, position] of others) user.setArg(position, cast);
}

export function relaxCasts(func: Func, dominators: Dominators): void {
  for (const block of dominators.order.toReversed()) {
    for (const value of block.instructions().reverse()) {
      if (!isCast(value)) continue;
      if (value.effects === 0) bypass(func, value);
      else if (value.args[0].block === block) takeOver(func, value, dominators);
    }
  }
}

/**
 * A cast or access may be safe only because of a check in its own block, and must then not be moved ahead of the
 * writes before that check. So it counts as trapping again.
 */
export function orderAfterChecks(func: Func, dominators: Dominators): void {
  const facts = new ReferenceFacts(func, dominators);
  for (const block of dominators.preorder) {
    facts.enter(block);
    const checks = [...block.instructions(), block.terminator].filter((value) => isCast(value) || accessedBy(value));
    for (const value of checks) if (!facts.isSafe(value)) value.effects |= Effect.traps;
    for (const value of checks) facts.pass(value);
  }
}
