/** Moves of code that keep its behaviour. */
import { conflictsOf, Effect } from '../wasm/effects.js';
import { O } from '../wasm/ops.js';
import type { Code } from './code.js';
import type { Node } from './node.js';
import { someNode } from './walk.js';

/** The most instructions that may come to run on paths that used to branch away before them. */
const SPECULATED = 3;

/** Whether the straight-line code `first..stop` may change places with all of `from..to`. */
function commute(code: Code, first: Node, stop: Node, from: Node, to: Node): boolean {
  let effects = 0;
  let length = 0;
  const read = new Set<number>();
  const written = new Set<number>();
  const branches = someNode(first, stop, (node) => {
    length++;
    effects |= node.effects;
    if (node.op.space === 'local') (node.op === O.localGet ? read : written).add(node.instr.index);
    return (effects & Effect.control) !== 0;
  });
  if (branches) return false;
  // Whatever a branch or a handler leads to may read any local.
  const caught = code.hasHandlers ? Effect.throws : 0;
  let conflicts = conflictsOf(effects);
  if (written.size > 0) conflicts |= Effect.control | caught;
  if (length > SPECULATED) conflicts |= Effect.control;
  return !someNode(from, to, ({ op, instr: { index }, effects: other }) => {
    if (op.space !== 'local') return (other & conflicts) !== 0;
    return written.has(index) || (op !== O.localGet && (read.has(index) || (effects & caught) !== 0));
  });
}

/** Moves `first..stop` up to stand before `next`, if it may change places with all that lies between. */
export function hoist(code: Code, first: Node, stop: Node, next: Node): boolean {
  if (!commute(code, first, stop, next, first)) return false;
  code.move(first, stop, next);
  for (let node = first; node !== next; node = node.next) node.position = next.position;
  return true;
}

/** Opens nested `blocks`, given outermost first, before `start`. */
export function openEarlier(code: Code, blocks: readonly Node[], start: Node): void {
  for (const block of blocks) {
    code.move(block, block.next, start);
    block.position = start.position;
  }
}
