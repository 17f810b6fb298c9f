/** Moves of code that keep its behaviour. */
import { Effect } from '../../wasm/effects.js';
import { commute, extend, type Footprint, footprintOf } from '../motion.js';
import type { Code } from './code.js';
import type { Node } from './node.js';
import { someNode } from './walk.js';

/** The most instructions that may come to run on paths that used to branch away before them. */
const SPECULATED = 3;
/** The moved code has the other bits for its locals, as far as they go. */
const OTHER_LOCALS = 1 << 31;

/** Whether the straight-line code `first..stop` may change places with all of `from..to`. */
function canPass({ hasHandlers }: Code, first: Node, stop: Node, from: Node, to: Node): boolean {
  const bits = new Map<number, number>();
  const footprint = ({ op, instr, effects }: Node): Footprint =>
    footprintOf(op, effects, bits.get(instr.index) ?? OTHER_LOCALS);
  const moved = { effects: 0, touches: 0, writes: 0 };
  let length = 0;
  const branches = someNode(first, stop, (node) => {
    const local = node.instr.index;
    if (node.op.space === 'local' && !bits.has(local) && bits.size < 31) bits.set(local, 1 << bits.size);
    extend(moved, footprint(node));
    length++;
    return (node.effects & Effect.control) !== 0;
  });
  const barred = length > SPECULATED ? Effect.control : 0;
  const isInTheWay = (node: Node): boolean =>
    (node.effects & barred) !== 0 || !commute(moved, footprint(node), hasHandlers);
  return !branches && !someNode(from, to, isInTheWay);
}

/** Moves `first..stop` up to stand before `next`, if it may change places with all that lies between. */
export function hoist(code: Code, first: Node, stop: Node, next: Node): boolean {
  if (!canPass(code, first, stop, next, first)) return false;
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
