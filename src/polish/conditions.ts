/** Turning the condition of an `if`, `br_if` or `select` into its opposite. */
import { plain } from '../wasm/instr.js';
import { O, type Op, op } from '../wasm/ops.js';
import type { Code } from './code.js';
import type { Node } from './node.js';

const I32_EQ = op('i32.eq');
const I32_XOR = op('i32.xor');

function opposite(test: Op): Op | undefined {
  return test === I32_XOR || test === O.i32Sub ? I32_EQ : test.negated;
}

/** The bytes that `negate` adds: -1, 0 or 1. */
export function negationCost({ prev }: Node): number {
  if (prev.op === O.i32Eqz) return -1;
  return opposite(prev.op) ? 0 : 1;
}

export function negate(code: Code, user: Node): void {
  const { prev } = user;
  const negated = opposite(prev.op);
  if (prev.op === O.i32Eqz) code.remove(prev);
  else if (negated) code.replace(prev, plain(negated));
  else code.insert(plain(O.i32Eqz), user);
}
