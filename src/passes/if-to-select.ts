/**
 * Turns a branch into a select, where both arms are cheap and pure and only choose a value.
 *
 *   branch c, b1, b2(x)   b1: y = x + 1; jump b2(y)   b2(v):   →   y = x + 1; v = select y, x, c
 */
import { reversePostorder } from '../ir/dominators.js';
import { connect, detach, edgeArgs } from '../ir/edges.js';
import { type Block, type Edge, type Func, Ir, type Value } from '../ir/ir.js';
import { removeTrivialPhis } from '../ir/phis.js';
import { plain } from '../wasm/instr.js';
import { O } from '../wasm/ops.js';
import { isRef } from '../wasm/types.js';
import { speculable } from './speculation.js';

/** Both arms will run every time, so together they may have only this many instructions. */
const MAX_SPECULATED = 5;

interface Arm {
  /** Undefined when the branch goes straight to the join. */
  block: Block | undefined;
  instructions: Value[];
  /** The edge into the join. Undefined when the arm returns. */
  exit: Edge | undefined;
  results: Value[];
}

function armAlong(edge: Edge): Arm {
  const block = edge.to;
  const { op, args } = block.terminator;
  const instructions = op === Ir.jump || op === O.return ? speculable(block, MAX_SPECULATED) : undefined;
  if (!instructions) return { block: undefined, instructions: [], exit: edge, results: edgeArgs(edge) };
  const exit = block.succs.at(0);
  return { block, instructions, exit, results: exit ? edgeArgs(exit) : [...args] };
}

/** Returns the blocks that are gone, or undefined if the branch stays. */
function convert(func: Func, block: Block): Block[] | undefined {
  const { terminator } = block;
  if (terminator.op !== Ir.branch) return undefined;
  const [yes, no] = block.succs.map(armAlong);
  const join = yes.exit?.to;
  const instructions = [...yes.instructions, ...no.instructions];
  if (join !== no.exit?.to || instructions.length > MAX_SPECULATED) return undefined;
  // One select is smaller than `if` and `end`. A second would need the condition in a local.
  const chosen = yes.results.filter((result, at) => result !== no.results[at]);
  if (chosen.length > 1 || chosen.some(({ type }) => isRef(type))) return undefined;

  for (const value of instructions) value.moveBefore(terminator);
  const results = yes.results.map((a, at) => {
    const b = no.results[at];
    return a === b ? a : func.insert(terminator, plain(O.select), a.type, [a, b, terminator.args[0]]);
  });
  for (const arm of [yes, no]) {
    if (arm.exit) detach(arm.exit);
    arm.block?.terminator.clearArgs();
  }
  block.succs = [];
  if (join) connect(block, join, results);
  func.rewrite(terminator, plain(join ? Ir.jump : O.return), join ? [] : results);
  return [yes, no].flatMap((arm) => arm.block ?? []);
}

/** Returns whether anything changed. */
export function ifToSelect(func: Func): boolean {
  const removed = new Set<Block>();
  let changed = false;
  for (const block of reversePostorder(func).reverse()) {
    const arms = convert(func, block);
    changed ||= arms !== undefined;
    for (const arm of arms ?? []) removed.add(arm);
  }
  if (!changed) return false;
  func.blocks = func.blocks.filter((block) => !removed.has(block));
  removeTrivialPhis(func);
  return true;
}
