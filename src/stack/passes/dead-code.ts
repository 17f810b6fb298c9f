/**
 * Removes what cannot run, labels that nothing names, and values that are made only to be dropped.
 * Afterwards an instruction that never goes on is the last of its sequence.
 *
 *   block; local.get 0; drop; br 1; end; call $f   →   br 0
 */
import { isObservable } from '../../wasm/effects.js';
import { instr, plain } from '../../wasm/instr.js';
import { O } from '../../wasm/ops.js';
import { VOID } from '../../wasm/types.js';
import type { Code } from '../edit/code.js';
import type { Node, Scope } from '../edit/node.js';

/** Removes the items from `first` to the end of their sequence. */
export function removeRest(code: Code, first: Node): boolean {
  let item = first;
  for (; !item.closes; item = item.after);
  for (let node = first; node !== item; node = node.next) code.remove(node);
  return item !== first;
}

/** A loop that never falls out of its end is void and is followed by `unreachable`, until the very last pass. */
function sealLoop(code: Code, loop: Scope): boolean {
  if (loop.pinned || !loop.end.prev.op.ends) return false;
  code.retype(loop, VOID);
  if (loop.end.next.op === O.unreachable) return false;
  code.insert(plain(O.unreachable), loop.end.next);
  return true;
}

function removeDropped(code: Code, drop: Node): boolean {
  const { prev } = drop;
  if (prev.op === O.localTee) {
    code.replace(prev, instr(O.localSet, prev.instr.index));
  } else {
    if (isObservable(prev.effects) || prev.pushes !== 1) return false;
    for (let operand = 0; operand < prev.pops; operand++) code.insert(plain(O.drop), prev);
    code.remove(prev);
  }
  code.remove(drop);
  return true;
}

function removeDead(code: Code, node: Node): boolean {
  const { op, scope } = node;
  if (op.ends) return removeRest(code, node.next);
  if (op === O.drop) return removeDropped(code, node);
  if (op === O.nop) code.remove(node);
  else if (!scope || op !== O.end) return false;
  else if (scope.branches.size === 0 && (scope.isLoop || scope.open.op === O.block)) unwrapAndTrim(code, scope);
  else return scope.isLoop && sealLoop(code, scope);
  return true;
}

/** Takes away a construct, and what follows it if its code never falls out. */
export function unwrapAndTrim(code: Code, scope: Scope): void {
  const { prev, next } = scope.end;
  code.unwrap(scope);
  if (prev.op.ends) removeRest(code, next);
}

export function removeDeadCode(code: Code): boolean {
  return code.rewrite((node) => removeDead(code, node));
}
