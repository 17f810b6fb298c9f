/**
 * Leaves a stored value on the stack when a later reader can find it there. Operands that would lie on top of it are
 * swapped with it or computed before it, and blocks that open in between open earlier.
 *
 *   local.set 2; call $log; local.get 0; local.get 2; i32.add   →   call $log; local.get 0; i32.add
 */
import { instr, plain } from '../../wasm/instr.js';
import { O } from '../../wasm/ops.js';
import type { Code } from '../edit/code.js';
import { hoist, openEarlier } from '../edit/hoist.js';
import { Liveness } from '../edit/is-live.js';
import type { Node } from '../edit/node.js';
import { operandStart, REACH, someNode } from '../edit/walk.js';

/** A place that pushes the stored value again. */
interface Reader {
  node: Node;
  /** The first item of the values that lie above the stored one there, and their number. */
  operands: Node;
  height: number;
  /** The blocks that it is in and the store is not. */
  blocks: Node[];
}

/** Swaps the operands of the binary op whose second operand starts with the reader. */
function swapOperands(code: Code, { node, operands }: Reader): boolean {
  let user = node.next;
  let height = 1;
  for (let steps = REACH; user.pops <= height; user = user.after) {
    if (user.closes || user.op.ends || --steps < 0) return false;
    height += user.pushes - user.pops;
  }
  const { swapped } = user.op;
  if (!swapped || height !== 1 || !hoist(code, node, user, operands)) return false;
  code.replace(user, plain(swapped));
  return true;
}

function bringToTop(code: Code, set: Node, reader: Reader): boolean {
  const { node, operands, height, blocks } = reader;
  if (height === 0 && blocks.length === 0) return true;
  const start = operandStart(set);
  if (blocks.length > 0 && !start) return false;
  const above = start?.prev;
  const onTop =
    height === 0 || (height === 1 && swapOperands(code, reader)) || (start && hoist(code, operands, node, start));
  if (onTop && above) openEarlier(code, blocks, above.next);
  return onTop === true;
}

/** The places after `set` that push its value again, and before which nothing has dug below it. */
function* readersOf(code: Code, set: Node, liveness: Liveness): Generator<Reader> {
  const local = set.instr.index;
  const last = liveness.lastPosition(local);
  const blocks: Node[] = [];
  let operands = set.next;
  let height = 0;
  for (let node = set.next, steps = REACH; steps > 0 && node.position <= last; steps--) {
    if (node.closes) {
      const block = blocks.pop();
      if (!block) return;
      [operands, height, node] = [block, block.pushes, node.next];
      continue;
    }
    if (height === 0) operands = node;
    if (node.reads(local)) {
      if (code.locals[local].writes > 1 && someNode(set.next, node, (each) => each.writes(local))) return;
      yield { node, operands, height, blocks };
    }
    if (node.pops > height || node.writes(local)) return;
    if (node.op === O.block && height === 0) {
      blocks.push(node);
      node = node.next;
    } else {
      height += node.pushes - node.pops;
      node = node.after;
    }
  }
}

/** Removes and gives a reader that can take the value from the stack, once the caller has taken the store away. */
export function replaceReader(code: Code, set: Node, liveness: Liveness): Node | undefined {
  for (const reader of readersOf(code, set, liveness)) {
    if (!bringToTop(code, set, reader)) continue;
    code.remove(reader.node);
    return reader.node;
  }
  return undefined;
}

/** Tells whether a reader was found. The store becomes a `local.tee`, or goes if there is no other reader. */
export function keepValue(code: Code, set: Node, liveness: Liveness): boolean {
  if (!replaceReader(code, set, liveness)) return false;
  const local = set.instr.index;
  if (liveness.isLive(local, set.next)) code.insert(instr(O.localTee, local), set);
  code.remove(set);
  return true;
}

export function keepOnStack(code: Code): void {
  const liveness = new Liveness(code);
  const sets: Node[] = [];
  for (let node = code.root.end; node !== code.root.open; node = node.prev) if (node.op === O.localSet) sets.push(node);
  // Pairs cannot cross, so those that save both instructions choose first, and inner ones before outer ones.
  for (const set of sets) if (code.locals[set.instr.index].reads === 1) keepValue(code, set, liveness);
  for (const set of sets) if (!set.removed) keepValue(code, set, liveness);
}
