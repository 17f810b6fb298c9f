/**
 * Answers questions about values, on demand: known bits, ranges, and whether a float can be a signalling NaN.
 *
 *   b1(i = phi(0, j)):  j = i + 4;  branch j <u 100, b1, b2   →   i is a multiple of 4, below 100
 */
import type { Dominators } from '../ir/dominators.js';
import { type Block, type Edge, type Func, Ir, type Value } from '../ir/ir.js';
import { O, OP_IDS, type Op } from '../wasm/ops.js';
import { I32, type ValType } from '../wasm/types.js';
import { floatFrom } from './arithmetic.js';
import { both, either, exactly, type Fact, factFrom, implies, isUnknown, unknown, widen } from './fact.js';
import { findGuards, type Guard, relationOf } from './guards.js';
import { SHAPES, shapeOfType, unsignedBits, widthOf } from './shapes.js';
import { assuming, compare, extend, follows, RELATIONS, TRANSFERS, truncate, truthFact } from './transfer.js';

/** How many values one question may visit, which also bounds the depth of recursion. */
const STEPS_PER_QUESTION = 160;
const GUESSES_PER_LOOP = 3;

const BOOLEAN = truthFact(SHAPES.i32, undefined);

type Transfer = (a: Fact, b: Fact) => Fact;

/** `operands` is how many leading operands `transfer` needs facts for. It ignores the other arguments. */
interface OpFacts {
  operands: number;
  transfer: Transfer;
}

function describe(op: Op): OpFacts | undefined {
  const { shape, verb } = op;
  const type = op.signature?.results[0];
  if (op === O.refIsNull || op === O.refEq || op.family === 'ref.test') return { operands: 0, transfer: () => BOOLEAN };
  if (!shape || type === undefined) return undefined;
  const width = shapeOfType(type);
  const isSigned = op.isSigned === true;
  const relation = relationOf(op);
  const fixed = (fact: Fact): OpFacts => ({ operands: 0, transfer: () => fact });
  const unary = (transfer: (a: Fact) => Fact): OpFacts => ({ operands: 1, transfer });
  const isNarrowAccess = op.width > 0 && op.width * 8 < width.bits;
  if (isNarrowAccess) return fixed(extend(unknown(widthOf(op.width * 8)), width, isSigned));
  if (op.stem === 'extract' && op.isSigned !== undefined) return fixed(extend(unknown(shape), width, isSigned));
  if (verb === 'bitmask') return fixed(extend(unknown(widthOf(shape.lanes)), width, false));
  if (shape.isFloat || verb === 'any_true' || verb === 'all_true') return type === I32 ? fixed(BOOLEAN) : undefined;
  if (relation) return { operands: 2, transfer: (a, b) => truthFact(width, compare(relation, a, b)) };
  if (verb === 'eqz') return unary((a) => truthFact(width, compare(RELATIONS.eq, a, exactly(shape, 0n))));
  if (verb === 'wrap_i64') return unary((a) => truncate(a, width));
  if (op.stem === 'extend') {
    const from = widthOf(op.sourceBits);
    return unary((a) => extend(truncate(a, from), width, isSigned));
  }
  return verb in TRANSFERS ? { operands: op.signature?.params.length ?? 0, transfer: TRANSFERS[verb] } : undefined;
}

const described = new Array<OpFacts | false | undefined>(OP_IDS);

/** The fact of an op's integer result. It asks only for the operands that matter. */
export function factOfOp(op: Op, type: ValType, operand: (position: number) => Fact): Fact {
  if (op === O.select) {
    const condition = operand(2);
    return condition.umin > 0n ? operand(0) : condition.umax === 0n ? operand(1) : either(operand(0), operand(1));
  }
  described[op.id] ??= describe(op) ?? false;
  const facts = described[op.id];
  if (!facts) return unknown(shapeOfType(type));
  const first = facts.operands > 0 ? operand(0) : BOOLEAN;
  return facts.transfer(first, facts.operands > 1 ? operand(1) : first);
}

/** The stems of the float ops whose result is never a signalling NaN. */
const QUIETING = new Set('add sub mul div min max sqrt ceil floor trunc nearest promote demote convert'.split(' '));

/** The facts stay true while values are replaced by equal ones, and no value or edge moves. */
export class Facts {
  /** Both are by value id. */
  private readonly guards: (Guard[] | undefined)[];
  private readonly known: (Fact | undefined)[];
  /** What has been learnt during this question, so that a wrong guess about a loop can be taken back. */
  private trail: Value[] = [];
  private steps = 0;

  constructor(
    func: Func,
    private readonly dominators: Dominators,
  ) {
    this.guards = findGuards(func);
    this.known = new Array(func.valueCount);
  }

  /** What is known of an integer while `block` runs, or as it leaves by `exit`. */
  at(value: Value, block: Block, exit?: Edge): Fact {
    this.steps = STEPS_PER_QUESTION;
    if (this.trail.length > 0) this.trail = [];
    return this.guarded(value, block, exit);
  }

  /** The answer of a comparison, where a branch that leads to `block` has compared the same two values. */
  decided(op: Op, a: Value, b: Value, block: Block): boolean | undefined {
    const asked = relationOf(op);
    const guards = this.guards[a.id];
    if (!asked || !guards) return undefined;
    for (let at = 0; at < guards.length; at++) {
      const { edge, relation, other, mask } = guards[at];
      const answer = other === b && !mask && this.leadsTo(edge, block) ? follows(relation, asked) : undefined;
      if (answer !== undefined) return answer;
    }
    return undefined;
  }

  /** To be called when a value has changed in bits that nothing reads. */
  forget(): void {
    this.known.fill(undefined);
  }

  /** Whether a float, or each lane of `shape`, is never a signalling NaN. */
  isQuiet(value: Value, shape = shapeOfType(value.type)): boolean {
    const sources = new Set([value]);
    for (const { op, args, isConstant, type, instr } of sources) {
      if (sources.size > STEPS_PER_QUESTION) return false;
      if (op === Ir.phi) for (const arg of args) sources.add(arg);
      else if (op === O.select) sources.add(args[0]).add(args[1]);
      else if (op.shape !== shape) return false;
      else if (isConstant) {
        if (Number.isNaN(floatFrom(shape, unsignedBits(type, instr.constant)))) return false;
      } else if (['neg', 'abs', 'copysign'].includes(op.verb)) sources.add(args[0]);
      else if (!QUIETING.has(op.stem)) return false;
    }
    return true;
  }

  private leadsTo({ to }: Edge, block: Block): boolean {
    return to.preds.length === 1 && this.dominators.dominates(to, block);
  }

  private guarded(value: Value, block: Block, along: Edge | undefined): Fact {
    let fact = this.defined(value);
    const guards = this.guards[value.id];
    if (!guards) return fact;
    for (let at = 0; at < guards.length; at++) {
      const { edge, relation, other, mask } = guards[at];
      if (edge !== along && !this.leadsTo(edge, block)) continue;
      const bound = this.defined(other);
      if (mask) {
        const bits = this.defined(mask).ones;
        fact = both(fact, factFrom(fact.width, { zeros: bound.zeros & bits, ones: bound.ones & bits }));
      } else fact = assuming(relation, fact, bound);
    }
    return fact;
  }

  /** What holds of a value wherever it is used. */
  private defined(value: Value): Fact {
    let fact = this.known[value.id];
    if (fact) return fact;
    const { block, type, op, args } = value;
    const width = shapeOfType(type);
    if (value.isConstant) fact = exactly(width, unsignedBits(type, value.instr.constant));
    else if (!block || this.steps-- <= 0) return unknown(width);
    else if (op === Ir.phi) fact = this.merged(value, block);
    else {
      const answer = args.length === 2 ? this.decided(op, args[0], args[1], block) : undefined;
      if (answer !== undefined) fact = truthFact(width, answer);
      else fact = factOfOp(op, type, (position) => this.guarded(args[position], block, undefined));
    }
    this.known[value.id] = fact;
    this.trail.push(value);
    return fact;
  }

  private incoming(phi: Value, edges: readonly Edge[]): Fact {
    let fact: Fact | undefined;
    for (const edge of edges) {
      const next = this.guarded(phi.args[edge.slot], edge.from, edge);
      fact = fact ? either(fact, next) : next;
      if (isUnknown(fact)) break;
    }
    return fact as Fact;
  }

  /** For a loop this is induction: guess a fact from the entry, and keep it if a turn of the loop keeps it. */
  private merged(phi: Value, block: Block): Fact {
    const all = unknown(shapeOfType(phi.type));
    if (block.preds.length > STEPS_PER_QUESTION) return all;
    const backward = block.preds.filter(({ from }) => this.dominators.dominates(block, from));
    const forward = block.preds.filter((edge) => !backward.includes(edge));
    const entry = this.incoming(phi, forward);
    if (backward.length === 0) return entry;
    let guess = entry;
    for (let tries = 0; !isUnknown(entry); tries++) {
      if (tries === GUESSES_PER_LOOP) guess = all;
      const mark = this.trail.length;
      this.known[phi.id] = guess;
      const next = this.incoming(phi, backward);
      if (implies(next, guess)) return either(entry, next);
      for (const learnt of this.trail.splice(mark)) this.known[learnt.id] = undefined;
      guess = tries === 0 ? either(guess, next) : widen(guess, next);
    }
    return all;
  }
}
