/**
 * Replaces phis by the copies that coalescing has left. Edges that copy the same thing share one copy in a block that
 * dominates them, and a copy goes before a branch, not onto its edge, whenever the variable is free there.
 *
 *   branch a, out(0), next; next: branch b, out(0), …   →   x = 0; branch a, out, next; next: branch b, out, …
 */
import type { Dominators } from '../src/ir/dominators.js';
import { isUnconditional, splitEdge } from '../src/ir/edges.js';
import type { Block, Edge, Func, Value } from '../src/ir/ir.js';
import { removeAll } from '../src/ir/phis.js';
import { plain } from '../src/wasm/instr.js';
import { pseudoOp } from '../src/wasm/ops.js';
import type { Coalesced } from './coalesce.js';
import { BLOCK_END, BLOCK_START, COPY_POINT, type Variable } from './variable.js';

/** Gives its argument to its own variable. */
export const COPY = pseudoOp('copy');

/** The most blocks that are searched to let one more edge share a copy. */
const SHARING_REACH = 400;

interface Copy {
  target: Variable;
  source: Value;
}

/** The edges along which one variable must receive one value. */
interface Need extends Copy {
  edges: Edge[];
}

/** One copy at the end of `block`. The variable then holds it through all of `covered`. */
interface SharedCopy {
  block: Block;
  covered: Set<Block>;
}

function append<Key, Item>(lists: Map<Key, Item[]>, key: Key, item: Item): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}

function findNeeds(dominators: Dominators, variables: Map<Value, Variable>): Need[] {
  const byTarget = new Map<Variable, Map<Value, Edge[]>>();
  for (const edge of dominators.preorder.flatMap((block) => block.succs)) {
    for (const phi of edge.to.phis) {
      const target = variables.get(phi) as Variable;
      const source = phi.args[edge.slot];
      if (variables.get(source) === target) continue;
      const bySource = byTarget.get(target) ?? new Map();
      byTarget.set(target, bySource);
      append(bySource, source, edge);
    }
  }
  return [...byTarget]
    .flatMap(([target, bySource]) => [...bySource].map(([source, edges]) => ({ target, source, edges })))
    .sort((a, b) => b.edges.length - a.edges.length);
}

/** Lets the copy serve the end of `from` as well, moving it up if need be. Fails if the variable is busy on the way. */
function tryExtend(shared: SharedCopy, target: Variable, from: Block, dominators: Dominators): boolean {
  const top = dominators.common(shared.block, from);
  if (top !== shared.block && !target.isFree(top, COPY_POINT, BLOCK_END)) return false;
  const added = new Set([from, shared.block].filter((block) => block !== top && !shared.covered.has(block)));
  for (const block of added) {
    const end = block === shared.block ? COPY_POINT : BLOCK_END;
    if (added.size > SHARING_REACH || !target.isFree(block, BLOCK_START, end)) return false;
    for (const edge of block.preds) if (edge.from !== top && !shared.covered.has(edge.from)) added.add(edge.from);
  }
  for (const block of added) {
    target.occupy(block, BLOCK_START, BLOCK_END);
    shared.covered.add(block);
  }
  target.occupy(top, COPY_POINT, BLOCK_END);
  shared.block = top;
  return true;
}

/** Places what it can at the ends of blocks, and leaves the other edges in `need.edges`. */
function placeInBlocks(need: Need, dominators: Dominators, placed: Map<Block, Copy[]>): void {
  const copies: SharedCopy[] = [];
  need.edges = need.edges.filter(({ from }) => {
    if (copies.slice(-3).some((shared) => tryExtend(shared, need.target, from, dominators))) return false;
    if (!need.target.isFree(from, COPY_POINT, BLOCK_END)) return true;
    need.target.occupy(from, COPY_POINT, BLOCK_END);
    copies.push({ block: from, covered: new Set() });
    return false;
  });
  for (const { block } of copies) append(placed, block, need);
}

/** A value that was alive at a block's end only for copies that now come before the branch gives up its variable. */
function releaseCopiedSources(needs: Need[], { variables, endsAtPhi }: Coalesced): void {
  for (const { source, edges } of needs) for (const { from } of edges) endsAtPhi.get(source)?.delete(from);
  for (const [value, blocks] of endsAtPhi) {
    const variable = variables.get(value) as Variable;
    for (const block of blocks) {
      if (block.succs.length !== 2) continue;
      const handedOver = block.succs.some(({ to, slot }) =>
        to.phis.some((phi) => phi.args[slot] === value && variables.get(phi) === variable),
      );
      if (handedOver) continue;
      variable.releaseFrom(block, COPY_POINT);
      blocks.delete(block);
    }
  }
}

/** Emits copies that must act as if all at once: each variable is read before it is overwritten. */
function emitParallel(func: Func, block: Block, copies: Copy[], variables: Map<Value, Variable>): void {
  const emit = (source: Value): Value => func.insert(block.terminator, plain(COPY), source.type, [source]);
  let pending = copies.map(({ target, source }) => ({ target, source }));
  while (pending.length > 0) {
    const read = new Set(pending.map(({ source }) => variables.get(source)));
    const ready = pending.filter(({ target }) => !read.has(target));
    for (const { target, source } of ready) variables.set(emit(source), target);
    pending = pending.filter(({ target }) => read.has(target));
    // What is left forms cycles, which a temporary breaks.
    if (ready.length === 0) pending[0].source = emit(pending[0].source);
  }
}

export function replacePhis(func: Func, dominators: Dominators, coalesced: Coalesced): void {
  const needs = findNeeds(dominators, coalesced.variables);
  const placed = new Map<Block, Copy[]>();
  for (const need of needs) placeInBlocks(need, dominators, placed);
  releaseCopiedSources(needs, coalesced);
  for (const need of needs) placeInBlocks(need, dominators, placed);

  const onEdges = new Map<Edge, Copy[]>();
  for (const need of needs) for (const edge of need.edges) append(onEdges, edge, need);
  for (const [edge, copies] of onEdges) {
    const block = isUnconditional(edge) ? edge.from : splitEdge(func, edge);
    for (const copy of copies) append(placed, block, copy);
  }
  for (const [block, copies] of placed) emitParallel(func, block, copies, coalesced.variables);
  removeAll(dominators.order.flatMap((block) => block.phis));
}
