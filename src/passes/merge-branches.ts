/**
 * Joins two tests in a row that bound one value and lead to the same place, so that the folds can make one range check
 * of them. Joining any two tests would save a byte each time, but compresses worse.
 *
 *   branch x <s 0, b2, b1   b1: branch x >s 99, b2, b3   →   branch (x <s 0) | (x >s 99), b2, b3
 */
import { relationOf } from '../analysis/guards.js';
import { reversePostorder } from '../ir/dominators.js';
import { detach, sameDestination } from '../ir/edges.js';
import { type Block, type Edge, type Func, Ir, type Value } from '../ir/ir.js';
import { plain } from '../wasm/instr.js';
import { O, op } from '../wasm/ops.js';
import { I32 } from '../wasm/types.js';
import { speculable } from './speculation.js';

const OR = plain(op('i32.or'));

const isTakenOnZero = (edge: Edge): boolean => edge === edge.from.succs[1];

/** The value that a block's branch compares with a constant bound, if it does. */
function boundedBy({ terminator }: Block): Value | undefined {
  const condition = terminator.args[0];
  if (terminator.op !== Ir.branch || relationOf(condition.op)?.isSigned === undefined) return undefined;
  return condition.users.length === 1 && condition.args[1].isConstant ? condition.args[0] : undefined;
}

function conditionOf(func: Func, edge: Edge, anchor: Value): Value {
  const [condition] = edge.from.terminator.args;
  return isTakenOnZero(edge) ? func.insert(anchor, plain(O.i32Eqz), I32, [condition]) : condition;
}

/** Returns the second block if it has been merged into the first. */
function merge(func: Func, onward: Edge): Block | undefined {
  const { from: first, to: second } = onward;
  const early = first.succs[first.succs[0] === onward ? 1 : 0];
  if (boundedBy(second) !== boundedBy(first) || second.succs[0].to === second.succs[1].to) return undefined;
  const late = second.succs.find((edge) => sameDestination(edge, early));
  const instructions = late && speculable(second, 1);
  if (!instructions) return undefined;

  const { terminator } = first;
  const earlyCondition = conditionOf(func, early, terminator);
  for (const value of instructions) value.moveBefore(terminator);
  terminator.setArg(0, func.insert(terminator, OR, I32, [earlyCondition, conditionOf(func, late, terminator)]));
  const rest = second.succs[isTakenOnZero(late) ? 0 : 1];
  second.terminator.clearArgs();
  detach(late);
  early.isLikely ||= late.isLikely;
  rest.isLikely &&= onward.isLikely;
  rest.from = first;
  first.succs = [early, rest];
  return second;
}

/** Returns whether anything changed. */
export function mergeBranches(func: Func): boolean {
  const removed = new Set<Block>();
  for (const block of reversePostorder(func)) {
    if (removed.has(block) || !boundedBy(block)) continue;
    const merged = merge(func, block.succs[0]) ?? merge(func, block.succs[1]);
    if (merged) removed.add(merged);
  }
  if (removed.size === 0) return false;
  func.blocks = func.blocks.filter((block) => !removed.has(block));
  return true;
}
