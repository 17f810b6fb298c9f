/** Whether the value in a local may still be read, found by following control forward from a point. */
import { ints } from '../../support/collections.js';
import { Effect } from '../../wasm/effects.js';
import { O } from '../../wasm/ops.js';
import type { Code } from './code.js';
import type { Node, Scope } from './node.js';
import { REACH } from './walk.js';

/** It stays true under edits that keep each read between the first access of its local and the last read. */
export class Liveness {
  /** By local: the positions outside of which it is dead. They cut short the searches that would find nothing. */
  private readonly from: Int32Array;
  private readonly to: Int32Array;

  constructor(private readonly code: Code) {
    code.number();
    const { root, locals } = code;
    this.from = ints(locals.length);
    for (let local = 0; local < locals.length; local++) this.from[local] = locals[local].readsEntry ? 0 : -1;
    this.to = ints(locals.length);
    const loops: Scope[] = [];
    for (let node = root.open.next; node !== root.end; node = node.next) {
      if (node.op === O.loop && node.scope) loops.push(node.scope);
      else if (node.scope && node === loops.at(-1)?.end) loops.pop();
      if (node.op.space !== 'local') continue;
      const local = node.instr.index;
      if (this.from[local] < 0) this.from[local] = node.position;
      if (node.op !== O.localGet || node.position <= this.to[local]) continue;
      let outer = loops.length;
      while (outer > 0 && loops[outer - 1].open.position > this.from[local]) outer--;
      this.to[local] = outer < loops.length ? loops[outer].end.position : node.position;
    }
  }

  lastPosition(local: number): number {
    return this.to[local];
  }

  /** Whether running on from `start` may read `local` before writing it. */
  isLive(local: number, start: Node): boolean {
    const { root, locals, hasHandlers } = this.code;
    if (locals[local].reads === 0) return false;
    const entered = new Set<Scope>();
    const pending = [start];
    const enter = (label: Scope): void => {
      if (entered.has(label) || (label.isLoop && label.open.position < this.from[local])) return;
      entered.add(label);
      pending.push(label.isLoop ? label.open.next : label.end.next);
    };
    let steps = REACH;
    for (let node = pending.pop(); node; node = pending.pop()) {
      for (; node !== root.open && node.position <= this.to[local] && !node.writes(local); node = node.next) {
        steps -= 1 + node.targets.length;
        if (steps < 0 || node.reads(local) || (hasHandlers && node.effects & Effect.throws)) return true;
        const { op, scope } = node;
        if (op !== O.delegate) for (const target of node.targets) enter(target);
        if (op.ends) break;
        if (!scope) continue;
        if (op === O.if && scope.otherwise) pending.push(scope.otherwise.next);
        else if (op === O.if) enter(scope);
        if (op.opens || scope.isLoop) continue;
        enter(scope);
        break;
      }
    }
    return false;
  }
}
