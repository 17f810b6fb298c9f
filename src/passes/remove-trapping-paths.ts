/**
 * Under `--traps-never-happen`, removes the paths that can only end in `unreachable`.
 *
 *   branch c, b1, b2   b1: store p, x; unreachable   →   jump b2
 *
 * A path stays if it may stop short of the trap: in a call, which may exit or throw, or in a loop, which may never end.
 */
import { reversePostorder } from '../ir/dominators.js';
import { detach, keepOnly } from '../ir/edges.js';
import { type Block, type Edge, type Func, Ir, type Value } from '../ir/ir.js';
import { Effect } from '../wasm/effects.js';
import { instr, plain } from '../wasm/instr.js';
import { O } from '../wasm/ops.js';

/** Besides calls, an atomic may wait for ever, or tell another thread to end the program. */
function mayNotReturn({ op }: Value): boolean {
  return (op.effects & Effect.throws) !== 0 || op.feature === 'threads';
}

/** The cases that lead to a trap go where the default does, and so need no entry at the end of the list. */
function keepCases(func: Func, block: Block, kept: readonly Edge[]): void {
  const { terminator, succs } = block;
  const places = new Map(kept.map((edge, place) => [edge, place]));
  const otherwise = places.get(succs[terminator.instr.index]);
  const cases = terminator.instr.list.map((successor) => places.get(succs[successor]));
  const fallback = otherwise ?? (cases.findLast((place) => place !== undefined) as number);
  const list = cases.map((place) => place ?? fallback);
  while (list.at(-1) === fallback) list.pop();
  for (const edge of succs) if (!places.has(edge)) detach(edge);
  block.succs = [...kept];
  func.rewrite(terminator, instr(Ir.switch, fallback, 0, 0, 0, list), terminator.args);
}

/** Returns whether anything changed. */
export function removeTrappingPaths(func: Func): boolean {
  /** The blocks that trap once they are entered. The target of a back edge is not yet among them when that edge is seen. */
  const trapping = new Set<Block>();
  let changed = false;
  for (const block of reversePostorder(func).reverse()) {
    const { terminator, succs } = block;
    if (terminator.op === Ir.jump || terminator.op === Ir.branch || terminator.op === Ir.switch) {
      const kept = succs.filter(({ to }) => !trapping.has(to));
      if (kept.length === succs.length) continue;
      changed = true;
      if (kept.length > 1) keepCases(func, block, kept);
      else if (kept.length === 1) keepOnly(func, kept[0]);
      else {
        for (const edge of succs) detach(edge);
        block.succs = [];
        func.rewrite(terminator, plain(O.unreachable), []);
      }
    }
    if (terminator.op !== O.unreachable) continue;
    while (terminator.prev && !mayNotReturn(terminator.prev) && terminator.prev.users.length === 0) {
      terminator.prev.remove();
      changed = true;
    }
    if (!block.instructions().some(mayNotReturn)) trapping.add(block);
  }
  return changed;
}
