/**
 * Removes a `block` by letting an `if` be the label of its branches. Binaryen's `if` cannot be one.
 *
 *   block; A; br_if 0; B; br_if 0; C; end   →   A; i32.eqz; if; B; br_if 0; C; end
 */
import { O } from '../../wasm/ops.js';
import type { Code } from '../edit/code.js';
import { negate, takeHint } from '../edit/conditions.js';
import type { Node, Scope } from '../edit/node.js';
import { heightAt, itemHolding, sequenceEnd } from '../edit/walk.js';
import { redirect } from './branches.js';
import { removeRest } from './dead-code.js';

/** Whether it is a `try` or a `try_table` whose end nothing reaches. */
function isNeverLeft({ open, end, branches }: Scope): boolean {
  if ((open.op !== O.try && open.op !== O.tryTable) || branches.size > 0) return false;
  let closer = sequenceEnd(open.next);
  while (closer?.prev.op.ends && closer !== end) closer = sequenceEnd(closer.next);
  return closer?.prev.op.ends === true;
}

/** Makes `item` into a construct that ends at `end`, if that costs less than the block. */
function stretchToEnd(code: Code, item: Node, end: Node, block: Scope): Scope | undefined {
  const { scope } = item;
  if (scope && !scope.isLoop && scope.params === 0) {
    const { next } = scope.end;
    if (next === end && scope.type === block.type) return scope;
    if (next.op === O.unreachable && next.next === end && heightAt(item) === 0 && isNeverLeft(scope)) {
      code.remove(next);
      code.retype(scope, block.type, block.results);
      return scope;
    }
  }
  if (heightAt(item) !== 1) return undefined;
  if (item.op === O.brIf && block.isVoid) {
    negate(code, item);
    const conditional = code.wrap(O.if, item, end);
    takeHint(conditional.open, item);
    code.remove(item);
    return conditional;
  }
  if (item.op !== O.if || !scope?.isVoid || scope.otherwise || scope.branches.size > 0) return undefined;
  const last = scope.end.prev;
  if (!last.op.ends) return undefined;
  code.addElse(scope, scope.end);
  code.moveEnd(scope, end);
  code.retype(scope, block.type, block.results);
  return scope;
}

function removeBlock(code: Code, block: Scope): boolean {
  let first: Node | undefined;
  for (const branch of block.branches) if (!first || branch.position < first.position) first = branch;
  if (!first) return false;
  // Falling out of a loop is falling out of what holds it, so loops on the way are stretched to the block's end.
  const loops: [loop: Scope, next: Node][] = [];
  let end = block.end;
  let item = itemHolding(first, end);
  while (item?.op === O.loop && item.scope?.isVoid && block.isVoid && loops.length < 8 && heightAt(item) === 0) {
    loops.push([item.scope, item.after]);
    code.moveEnd(item.scope, end);
    end = item.scope.end;
    item = itemHolding(first, end);
  }
  const label = item && stretchToEnd(code, item, end, block);
  if (!label) {
    for (const [loop, next] of loops.reverse()) code.moveEnd(loop, next);
    return false;
  }
  for (const [, next] of loops) if (next.op === O.unreachable && next.prev.op.ends) removeRest(code, next);
  redirect(code, block, label);
  code.unwrap(block);
  return true;
}

export function removeBlocks(code: Code): boolean {
  code.number();
  return code.rewrite(({ op, scope }) => op === O.block && scope?.pinned === false && removeBlock(code, scope));
}
