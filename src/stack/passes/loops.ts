/**
 * Ends each loop right after its last back edge, so that the other passes see what follows as the plain sequel it is.
 *
 *   loop; A; br_if 0; B; return; end; unreachable   →   loop; A; br_if 0; end; B; return
 */
import { O } from '../../wasm/ops.js';
import { VOID } from '../../wasm/types.js';
import type { Code } from '../edit/code.js';
import type { Node, Scope } from '../edit/node.js';
import { heightAt, itemHolding } from '../edit/walk.js';
import { removeRest } from './dead-code.js';

function tighten(code: Code, loop: Scope): boolean {
  let backEdge: Node | undefined;
  for (const branch of loop.branches) if (!backEdge || branch.position > backEdge.position) backEdge = branch;
  const rest = backEdge && itemHolding(backEdge, loop.end)?.after;
  const { prev: last, next } = loop.end;
  if (!rest || rest === loop.end || heightAt(rest) !== 0) return false;
  if (rest.op === O.unreachable && rest.prev.scope?.isLoop && rest.prev.prev.op.ends) return false;
  code.moveEnd(loop, rest);
  code.retype(loop, VOID);
  if (last.op.ends) removeRest(code, next);
  return true;
}

export function tightenLoops(code: Code): boolean {
  code.number();
  return code.rewrite(({ op, scope }) => op === O.loop && scope?.pinned === false && tighten(code, scope));
}

/**
 * Removes the `unreachable` after a loop that never falls out, by giving the loop the type that validation asks for.
 * The other passes rely on that `unreachable`, so this comes last.
 *
 *   (result i32)  loop; …; br 0; end; unreachable   →   loop (result i32); …; br 0; end
 */
export function unsealLoops(code: Code): void {
  for (let node = code.root.end; node !== code.root.open; node = node.prev) {
    const { scope: loop, prev: last } = node.prev;
    const outer = node.next.scope;
    if (node.op !== O.unreachable || !loop?.isLoop || loop.end !== node.prev || !last.op.ends) continue;
    if (!loop.isVoid || !outer || outer.results > 1 || outer.params > 0 || heightAt(node) !== 0) continue;
    code.retype(loop, outer.type);
    code.remove(node);
  }
}
