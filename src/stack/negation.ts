/** The opposite of a condition, for an `if`, a `br_if` or a `select`, which only ask whether it is zero. */
import { O, type Op, op } from '../wasm/ops.js';

const I32_EQ = op('i32.eq');
const I32_XOR = op('i32.xor');

/**
 * What stands in the place of a condition's last instruction to give the opposite. It is nothing, another instruction,
 * or the same one and an `i32.eqz`, so its length less one is the cost in bytes.
 */
export function negationOf(last: Op): readonly Op[] {
  if (last === O.i32Eqz) return [];
  const opposite = last === I32_XOR || last === O.i32Sub ? I32_EQ : last.negated;
  return opposite ? [opposite] : [last, O.i32Eqz];
}
