/**
 * What a replacement saves, in encoded bytes. An operand is saved only if its last use goes, and a value that gains a
 * second use starts to pay for a local. Slower ops break ties.
 */
import { isInteger } from '../analysis/shapes.js';
import { Ir, type Value } from '../ir/ir.js';
import { LOCAL_BYTES } from '../ir/sizes.js';
import type { Goal } from '../options.js';
import { instrSize } from '../wasm/encode-code.js';
import { signedSize } from '../wasm/writer.js';
import { type Application, constantOf, Meta, type Term } from './language/terms.js';
import type { Match } from './match.js';
import { type Node, Tentative } from './tentative.js';

const BYTE = 8;
/** A `local.get`, `local.set` or `local.tee`. */
const LOCAL_ACCESS = LOCAL_BYTES * BYTE;
/** Reaching past a value that others still use keeps two alive. That saves a byte at best, and compresses worse. */
const BYPASS_PENALTY = 3 * BYTE;
const VERY_SLOW = 3;
/** Beyond this many dying values, more would not change the verdict. */
const MAX_RELEASED = 40;

function slowness({ op }: Node | Application): number {
  return op.verb === 'mul' ? 1 : op.divides || op.verb === 'sqrt' ? VERY_SLOW : 0;
}

export function costOf(node: Node): number {
  return node.op === Meta.test ? 0 : instrSize(node.instr) * BYTE + slowness(node);
}

/**
 * A quick test that spares most matches the full price. Many rules only offer another spelling, with as many ops on
 * as many operands, and those gain only if their constants are shorter.
 */
export function mayGain({ instance, covered, constants, order }: Match): boolean {
  if (instance.arrow !== '=>' || !instance.isLinear || covered[0].op.width > 0 || instance.shape.lanes > 1) return true;
  let gain = order.length * LOCAL_ACCESS;
  for (const node of covered) {
    if (node !== covered[0] && !(node instanceof Tentative) && node.users.length > 1) return true;
    gain += costOf(node);
    for (const arg of node.args) if (arg.isConstant) gain += costOf(arg);
  }
  const leastCost = (term: Term): number => {
    if (term.kind === 'value') return LOCAL_ACCESS;
    if (term.kind === 'op' && !term.isConstant) {
      const own = term.op === Meta.test ? 0 : term.op.size * BYTE + slowness(term);
      return term.args.reduce((sum, arg) => sum + leastCost(arg), own);
    }
    const bits = isInteger(term.type) ? (constantOf(term, constants) ?? 0) : 0;
    return (1 + signedSize(bits)) * BYTE;
  };
  return gain > leastCost(instance.replacement);
}

function livesInLocal({ users, block }: Value): boolean {
  return users.length > 3 || users.some((user) => user.block !== block || user.op === Ir.phi);
}

/** The cost of bringing a value to its users. */
function holding(node: Node, uses: number, inLocal: boolean): number {
  if (node.isConstant) return Math.min(uses * costOf(node), costOf(node) + uses * LOCAL_ACCESS);
  return uses === 1 && !inLocal ? 0 : uses * LOCAL_ACCESS;
}

function isInLocal(node: Node): boolean {
  return !(node instanceof Tentative) && (!node.block || node.op === Ir.phi || livesInLocal(node));
}

/**
 * The gain from replacing `old` by `replacement`. It is -Infinity if that adds a division or repeats a memory access.
 * `canDrop` says whether an instruction may be deleted once it has no users.
 */
export function gainOf(old: Node, replacement: Node, goal: Goal, canDrop: (value: Value) => boolean): number {
  const changes = new Map<Node, number>();
  const dropped = new Set<Node>([old]);
  let gain = 0;
  let verySlowOps = 0;

  function account(node: Node, sign: number): void {
    gain -= sign * costOf(node);
    if (slowness(node) === VERY_SLOW) verySlowOps += sign;
    for (const arg of node.args) use(arg, sign);
  }

  function use(node: Node, uses: number): void {
    if (node.isConstant) {
      gain -= Math.sign(uses) * holding(node, Math.abs(uses), false);
      return;
    }
    const before = changes.get(node);
    const after = (before ?? 0) + uses;
    changes.set(node, after);
    if (node instanceof Tentative) {
      if (before === undefined) account(node, Math.sign(uses));
    } else if (uses < 0 && node.users.length + after === 0 && dropped.size < MAX_RELEASED && canDrop(node)) {
      dropped.add(node);
      account(node, -1);
    }
  }

  const oldUses = old instanceof Tentative ? 1 : Math.max(old.users.length, 1);
  const oldInLocal = isInLocal(old);
  use(replacement, oldUses);
  account(old, -1);
  gain += holding(old, oldUses, oldInLocal);
  let gainsUse = false;
  let bypassed = false;
  for (const [node, change] of changes) {
    const inLocal = isInLocal(node);
    const endsInLocal = inLocal || (node === replacement && oldInLocal);
    if (node instanceof Tentative) {
      if (change > 0 && node.replaces && !dropped.has(node.replaces)) return -Infinity;
      if (change > 0) gain -= holding(node, change, endsInLocal);
      continue;
    }
    const uses = Math.max(node.users.length + change, 0);
    gain += holding(node, node.users.length, inLocal) - holding(node, uses, endsInLocal);
    gainsUse ||= change > 0;
    bypassed ||= change < 0 && uses > 0;
    if (uses === 0 && node.effects !== 0 && !dropped.has(node)) gain -= BYTE;
  }
  if (gainsUse && bypassed && goal !== 'raw') gain -= BYPASS_PENALTY;
  return verySlowOps > 0 ? -Infinity : gain;
}
