/** Questions about the stack, answered by walks along the list. */
import { O } from '../../wasm/ops.js';
import type { Node, Scope } from './node.js';

/** A walk gives the cautious answer after this many steps, which keeps every pass linear. */
export const REACH = 1000;

/** How many values its sequence has left on the stack before `node`. NaN if that is out of reach. */
export function heightAt(node: Node): number {
  let height = 0;
  let first = node;
  for (let steps = REACH, item = node.before; item; first = item, item = item.before) {
    if (--steps < 0) return Number.NaN;
    height += item.pushes - item.pops;
  }
  const { op, scope } = first.prev;
  return op === O.catch || scope?.params ? Number.NaN : height;
}

/** The `else` or `end` at which the sequence of `node` stops. */
export function sequenceEnd(node: Node): Node | undefined {
  let item = node;
  for (let steps = REACH; !item.closes; item = item.after) if (--steps < 0) return undefined;
  return item;
}

/** The item that is or holds `node`, in the sequence that stops at `end`. It goes by positions. */
export function itemHolding(node: Node, end: Node): Node | undefined {
  let item = end.before;
  for (let steps = REACH; item && item.position > node.position; item = item.before) if (--steps < 0) return undefined;
  return item;
}

/** The first of the items that make the top value before `node`, and touch nothing below it. */
export function operandStart(node: Node): Node | undefined {
  let item: Node | undefined = node;
  for (let needed = 1, steps = REACH; needed > 0; steps--) {
    item = item.before;
    if (!item || steps === 0 || item.pushes > needed) return undefined;
    needed += item.pops - item.pushes;
  }
  return item;
}

/** The label, if any, that a branch could name to the same effect as running on from `node`. */
export function labelAt(node: Node): Scope | undefined {
  let at = node;
  for (let steps = REACH; at.closes && at.scope?.isLoop && at.scope.isVoid && steps > 0; steps--) at = at.next;
  const label = at.op === O.br ? at.target : at.closes && !at.scope?.isLoop ? at.scope : undefined;
  return at === node || label?.arity === 0 ? label : undefined;
}

/** Whether `test` holds for a node from `first` up to but not including `stop`, nested ones too, or may hold. */
export function someNode(first: Node, stop: Node, test: (node: Node) => boolean): boolean {
  for (let node = first, steps = REACH; node !== stop; node = node.next) if (--steps < 0 || test(node)) return true;
  return false;
}

/**
 * The nearest node that `matches` among those that run once before each run of `point`, unless a node that `blocks`
 * may run in between.
 */
export function findDominator(
  point: Node,
  reach: number,
  matches: (node: Node) => boolean,
  blocks: (node: Node) => boolean,
): Node | undefined {
  let depth = 0;
  for (let node = point.prev, steps = reach; steps > 0; node = node.prev, steps--) {
    const { scope, op } = node;
    if (!scope) {
      if (depth === 0 && matches(node)) return node;
      if (blocks(node)) return undefined;
    } else if (node === scope.end) depth++;
    else if (depth > 0) depth -= Number(op.opens);
    else if (op === O.else) node = scope.open;
    else if ((op !== O.block && op !== O.if) || node.prev === scope.end) return undefined;
  }
  return undefined;
}
