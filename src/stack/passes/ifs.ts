/**
 * Gives each `if` its shortest form: a `br_if` where a label is at hand, and an `else` only where it saves a branch.
 *
 *   if; A; if; B; i32.lt_u; if; C; end; end; end   →   if; A; if; B; i32.ge_u; br_if 0; C; end; end
 */
import { plain } from '../../wasm/instr.js';
import { O } from '../../wasm/ops.js';
import { VOID } from '../../wasm/types.js';
import type { Code } from '../edit/code.js';
import { negate, negationCost, takeHint } from '../edit/conditions.js';
import type { Node, Scope } from '../edit/node.js';
import { heightAt, labelAt, sequenceEnd } from '../edit/walk.js';
import { Destinations, redirect } from './branches.js';
import { removeRest, unwrapAndTrim } from './dead-code.js';

function swapArms(code: Code, { open, end }: Scope, otherwise: Node): void {
  const first = open.next;
  negate(code, open);
  code.move(otherwise.next, end, first);
  code.move(first, otherwise, end);
}

function simplifyTwoArms(code: Code, scope: Scope, otherwise: Node, destinations: Destinations): boolean {
  const { open, end, branches } = scope;
  const cost = negationCost(open);
  if (otherwise.next === end) {
    code.removeElse(scope);
  } else if (otherwise.prev.op.ends && branches.size === 0) {
    const [last, rest] = [end.prev, end.next];
    code.moveEnd(scope, otherwise);
    destinations.forget(scope);
    code.removeElse(scope);
    code.retype(scope, VOID);
    if (last.op.ends) removeRest(code, rest);
  } else if (cost < 0 || open.next === otherwise || (cost === 0 && end.prev.op.ends && branches.size === 0)) {
    swapArms(code, scope, otherwise);
  } else {
    return false;
  }
  return true;
}

/** `if; br L; end` is `br_if L`, and an empty `if` is a `drop`. */
function removeTrivial(code: Code, scope: Scope): boolean {
  const { open, end } = scope;
  const only = open.next;
  if (only === end) code.insert(plain(O.drop), open);
  else if (only.op !== O.br || only.target.arity > 0 || only.target === scope) return false;
  else takeHint(code.replace(only, plain(O.brIf), only.targets), open);
  code.unwrap(scope);
  return true;
}

/** An `if` whose end leads to a label skips its arm by a branch to that label. */
function branchAround(code: Code, scope: Scope): boolean {
  const { open, end } = scope;
  const label = labelAt(end.next);
  if (!label || (label.arity > 0 && scope.branches.size > 0)) return false;
  const savesJump = end.prev.op.ends && end.next.op === O.br;
  if (negationCost(open) > 0 && !savesJump) return false;
  negate(code, open);
  takeHint(code.branch(O.brIf, label, open), open);
  redirect(code, scope, label);
  unwrapAndTrim(code, scope);
  return true;
}

/** Where the arm never falls out, the rest of the sequence is in effect the other arm. */
function pairWithRest(code: Code, scope: Scope, destinations: Destinations): boolean {
  const { open, end } = scope;
  const last = end.prev;
  if (!last.op.ends || scope.branches.size > 0) return false;
  const stop = sequenceEnd(end.next);
  if (!stop?.scope || stop === end.next || stop.scope.pinned || heightAt(open) !== 1) return false;
  const { type, results } = stop.scope;
  const joins = last.op === O.br && destinations.of(last.target) === destinations.from(stop);
  if (joins && results <= 1 && results === last.pops && heightAt(last) === results) {
    // A `return` is no longer than an `else`.
    if (last.target === code.root && negationCost(open) >= 0) return false;
    code.remove(last);
    code.addElse(scope, end);
    code.moveEnd(scope, stop);
    code.retype(scope, type);
    return true;
  }
  if (!stop.prev.op.ends || negationCost(open) >= 0) return false;
  const first = open.next;
  negate(code, open);
  code.move(end.next, stop, first);
  code.move(first, end, stop);
  return true;
}

export function simplifyIfs(code: Code): boolean {
  const destinations = new Destinations(code);
  return code.rewrite(({ op, scope }) => {
    if (op !== O.if || !scope || scope.pinned) return false;
    if (scope.otherwise) return simplifyTwoArms(code, scope, scope.otherwise, destinations);
    return removeTrivial(code, scope) || branchAround(code, scope) || pairWithRest(code, scope, destinations);
  });
}
