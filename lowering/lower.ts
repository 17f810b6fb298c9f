/** SSA to trees and structure, which `binaryen/write-bodies.ts` hands to Binaryen's builder. */
import { type Budget, Unliftable } from '../src/ir/budget.js';
import { Dominators } from '../src/ir/dominators.js';
import { redirect } from '../src/ir/edges.js';
import { type Func, Ir } from '../src/ir/ir.js';
import { pruneHandlers } from '../src/passes/prune-handlers.js';
import { orderAfterChecks, relaxCasts } from '../src/passes/relax-casts.js';
import { mergeSwitchEdges, removeUnreachableBlocks, simplifyFlow } from '../src/passes/simplify-flow.js';
import { O } from '../src/wasm/ops.js';
import { coalesce } from './coalesce.js';
import { Locals } from './locals.js';
import { replacePhis } from './phi-copies.js';
import { placeValues } from './place.js';
import { structure } from './structure.js';
import type { LoweredFunction, Piece } from './tree.js';
import { MAX_TREE_DEPTH, TreeBuilder } from './trees.js';

/** Binaryen recurses on its trees, and overflows the stack at a few times this depth. */
const MAX_DEPTH = 1700;

/** Blocks that only passed values to phis have nothing left to do once those share a variable. */
function skipEmptyBlocks(func: Func): void {
  for (const block of func.blocks.slice(1)) {
    if (block.first.op !== Ir.jump || block.handler || block.succs[0].to === block) continue;
    for (const edge of block.preds.toReversed()) redirect(edge, block.succs[0].to);
  }
  removeUnreachableBlocks(func);
  for (const block of func.blocks) mergeSwitchEdges(func, block);
}

function checkDepth(pieces: readonly Piece[]): void {
  const depths = [0];
  pieces.forEach((piece, at) => {
    if (piece.kind === 'close') depths.pop();
    if (piece.kind !== 'open') return;
    // Binaryen walks a run of directly nested `block`s without recursion.
    const before = pieces[at - 1];
    const extendsRun = piece.instr.op === O.block && before?.kind === 'open' && before.instr.op === O.block;
    depths.push(depths[depths.length - 1] + Number(!extendsRun));
    if (depths[depths.length - 1] > MAX_DEPTH - MAX_TREE_DEPTH) throw new Unliftable('nested too deeply');
  });
}

/** Uses up `func`. Each variable of the result has a local of its own. */
export function lower(func: Func, budget: Budget): LoweredFunction {
  // A handler needs something that throws to it, and the last pass may have made a call safe.
  while (pruneHandlers(func)) simplifyFlow(func);
  const dominators = new Dominators(func);
  const hasCasts = func.features.has('function-references');
  if (hasCasts) relaxCasts(func, dominators);
  placeValues(func, dominators);
  if (hasCasts) orderAfterChecks(func, dominators);
  const coalesced = coalesce(func, dominators, budget);
  replacePhis(func, dominators, coalesced);
  skipEmptyBlocks(func);
  const locals = new Locals(func, coalesced.variables);
  const trees = new TreeBuilder(func, locals);
  const pieces = structure(func, new Map(func.blocks.map((block) => [block, trees.build(block)])), budget);
  checkDepth(pieces);
  return { signature: func.signature, locals: locals.declared, pieces };
}
