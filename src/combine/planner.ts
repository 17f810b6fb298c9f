/**
 * Finds the best replacement for an instruction. After a `->` rule the new parts are simplified before they are priced,
 * so a rule that costs bytes is taken when it leads to savings. That is how whole trees are narrowed or negated:
 *
 *   wrap(zext a * sext b)   →   wrap(zext a) * wrap(sext b)   →   a * b
 */
import type { DemandedBits } from '../analysis/demanded.js';
import { isExact } from '../analysis/fact.js';
import { constantBits, isInteger, SHAPES, shapeOfType } from '../analysis/shapes.js';
import { type Block, type Func, isPinned, Value } from '../ir/ir.js';
import { Effect, isObservable } from '../wasm/effects.js';
import { type Bits, instr, plain, sameInstr, withImmediate } from '../wasm/instr.js';
import { O } from '../wasm/ops.js';
import { I32 } from '../wasm/types.js';
import { BUILT_IN } from './built-in.js';
import type { Conditions } from './conditions.js';
import type { CombineContext } from './context.js';
import { gainOf, mayGain } from './cost.js';
import { swappedOp } from './language/spellings.js';
import { type Application, apply, constantOf, isConstantTerm, subterms, type Term } from './language/terms.js';
import { type Match, matchOf } from './match.js';
import { type RuleIndex, rulesFor } from './rule-index.js';
import { computedBits, isTentativeWithEffects, type Node, Tentative, tentative, withOperand } from './tentative.js';
import { trapCanMove } from './traps.js';
import { isExtension, widenTree } from './widen-tree.js';

export interface Plan {
  node: Node;
  gain: number;
  /** The names of the rules that led to it. */
  rules: string[];
  /** Instructions with effects that the replacement does in their stead. */
  absorbed: Value[];
  /** The replacement differs in bits that nothing reads. */
  isPartial: boolean;
}

const MAX_LOOKAHEAD = 8;
const MATCHES_PER_ROOT = 96;
/** Known bits and ranges seldom show these ops to be constant, and they are the most common, so they are not asked. */
const SELDOM_CONSTANT = new Set(['add', 'sub', 'xor']);

export class Planner {
  private matchesLeft = 0;
  /** By depth: the nodes whose best replacement is being sought. */
  private readonly sought: Node[] = [];
  private readonly rules: RuleIndex;

  constructor(
    private readonly func: Func,
    private readonly context: CombineContext,
    private readonly conditions: Conditions,
    private readonly demanded: DemandedBits,
  ) {
    this.rules = rulesFor(context);
  }

  /** The most gainful replacement for `node` as it runs in `block`, if any gains. */
  plan(node: Node, block: Block): Plan | undefined {
    this.matchesLeft = MATCHES_PER_ROOT;
    return this.best(node, block, 0);
  }

  /** Whether an instruction may be deleted once it has no users. */
  canDrop(value: Value): boolean {
    if (!value.block || isPinned(value)) return false;
    if (isObservable(value.effects & ~Effect.traps)) return false;
    return !isObservable(value.effects) || this.context.trapsNeverHappen || this.conditions.cannotTrap(value);
  }

  private best(node: Node, block: Block, depth: number): Plan | undefined {
    this.sought[depth] = node;
    let best = this.constant(node, block) ?? this.intoSelect(node, block, depth) ?? this.widened(node, block, depth);
    const used = this.usedBits(node);
    const candidates = this.rules.candidates(node);
    for (let at = 0; at < candidates.length; at++) {
      const match = matchOf(candidates[at], node, used);
      if (!match || !mayGain(match) || !this.applies(match, block) || this.matchesLeft-- <= 0) continue;
      const { rule, arrow } = match.instance;
      const plan = this.start(node, rule.name);
      const reused: Node[] = [];
      const built = this.build(match, plan, reused, block, arrow === '->' ? depth : MAX_LOOKAHEAD);
      if (!built) continue;
      plan.node = built;
      plan.isPartial = match.instance.used !== undefined;
      for (const inner of match.covered) {
        // The replacement cannot stand in for an instruction that it is made of.
        if (inner === node || inner instanceof Tentative || inner.effects === 0 || reused.includes(inner)) continue;
        if (inner.op.width > 0 || (node instanceof Value && trapCanMove(inner, node))) plan.absorbed.push(inner);
      }
      this.price(node, plan);
      if (best ? plan.gain > best.gain : plan.gain > 0 || (plan.gain === 0 && arrow === '~>')) best = plan;
    }
    return best;
  }

  private start(node: Node, rule: string): Plan {
    return { node, gain: 0, rules: [rule], absorbed: [], isPartial: false };
  }

  private price(old: Node, plan: Plan): Plan {
    plan.gain = gainOf(
      old,
      plan.node,
      this.context.goal,
      (value) => plan.absorbed.includes(value) || this.canDrop(value),
    );
    return plan;
  }

  private constant(node: Node, block: Block): Plan | undefined {
    const { op, type } = node;
    const { shape, verb } = op;
    const bits = computedBits(node);
    if (bits !== undefined) {
      const plan = this.price(node, this.start(this.func.constant(type, bits), BUILT_IN.constants));
      return plan.gain >= 0 ? plan : undefined;
    }
    if (!shape || op.effects !== 0 || !isInteger(type) || SELDOM_CONSTANT.has(verb)) return undefined;
    const fact = this.conditions.factOf(node, block);
    if (!isExact(fact)) return undefined;
    const plan = this.price(
      node,
      this.start(this.func.constant(type, constantBits(type, fact.umin)), BUILT_IN.knownResult),
    );
    return plan.gain >= 0 ? plan : undefined;
  }

  /** `op(sel(c, a, b), K)` is `sel(c, op(a, K), op(b, K))`, so long as neither arm can trap. */
  private intoSelect(node: Node, block: Block, depth: number): Plan | undefined {
    const position = choicePosition(node, O.select);
    if (position === -1 || depth >= MAX_LOOKAHEAD) return undefined;
    const choice = node.args[position];
    const [a, b, condition] = choice.args;
    const isShared = choice instanceof Value && choice.users.length > 1;
    if ((isShared && !(a.isConstant && b.isConstant)) || this.matchesLeft-- <= 0) return undefined;
    const plan = this.start(node, BUILT_IN.intoChoice);
    const arms = [a, b].map((arm) => withOperand(this.func, node, position, arm));
    if (arms.some(isTentativeWithEffects)) return undefined;
    const simplified = arms.map((arm) => this.simplified(arm, plan, block, depth));
    plan.node = this.simplified(
      new Tentative(plain(O.select), node.type, [...simplified, condition]),
      plan,
      block,
      depth,
    );
    return this.price(node, plan).gain > 0 ? plan : undefined;
  }

  /** `ext(wrap x + wrap y)` is `ext(wrap(x + y))`, or just `x + y` if nothing reads the high half. */
  private widened(node: Node, block: Block, depth: number): Plan | undefined {
    const wide = isExtension(node.op) && depth < MAX_LOOKAHEAD ? widenTree(this.func, node) : undefined;
    if (!wide) return undefined;
    const plan = this.start(wide, BUILT_IN.widenTree);
    plan.isPartial = node instanceof Value && this.demanded.of(node) <= SHAPES.i32.mask;
    if (!plan.isPartial) {
      const extended = new Tentative(node.instr, node.type, [new Tentative(plain(O.i32Wrap), I32, [wide])]);
      plan.node = this.simplified(extended, plan, block, depth);
    }
    return this.price(node, plan).gain > 0 ? plan : undefined;
  }

  /** Undefined if every bit is read. */
  private usedBits(node: Node): Bits | undefined {
    if (node instanceof Tentative || !isInteger(node.type)) return undefined;
    const used = this.demanded.of(node);
    return used === shapeOfType(node.type).mask ? undefined : constantBits(node.type, used);
  }

  private applies(match: Match, block: Block): boolean {
    const { instance, covered } = match;
    // An access stays in its place, where fewer branches may have been passed.
    const where = accessOf(covered)?.block ?? block;
    return instance.conditions.every((condition) => this.conditions.holds(condition, match, where));
  }

  /** Undefined if one of its constants cannot be computed. What it takes over as it is goes into `reused`. */
  private build(match: Match, plan: Plan, reused: Node[], block: Block, depth: number): Node | undefined {
    const made: { built: Node; result: Node }[] = match.covered.slice(1).map((node) => ({ built: node, result: node }));
    const build = (term: Term): Node | undefined => {
      if (term.kind === 'value') return match.values[term.slot];
      if (isConstantTerm(term)) {
        const bits = constantOf(term, match.constants);
        return bits === undefined ? undefined : this.func.constant(term.type, bits);
      }
      const { op, type, args: operands, immediate } = inInputOrder(term as Application, match);
      const args = operands.map(build) as Node[];
      const bits = immediate ? constantOf(immediate, match.constants) : 0;
      if (bits === undefined || args.some((arg) => !arg)) return undefined;
      if (op.width > 0) {
        const access = accessOf(match.covered) as Value;
        const alignment = Math.min(access.instr.second, Math.log2(op.width));
        return new Tentative(instr(op, access.instr.index, alignment, (bits as number) >>> 0), type, args, access);
      }
      const node = tentative(this.func, withImmediate(op, bits), type, args);
      const earlier = made.find((each) => isSame(each.built, node));
      if (earlier) {
        reused.push(earlier.result);
        return earlier.result;
      }
      const result = this.simplified(node, plan, block, depth);
      made.push({ built: node, result });
      return result;
    };
    return build(match.instance.replacement);
  }

  private simplified(node: Node, plan: Plan, block: Block, depth: number): Node {
    if (!(node instanceof Tentative) || depth >= MAX_LOOKAHEAD || node.args.some(isTentativeWithEffects)) return node;
    // Rules that undo each other would go round until the lookahead ends.
    for (let outer = 0; outer <= depth; outer++) if (isSameTree(node, this.sought[outer])) return node;
    const inner = this.best(node, block, depth + 1);
    if (!inner) return node;
    plan.rules.push(...inner.rules);
    plan.absorbed.push(...inner.absorbed);
    return this.simplified(inner.node, plan, block, depth + 1);
  }
}

/** Where a numeric op has a select or phi as an operand, if all its other operands are constants. Otherwise -1. */
export function choicePosition({ op, args }: Node, choice: Node['op']): number {
  if (op.width > 0 || !op.shape) return -1;
  let position = -1;
  for (let at = 0; at < args.length; at++) {
    if (args[at].isConstant) continue;
    if (position !== -1 || args[at].op !== choice) return -1;
    position = at;
  }
  return position;
}

function accessOf(covered: readonly Node[]): Value | undefined {
  const access = covered.find((node) => node.op.width > 0);
  return access instanceof Tentative ? access.replaces : access;
}

function isSame(a: Node, b: Node): boolean {
  if (a.op === swappedOp(b.op) && a.args[0] === b.args[1] && a.args[1] === b.args[0]) return true;
  return sameInstr(a.instr, b.instr) && a.args.every((arg, at) => arg === b.args[at]);
}

function isSameTree(a: Node, b: Node): boolean {
  if (a === b) return true;
  if (a.op !== b.op || !(a instanceof Tentative || b instanceof Tentative) || !sameInstr(a.instr, b.instr))
    return false;
  for (let at = 0; at < a.args.length; at++) if (!isSameTree(a.args[at], b.args[at])) return false;
  return true;
}

/** Operands that stay in the input's order can still be left on the stack. */
function inInputOrder(term: Application, { order }: Match): Application {
  const swapped = swappedOp(term.op);
  if (!swapped || term.args.some(isConstantTerm)) return term;
  const [a, b] = term.args;
  const rank = (operand: Term): number =>
    Math.min(...subterms(operand).map((leaf) => (leaf.kind === 'value' ? order.indexOf(leaf.slot) : Infinity)));
  return rank(b) < rank(a) ? apply(swapped, term.type, [b, a]) : term;
}
