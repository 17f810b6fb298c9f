/**
 * Applies the rules for references, and notes which casts and accesses cannot trap.
 *
 *   a = ref.cast $Circle x; branch ref.test $Shape x, b1, b2   →   a = ref.cast $Circle x; branch 1, b1, b2
 */
import { isCast, ReferenceFacts, trapsOnlyOnNull } from '../../analysis/references.js';
import { Dominators } from '../../ir/dominators.js';
import { detach } from '../../ir/edges.js';
import type { Block, Func, Value } from '../../ir/ir.js';
import { removeAll } from '../../ir/phis.js';
import { narrowTypes, resultType } from '../../ir/typing.js';
import { Effect } from '../../wasm/effects.js';
import { castInstr } from '../../wasm/gc.js';
import { plain, withOrigin } from '../../wasm/instr.js';
import { O, op } from '../../wasm/ops.js';
import { effectsOf } from '../../wasm/signature.js';
import { I32, isRef } from '../../wasm/types.js';
import { isNumber, type Syntax } from '../language/syntax.js';
import { holds, type Site, typeAt } from './conditions.js';
import { matchOf, rulesAt, WORDS } from './match.js';

/** Puts a replacement into the function, just before the root. */
function build(site: Site, syntax: Syntax): Value {
  const { func, root, values } = site;
  const { head, args } = syntax;
  if (isNumber(syntax)) return func.constant(I32, Number(head));
  if (head === 'null') return func.constant(root.type);
  if (args.length === 0) return values.get(head) as Value;
  const operands = (head === 'cast' ? args.slice(0, 1) : args).map((arg) => build(site, arg));
  const what = head === 'cast' ? castInstr(typeAt(site, args[1])) : plain(WORDS[head]?.[0] ?? op(`i32.${head}`));
  return func.insert(root, what, resultType(func, what, operands), operands);
}

/** Ends the block after `value`, which stays so that the engine reports the same trap. What it dominates becomes unreachable. */
function endAfter(func: Func, value: Value): void {
  const block = value.block as Block;
  const rest: Value[] = [];
  for (let later = value.next as Value; later.next; later = later.next) rest.push(later);
  for (const edge of block.succs.splice(0)) detach(edge);
  func.rewrite(block.terminator, withOrigin(plain(O.unreachable), value.instr.origin), []);
  removeAll(rest);
}

class ReferenceFolder {
  changed = false;
  /** The first instruction of each block that is sure to trap. The graph must keep its shape until the walk is over. */
  readonly traps: Value[] = [];
  private readonly facts: ReferenceFacts;

  constructor(
    private readonly func: Func,
    dominators: Dominators,
    private readonly fired: Record<string, number>,
  ) {
    this.facts = new ReferenceFacts(func, dominators);
  }

  visit(block: Block): void {
    this.facts.enter(block);
    for (let value: Value | undefined = block.first; value; ) {
      const { prev }: Value = value;
      const outcome = this.fold(value);
      if (outcome === 'traps') return;
      if (outcome === 'stays') this.pass(value);
      // What has taken its place is looked at next.
      value = outcome === 'stays' ? value.next : (prev?.next ?? block.first);
    }
  }

  private pass(value: Value): void {
    if (isCast(value) || trapsOnlyOnNull(value.op)) {
      value.effects = effectsOf(value.instr, this.func.module) & ~(this.facts.isSafe(value) ? Effect.traps : 0);
    }
    this.facts.pass(value);
  }

  private fold(root: Value): 'stays' | 'replaced' | 'traps' {
    for (const rule of rulesAt(root)) {
      const bindings = matchOf(this.func, rule, root);
      if (!bindings) continue;
      const { values, types, inner } = bindings;
      const site = { values, types, inner, func: this.func, facts: this.facts, root };
      if (!rule.conditions.every((condition) => holds(site, condition))) continue;
      const traps = rule.replacement.head === 'trap';
      // Nothing is left to remove after a call that ends its block, or once the block ends here.
      if (traps && (root.next?.op ?? O.unreachable) === O.unreachable) return 'traps';
      this.fired[rule.name] = (this.fired[rule.name] ?? 0) + 1;
      this.changed = true;
      if (traps) {
        root.effects |= Effect.traps;
        this.traps.push(root);
        return 'traps';
      }
      root.replaceUsesWith(build(site, rule.replacement));
      root.remove();
      return 'replaced';
    }
    return 'stays';
  }
}

function hasReferences({ blocks, params }: Func): boolean {
  if (params.some(({ type }) => isRef(type))) return true;
  for (const block of blocks) {
    for (let value: Value | undefined = block.first; value; value = value.next) {
      if (value.args.some(({ type }) => isRef(type))) return true;
    }
  }
  return false;
}

/** Returns whether anything changed. It may leave blocks unreachable, for `simplifyFlow`. */
export function foldReferences(func: Func, fired: Record<string, number>): boolean {
  if (!func.features.has('reference-types') || !hasReferences(func)) return false;
  const narrowed = narrowTypes(func);
  const dominators = new Dominators(func);
  const folder = new ReferenceFolder(func, dominators, fired);
  for (const block of dominators.preorder) folder.visit(block);
  for (const value of folder.traps) endAfter(func, value);
  return narrowed || folder.changed;
}
