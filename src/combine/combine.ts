/**
 * Applies the rules to a function, wherever that makes it smaller.
 *
 *   v1 = v0 - v2;  v3 = v2 + v1;  return v3   →   return v0
 */
import { DemandedBits } from '../analysis/demanded.js';
import { Facts } from '../analysis/facts.js';
import { Dominators } from '../ir/dominators.js';
import { type Block, type Func, Ir, type Value } from '../ir/ir.js';
import { Effect } from '../wasm/effects.js';
import { plain } from '../wasm/instr.js';
import { O } from '../wasm/ops.js';
import { I32 } from '../wasm/types.js';
import { BUILT_IN } from './built-in.js';
import { Conditions } from './conditions.js';
import type { CombineContext } from './context.js';
import { costOf } from './cost.js';
import { swappedOp } from './language/spellings.js';
import { Meta } from './language/terms.js';
import { narrowPhis } from './narrow-phis.js';
import { choicePosition, type Plan, Planner } from './planner.js';
import { Settled } from './settled.js';
import { fixedBits, isTentativeWithEffects, type Node, Tentative, withOperand } from './tentative.js';

/** Rewrites at equal cost could go round in a circle, so their number is capped. */
const REWRITES_PER_VALUE = 8;
/** How far above a changed operand a pattern's root may be. */
const PATTERN_DEPTH = 3;
const TEST = plain(Meta.test);

/** Patterns expect `!x` for `x == 0` and `x >=s 0` for `x >s -1`, so such tests are rewritten before their users. */
function isZeroOrSignTest({ op, args }: Value): boolean {
  if (!op.negated || !args[1].isConstant) return false;
  return Number(args[1].instr.constant) === (op.swapped === op ? 0 : -1);
}

class Combiner {
  private readonly dominators: Dominators;
  private readonly facts: Facts;
  private readonly demanded: DemandedBits;
  private readonly conditions: Conditions;
  private readonly planner: Planner;
  private readonly settled: Settled;
  private readonly work: Value[] = [];

  constructor(
    private readonly func: Func,
    private readonly context: CombineContext,
  ) {
    this.settled = new Settled(func);
    this.dominators = new Dominators(func);
    this.demanded = new DemandedBits(this.dominators.order, func.valueCount);
    const narrowed = narrowPhis(func, this.demanded);
    if (narrowed > 0) this.demanded = new DemandedBits(this.dominators.order, func.valueCount);
    this.count(new Array(narrowed).fill(BUILT_IN.narrowPhis));
    this.facts = new Facts(func, this.dominators);
    this.conditions = new Conditions(func, this.facts);
    this.planner = new Planner(func, context, this.conditions, this.demanded);
  }

  /** Users come before their operands, so that a large pattern is seen before its parts are rewritten. */
  run(): boolean {
    const { work } = this;
    const limit = this.func.valueCount * REWRITES_PER_VALUE;
    let rewrites = 0;
    for (const block of this.dominators.order) {
      const early: Value[] = [];
      for (let value: Value | undefined = block.first; value; value = value.next) {
        this.normalize(value);
        (isZeroOrSignTest(value) ? early : work).push(value);
      }
      for (const value of early) work.push(value);
      for (let value = work.pop(); value; value = work.pop()) {
        if (value.block && rewrites < limit && this.visit(value, value.block)) rewrites++;
      }
    }
    return rewrites > 0;
  }

  private normalize(value: Value): void {
    const { op, args } = value;
    // Other passes may move what cannot trap, so only a proof that holds everywhere is recorded.
    if (value.effects & Effect.traps && this.isAlwaysSafe(value)) value.effects &= ~Effect.traps;
    const swapped =
      args.length === 2 && fixedBits(args[0]) !== undefined && fixedBits(args[1]) === undefined && swappedOp(op);
    if (swapped) this.func.rewrite(value, plain(swapped), [args[1], args[0]]);
  }

  private visit(value: Value, block: Block): boolean {
    const { op } = value;
    if (op === Ir.branch) return this.simplifyBranch(value, block);
    if (op !== O.select && !op.shape) return false;
    if (value.users.length === 0 && this.planner.canDrop(value)) {
      this.remove(value, []);
      return true;
    }
    if (this.settled.isUnchanged(value, this.demanded.of(value))) return false;
    const plan = this.planner.plan(value, block);
    if (plan) {
      this.replace(value, this.realize(plan, value), plan);
      return true;
    }
    if (op === O.select) return this.simplifyCondition(value, 2, block) || this.selectIntoPhi(value);
    return this.intoPhi(value) || (op === O.i32Eqz && this.simplifyCondition(value, 0, block));
  }

  private isAlwaysSafe(value: Value): boolean {
    const { op, args } = value;
    const deciding = op.width > 0 ? args[0] : args[1];
    if (!deciding?.isConstant || Number(deciding.instr.constant) === -1) return false;
    return this.conditions.cannotTrap(value);
  }

  private simplifyBranch(branch: Value, block: Block): boolean {
    const condition = branch.args[0];
    if (condition.op !== O.i32Eqz) return this.simplifyCondition(branch, 0, block);
    block.succs.reverse();
    this.setOperand(branch, 0, condition.args[0], []);
    return true;
  }

  /** Rewrites an operand of which `user` asks only whether it is zero. */
  private simplifyCondition(user: Value, position: number, block: Block): boolean {
    const condition = user.args[position];
    if (condition.isConstant) return false;
    const { umin, umax } = this.facts.at(condition, block);
    if (umin > 0n || umax === 0n) {
      this.count([BUILT_IN.decidedCondition]);
      this.setOperand(user, position, this.func.constant(I32, umin > 0n ? 1 : 0), []);
      return true;
    }
    if (user.op === Ir.branch && this.settled.isUnchanged(user, 0n)) return false;
    const plan = this.planner.plan(new Tentative(TEST, I32, [condition]), block);
    if (plan) this.setOperand(user, position, this.realize({ ...plan, node: plan.node.args[0] }, user), plan.absorbed);
    return plan !== undefined;
  }

  /** `op(phi(a, b), K)` is `phi(op(a, K), op(b, K))`. It is taken if no op is left on any edge. */
  private intoPhi(value: Value): boolean {
    const position = choicePosition(value, Ir.phi);
    if (position === -1 || value.args[position].users.length > 1) return false;
    const phi = value.args[position];
    const block = phi.block as Block;
    const others = value.args.filter((arg) => arg !== phi);
    const ownCost = others.reduce((sum, arg) => sum + costOf(arg), costOf(value));
    const inputs: Value[] = [];
    let gain = ownCost;
    for (const [slot, input] of phi.args.entries()) {
      const moved = withOperand(this.func, value, position, input);
      const isOpen = !moved.isConstant && !isTentativeWithEffects(moved) && input !== value;
      const plan = isOpen ? this.planner.plan(moved, block.preds[slot].from) : undefined;
      const result = plan?.node ?? moved;
      if (result instanceof Tentative) return false;
      gain += plan ? plan.gain - ownCost : costOf(input) - costOf(result);
      inputs.push(result);
    }
    if (gain <= 0) return false;
    this.mergeAt(phi, value, inputs);
    return true;
  }

  /** `sel(phi(1, 0), a, b)` is `phi(a, b)`, if both are there before the paths meet. */
  private selectIntoPhi(select: Value): boolean {
    const [a, b, phi] = select.args;
    if (phi.op !== Ir.phi || phi.users.length > 1 || !phi.args.every((arg) => arg.isConstant)) return false;
    const isEarlier = ({ block }: Value): boolean =>
      !block || (block !== phi.block && this.dominators.dominates(block, phi.block as Block));
    if (!isEarlier(a) || !isEarlier(b)) return false;
    this.mergeAt(
      phi,
      select,
      phi.args.map(({ instr }) => (instr.constant === 0 ? b : a)),
    );
    return true;
  }

  /** Replaces a phi and its only user by one phi of `inputs`. */
  private mergeAt(phi: Value, user: Value, inputs: readonly Value[]): void {
    this.count([BUILT_IN.intoChoice]);
    this.replace(user, this.func.addPhi(phi.block as Block, user.type, inputs), { absorbed: [], isPartial: false });
    this.remove(phi, []);
  }

  private revisit(value: Value, depth: number): void {
    this.work.push(value);
    if (depth > 1 && value.users.length <= 2) for (const user of value.users) this.revisit(user, depth - 1);
  }

  private count(rules: readonly string[]): void {
    for (const rule of rules) this.context.fired[rule] = (this.context.fired[rule] ?? 0) + 1;
  }

  /** Puts the tentative nodes of a plan into the function, just before `anchor`. */
  private realize(plan: Plan, anchor: Value): Value {
    const made = new Map<Node, Value>();
    const place = (node: Node, before: Value): Value => {
      if (!(node instanceof Tentative)) return node;
      let value = made.get(node);
      if (!value) {
        const spot = node.replaces ?? before;
        const args = node.args.map((arg) => place(arg, spot));
        value = this.func.insert(spot, node.instr, node.type, args);
        made.set(node, value);
        this.demanded.update(value);
      }
      return value;
    };
    const result = place(plan.node, anchor);
    this.count(plan.rules);
    this.work.push(...made.values());
    return result;
  }

  private setOperand(user: Value, position: number, operand: Value, absorbed: readonly Value[]): void {
    const old = user.args[position];
    user.setArg(position, operand);
    this.demanded.update(user);
    this.revisit(user, PATTERN_DEPTH);
    if (old.users.length === 0 && (absorbed.includes(old) || this.planner.canDrop(old))) this.remove(old, absorbed);
  }

  private replace(
    value: Value,
    replacement: Value,
    { absorbed, isPartial }: Pick<Plan, 'absorbed' | 'isPartial'>,
  ): void {
    this.demanded.update(replacement, this.demanded.of(value));
    const users = [...value.users];
    value.replaceUsesWith(replacement);
    for (const user of users) {
      this.normalize(user);
      this.revisit(user, PATTERN_DEPTH);
    }
    if (isPartial) this.facts.forget();
    this.remove(value, absorbed);
  }

  /** Deletes a value and the operands that die with it. Use counts stay exact, as the cost model needs. */
  private remove(value: Value, absorbed: readonly Value[]): void {
    const dead = [value];
    for (let next = dead.pop(); next; next = dead.pop()) {
      const operands = new Set(next.args);
      next.remove();
      for (const operand of operands) {
        if (operand.users.length === 0 && (absorbed.includes(operand) || this.planner.canDrop(operand))) {
          dead.push(operand);
        }
      }
    }
  }
}

/** Returns whether anything changed. */
export function combine(func: Func, context: CombineContext): boolean {
  return new Combiner(func, context).run();
}
