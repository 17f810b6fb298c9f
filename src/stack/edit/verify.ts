import { O } from '../../wasm/ops.js';
import type { Code } from './code.js';
import type { Scope } from './node.js';

interface Sequence {
  scope: Scope;
  height: number;
  /** Whether control has left it, after which the stack is of no account. */
  hasEnded: boolean;
}

function check(holds: boolean, problem: string): void {
  if (!holds) throw new Error(`invalid stack code: ${problem}`);
}

/** Throws unless constructs nest, branches name those around them, and each sequence leaves just its results. */
export function assertBalanced({ root, module }: Code): void {
  const open: Sequence[] = [{ scope: root, height: 0, hasEnded: false }];
  const inside = new Set([root]);
  for (let node = root.open.next; node !== root.open; node = node.next) {
    const { op, scope, targets } = node;
    const sequence = open[open.length - 1];
    check(
      targets.every((target) => inside.has(target) && target.branches.has(node)),
      `${op.name} names a label that is not around it`,
    );
    if (scope && node.closes) {
      check(scope === sequence.scope, `${op.name} belongs to another construct`);
      check(sequence.hasEnded || sequence.height === scope.results, `${op.name} finds the wrong number of values`);
      const payload = op === O.catch ? module.types[module.tags[node.instr.index]].params.length : 0;
      Object.assign(sequence, { height: op === O.else ? scope.params : payload, hasEnded: false });
      if (node === scope.end) inside.delete((open.pop() as Sequence).scope);
      continue;
    }
    check(sequence.hasEnded || node.pops <= sequence.height, `${op.name} lacks an operand`);
    sequence.height += node.pushes - node.pops;
    sequence.hasEnded ||= op.ends;
    if (!scope) continue;
    open.push({ scope, height: scope.params, hasEnded: false });
    inside.add(scope);
  }
}
