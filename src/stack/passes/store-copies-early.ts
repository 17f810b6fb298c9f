/**
 * Makes a copy at an earlier place that has the same value on the stack anyway.
 *
 *   local.get 0; call $f; local.get 0; local.set 1   →   local.get 0; local.tee 1; call $f
 */
import { instr, sameInstr } from '../../wasm/instr.js';
import { isNumberConstant, O } from '../../wasm/ops.js';
import type { Code } from '../edit/code.js';
import { Liveness } from '../edit/is-live.js';
import type { Node } from '../edit/node.js';
import { findDominator } from '../edit/walk.js';

/** An earlier copy keeps its local busy for longer, so it does not go far. */
const FARTHEST = 60;

function storeEarly(code: Code, set: Node, liveness: Liveness): void {
  const source = set.prev;
  const copied = source.op === O.localGet ? source.instr.index : -1;
  const local = set.instr.index;
  // A `local.tee` gives the type of its local, which may be wider than the value's.
  if (copied >= 0 && code.locals[copied].type !== code.locals[local].type) return;
  const found = findDominator(
    source,
    FARTHEST,
    (node) => sameInstr(node.instr, source.instr) || node.writes(copied),
    (node) => node.reads(local) || node.writes(local) || node.writes(copied),
  );
  const point = found?.op === O.localSet ? found : found?.next;
  if (!point || liveness.isLive(local, point)) return;
  code.insert(instr(O.localTee, local), point);
  code.remove(source);
  code.remove(set);
}

export function storeCopiesEarly(code: Code): void {
  const liveness = new Liveness(code);
  for (let node = code.root.open.next; node !== code.root.end; node = node.next) {
    const { op } = node.prev;
    if (node.op === O.localSet && (op === O.localGet || isNumberConstant(op))) storeEarly(code, node, liveness);
  }
}
