/**
 * Leaves a value on the stack instead of dropping it, where a later branch discards it anyway.
 *
 *   call $f; drop; call $g; br 1   →   call $f; call $g; br 1
 */
import { O } from '../../wasm/ops.js';
import type { Code } from '../edit/code.js';
import type { Node } from '../edit/node.js';

/** The drops in the sequence that stops at `end` below whose value nothing later reaches, given what `end` takes. */
function uncoveredDrops(end: Node, taken: number): Node[] {
  const drops: Node[] = [];
  let needed = taken;
  for (let item = end.before; item; item = item.before) {
    if (item.op === O.drop && needed === 0) drops.push(item);
    else needed = Math.max(0, needed - item.pushes) + item.pops;
  }
  return drops;
}

export function leaveDropped(code: Code): void {
  for (let node = code.root.open.next; node !== code.root.open; node = node.next) {
    const { scope } = node;
    if (!scope || !node.closes) continue;
    const leaves = node.prev.op.ends;
    const drops = uncoveredDrops(node, leaves ? 0 : scope.results);
    const branchSize = scope === code.root ? 1 : 2;
    if (!leaves && (scope.isLoop || drops.length <= branchSize)) continue;
    if (!leaves) code.branch(O.br, scope, node);
    for (const drop of drops) code.remove(drop);
  }
}
