/**
 * Turns a branch into selects, where both arms are cheap and pure and that is smaller.
 *
 *   branch c, b1, b2(x)   b1: y = x + 1; jump b2(y)   b2(v):   →   y = x + 1; v = select y, x, c
 */
import { partsOf } from '../analysis/shapes.js';
import { reversePostorder } from '../ir/dominators.js';
import { connect, detach } from '../ir/edges.js';
import { type Block, type Edge, type Func, Ir, type Value } from '../ir/ir.js';
import { removeTrivialPhis } from '../ir/phis.js';
import { plain } from '../wasm/instr.js';
import { O } from '../wasm/ops.js';
import { isRef } from '../wasm/types.js';

/** Both arms will run every time, so together they may have only this many instructions. */
const MAX_SPECULATED = 5;

interface Arm {
  /** Undefined when the branch goes straight to the join. */
  block: Block | undefined;
  instructions: Value[];
  /** The edge into the join. */
  exit: Edge;
}

function isCheapAndPure({ op }: Value): boolean {
  const { shape, verb } = partsOf(op);
  if (shape) return op.effects === 0 && verb !== 'div' && verb !== 'sqrt';
  return op === O.select || op === O.globalGet;
}

function armAlong(edge: Edge): Arm {
  const block = edge.to;
  const direct = { block: undefined, instructions: [], exit: edge };
  if (block.preds.length > 1 || block.phis.length > 0 || block.terminator.op !== Ir.jump) return direct;
  const instructions: Value[] = [];
  for (let value = block.first; value !== block.terminator; value = value.next as Value) {
    if (!isCheapAndPure(value) || instructions.push(value) > MAX_SPECULATED) return direct;
  }
  return { block, instructions, exit: block.succs[0] };
}

function convert(func: Func, block: Block): Block[] | undefined {
  const { terminator } = block;
  if (terminator.op !== Ir.branch) return undefined;
  const arms = block.succs.map(armAlong);
  const join = arms[0].exit.to;
  if (join !== arms[1].exit.to) return undefined;
  if (arms[0].instructions.length + arms[1].instructions.length > MAX_SPECULATED) return undefined;
  const [condition] = terminator.args;
  const inputs = join.phis.map((phi) => arms.map(({ exit }) => phi.args[exit.slot]));
  const choices = inputs.filter(([a, b]) => a !== b);
  // One select is at most the three bytes of `if` and `end`. A second would need the condition in a local.
  if (choices.length > 1 || choices.some(([{ type }]) => isRef(type))) return undefined;

  for (const value of arms.flatMap((arm) => arm.instructions)) value.moveBefore(terminator);
  const merged = inputs.map(([a, b]) =>
    a === b ? a : func.insert(terminator, plain(O.select), a.type, [a, b, condition]),
  );
  for (const { exit } of arms) detach(exit);
  block.succs = [];
  connect(block, join, merged);
  func.rewrite(terminator, plain(Ir.jump), []);
  return arms.flatMap((arm) => arm.block ?? []);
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
