/** Turning the condition of an `if`, `br_if` or `select` into its opposite. */

import { plain } from '../../wasm/instr.js';
import { branchHint, withBranchHint, withOppositeHint } from '../../wasm/origin.js';
import { negationOf } from '../negation.js';
import type { Code } from './code.js';
import type { Node } from './node.js';

/** The bytes that `negate` adds: -1, 0 or 1. */
export function negationCost({ prev }: Node): number {
  return negationOf(prev.op).length - 1;
}

/** Its hint is turned round too, which an attempt cannot take back. */
export function negate(code: Code, user: Node): void {
  user.instr = withOppositeHint(user.instr);
  const ops = negationOf(user.prev.op);
  if (ops[0] !== user.prev.op) code.remove(user.prev);
  if (ops.length > 0) code.insert(plain(ops[ops.length - 1]), user);
}

/** For an `if` or `br_if` that now tests the condition of another. */
export function takeHint(heir: Node, { instr }: Node): void {
  heir.instr = withBranchHint(heir.instr, branchHint(instr.origin));
}
