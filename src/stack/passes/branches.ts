/**
 * Sends each branch straight to where it ends up, and removes branches that change nothing.
 *
 *   block; block; …; br_if 0; …; br 1; end; end   →   block; block; …; br_if 1; …; end; end
 */
import { plain } from '../../wasm/instr.js';
import { O } from '../../wasm/ops.js';
import type { Code } from '../edit/code.js';
import { negate, negationCost } from '../edit/conditions.js';
import type { Node, Scope } from '../edit/node.js';
import { heightAt, labelAt } from '../edit/walk.js';

function takeSameValues(a: Scope, b: Scope): boolean {
  return a.arity === b.arity && (a.arity === 0 || (a.type === b.type && !a.isLoop && !b.isLoop));
}

/** For the labels that only lead to another, the last one that they lead to. */
export class Destinations {
  private readonly last = new Map<Scope, Scope>();

  constructor({ root }: Code) {
    for (let node = root.end.prev; node !== root.open; node = node.prev) {
      const { scope } = node;
      const label = node === scope?.end && !scope.isLoop && labelAt(node.next);
      if (label && takeSameValues(scope, label)) this.last.set(scope, this.of(label));
    }
  }

  of(label: Scope): Scope {
    return this.last.get(label) ?? label;
  }

  /** To be called when the end of `scope` moves. */
  forget(scope: Scope): void {
    this.last.delete(scope);
  }

  /** Where running on from `node` leads, if that is a label. */
  from(node: Node): Scope | undefined {
    const label = labelAt(node);
    return label && this.of(label);
  }
}

function isPlainBranch({ op }: Node): boolean {
  return op === O.br || op === O.brIf || op === O.brTable;
}

/** Entries at the end that equal the default can go, and one entry is a `br_if`. */
function shortenTable(code: Code, table: Node): boolean {
  const { targets, target } = table;
  const entries = targets.findLastIndex((each) => each !== target) + 1;
  if (entries > 1 || (entries === 1 && target.arity > 0)) {
    if (entries < targets.length - 1) code.retarget(table, [...targets.slice(0, entries), target]);
    return false;
  }
  if (entries === 0) code.insert(plain(O.drop), table);
  else code.branch(O.brIf, target, table);
  code.replace(table, plain(O.br), [targets[0]]);
  return true;
}

function simplifyJump(code: Code, jump: Node, destinations: Destinations): boolean {
  const { target, next } = jump;
  if (!target.isLoop && target !== code.root && target.end.next.op === O.unreachable) {
    code.replace(jump, target.end.next.instr);
    return true;
  }
  if (destinations.from(next) !== target || heightAt(jump) !== target.arity) return false;
  if (next.scope?.results !== target.arity) return false;
  code.remove(jump);
  return true;
}

function simplifyConditional(code: Code, branch: Node, destinations: Destinations): boolean {
  const { target, next } = branch;
  if (destinations.from(next) === target) {
    code.replace(branch, plain(O.drop));
    return true;
  }
  if (next.op !== O.br || target.arity > 0 || next.target.arity > 0) return false;
  // `br_if A; br B` can as well be `br_if B; br A`, and then the second may be a `return` or not be needed.
  const other = destinations.of(next.target);
  // After a loop that ends in its own back edge stands `unreachable`, and a branch out can take the place of that.
  const loop = other.isLoop && other.isVoid && other !== target && other.end === next.next ? other : undefined;
  const exit = loop?.end.next.op === O.unreachable && heightAt(next) === 0 ? loop.end.next : undefined;
  const fallsOut = destinations.from((exit ?? next).next) === target && heightAt(exit ?? next) === 0;
  const jumpSize = (label: Scope): number => (label === code.root ? 1 : 2);
  if (negationCost(branch) + (fallsOut ? 0 : jumpSize(target)) >= jumpSize(other) + (exit ? 1 : 0)) return false;
  negate(code, branch);
  code.retarget(branch, [other]);
  code.retarget(next, [target]);
  if (loop && exit) {
    code.moveEnd(loop, next);
    code.remove(exit);
  }
  if (fallsOut) code.remove(next);
  return true;
}

export function simplifyBranches(code: Code): boolean {
  const destinations = new Destinations(code);
  const leadsOn = (target: Scope): boolean => destinations.of(target) !== target;
  return code.rewrite((node) => {
    if (!isPlainBranch(node) && node.op !== O.tryTable) return false;
    if (node.targets.some(leadsOn)) {
      const targets = node.targets.map((target) => destinations.of(target));
      code.retarget(node, targets);
      if (node.op === O.tryTable) for (const target of targets) target.pinned ||= target !== code.root;
    }
    if (node.op === O.tryTable) return false;
    if (node.op === O.brTable) return shortenTable(code, node);
    return (node.op === O.br ? simplifyJump : simplifyConditional)(code, node, destinations);
  });
}

/** Sends all branches to `from` to `to` instead. */
export function redirect(code: Code, from: Scope, to: Scope): void {
  for (const branch of [...from.branches]) {
    code.retarget(
      branch,
      branch.targets.map((target) => (target === from ? to : target)),
    );
  }
}
