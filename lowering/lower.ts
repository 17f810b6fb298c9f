/** SSA to tree-shaped stack code, which `binaryen/write-bodies.ts` hands to Binaryen's builder. */
import type { Budget } from '../src/ir/budget.js';
import { Dominators } from '../src/ir/dominators.js';
import { redirect } from '../src/ir/edges.js';
import { type Func, Ir } from '../src/ir/ir.js';
import { mergeSwitchEdges, removeUnreachableBlocks } from '../src/passes/simplify-flow.js';
import { type Body, plain } from '../src/wasm/instr.js';
import { O } from '../src/wasm/ops.js';
import { coalesce } from './coalesce.js';
import { replacePhis } from './copies.js';
import { Locals } from './locals.js';
import { placeValues } from './place.js';
import { structure } from './structure.js';
import { TreeBuilder } from './trees.js';

/** Blocks that only passed values to phis have nothing left to do once those share a variable. */
function skipEmptyBlocks(func: Func): void {
  for (const block of func.blocks.slice(1)) {
    if (block.first.op !== Ir.jump || block.succs[0].to === block) continue;
    for (const edge of block.preds.toReversed()) redirect(edge, block.succs[0].to);
  }
  removeUnreachableBlocks(func);
  for (const block of func.blocks) mergeSwitchEdges(func, block);
}

/** Uses up `func`. Each variable of the result has a local of its own. */
export function lower(func: Func, budget: Budget): Body {
  const dominators = new Dominators(func);
  placeValues(func, dominators);
  const coalesced = coalesce(func, dominators, budget);
  replacePhis(func, dominators, coalesced);
  skipEmptyBlocks(func);
  const locals = new Locals(func, coalesced.variables);
  const trees = new TreeBuilder(func, locals);
  const code = structure(func, new Map(func.blocks.map((block) => [block, trees.build(block)])));
  if (!code[code.length - 1].op.ends) code.push(plain(O.unreachable));
  code.push(plain(O.end));
  return { locals: locals.declared, code };
}
