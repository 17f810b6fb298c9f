/**
 * What is known of references, from their types and from the casts, accesses and branches that come before.
 *
 *   branch ref.test $Circle x, b1, b2   b1: struct.get y   →   after that, x is a Circle and y is not null
 */

import type { Dominators } from '../ir/dominators.js';
import { type Block, type Func, Ir, type Value } from '../ir/ir.js';
import { append } from '../support/collections.js';
import { Effect } from '../wasm/effects.js';
import { targetOf } from '../wasm/gc.js';
import type { Instr } from '../wasm/instr.js';
import { O, OPS, type Op, op as opNamed } from '../wasm/ops.js';
import { isBottom, type TypeLattice } from '../wasm/type-lattice.js';
import { type HeapType, heapOf, isNullable, notNull, refType, type ValType } from '../wasm/types.js';
import { initializerOf } from './initializers.js';

/** These keep every question short, even for the subject of a long chain of tests. */
const MAX_FACTS_READ = 32;
const MAX_CONDITION_DEPTH = 4;

const [AND, OR] = [opNamed('i32.and'), opNamed('i32.or')];

interface ReferenceFact {
  /** It holds from the point of the walk at which it was learnt, in all that this block dominates. */
  block: Block;
  type: ValType;
  /** Whether the reference is of that type, or is not. */
  holds: boolean;
  /** The cast that showed it. */
  cast: Value | undefined;
}

export function isCast({ op }: Pick<Value, 'op'>): boolean {
  return op === O.refCast || op === O.refCastNull || op === O.refAsNonNull;
}

/** The same reference, before any cast. */
export function uncast(value: Value): Value {
  let source = value;
  for (let steps = MAX_FACTS_READ; steps > 0 && isCast(source); steps--) source = source.args[0];
  return source;
}

const ONLY_ON_NULL = ['struct.get', 'struct.set', 'array.len', 'i31.get'];
const ACCESSES = [...ONLY_ON_NULL, 'array.get', 'array.set', 'array.fill', 'array.copy', 'array.init', 'throw_ref'];
/** By op id: which operand it accesses, as a position for `at`. */
const ACCESSED = OPS.map((op) =>
  (op.returning ?? op) === O.callRef ? -1 : ACCESSES.includes(op.family) ? 0 : undefined,
);
const TRAPS_ONLY_ON_NULL = OPS.map((op) => ONLY_ON_NULL.includes(op.family));

/** The reference that an instruction traps on, before it does anything else, if it is null. */
export function accessedBy({ op, args }: Value): Value | undefined {
  const position = op.id < OPS.length ? ACCESSED[op.id] : undefined;
  return position === undefined ? undefined : args.at(position);
}

/** Whether a null is all that makes it trap. */
export function trapsOnlyOnNull(op: Op): boolean {
  return op.id < OPS.length && TRAPS_ONLY_ON_NULL[op.id];
}

/** The type that a cast or test asks its operand to be of. */
export function askedType(types: TypeLattice, what: Instr, operand: ValType): ValType {
  if (what.op === O.refIsNull) return refType(types.bottom(heapOf(operand)), true);
  return what.op === O.refAsNonNull ? refType(types.top(heapOf(operand)), false) : targetOf(what);
}

function isTest(op: Op): boolean {
  return op === O.refIsNull || op === O.refTest || op === O.refTestNull;
}

function isEmpty(type: ValType): boolean {
  return isBottom(type) && !isNullable(type);
}

/** The answer of a test, if the operand's type alone gives it. */
export function passesByType({ types }: Func, test: Instr, { type }: Value): boolean | undefined {
  if (!isTest(test.op)) return undefined;
  const asked = askedType(types, test, type);
  return types.matches(type, asked) ? true : isEmpty(types.meet(type, asked)) ? false : undefined;
}

/** To be shown each block in the dominator tree's preorder, and then each of its instructions. */
export class ReferenceFacts {
  private readonly facts = new Map<Value, ReferenceFact[]>();
  private readonly types: TypeLattice;
  private block: Block;

  constructor(
    private readonly func: Func,
    private readonly dominators: Dominators,
  ) {
    this.types = func.types;
    this.block = func.entry;
  }

  enter(block: Block): void {
    this.block = block;
    if (block.preds.length !== 1) return;
    const [edge] = block.preds;
    const { terminator, succs } = edge.from;
    if (terminator.op === Ir.branch) this.assume(terminator.args[0], edge === succs[0], 0);
  }

  /** Learns from the fact that the instruction did not trap. */
  pass(value: Value): void {
    const [operand] = value.args;
    if (isCast(value)) this.record(operand, askedType(this.types, value.instr, operand.type), true, value);
    const accessed = accessedBy(value);
    if (accessed && isNullable(this.typeOf(accessed))) this.record(accessed, notNull(accessed.type), true);
  }

  is(value: Value, type: ValType): boolean {
    return this.types.matches(this.typeOf(value), type);
  }

  isNot(value: Value, type: ValType): boolean {
    const shared = this.types.meet(this.typeOf(value), type);
    const exact = this.exactHeapOf(uncast(value));
    if (isEmpty(shared) || (exact !== undefined && !this.types.matches(refType(exact, false), type))) return true;
    return this.about(value).some((fact) => !fact.holds && this.types.matches(shared, fact.type));
  }

  /** Whether a cast or access is sure not to trap. */
  isSafe(value: Value): boolean {
    const [operand] = value.args;
    if (isCast(value)) return this.is(operand, askedType(this.types, value.instr, operand.type));
    return trapsOnlyOnNull(value.op) && !isNullable(this.typeOf(operand));
  }

  /** The same reference with a static type that matches `type`, if one is at hand. */
  typedAs(value: Value, type: ValType): Value | undefined {
    const fits = (cast: Value | undefined): boolean => cast?.block !== undefined && this.types.matches(cast.type, type);
    return this.about(value).findLast(({ cast }) => fits(cast))?.cast;
  }

  /** The narrowest type that the reference is known to be of. */
  typeOf(value: Value): ValType {
    const source = uncast(value);
    const exact = this.exactHeapOf(source);
    if (exact !== undefined) return refType(exact, false);
    let type = this.types.meet(value.type, source.type);
    for (const fact of this.about(value)) {
      if (fact.holds) type = this.types.meet(type, fact.type);
      else if (isNullable(fact.type)) type = notNull(type);
    }
    return type;
  }

  private exactHeapOf({ op, instr }: Value): HeapType | undefined {
    const made = op === O.globalGet ? initializerOf(this.func.module, instr.index)?.instr : instr;
    return made && made.op.effects & Effect.allocates ? made.index : undefined;
  }

  private about(value: Value): readonly ReferenceFact[] {
    const facts = this.facts.get(uncast(value)) ?? [];
    while (facts.length > 0 && !this.dominators.dominates(facts[facts.length - 1].block, this.block)) facts.pop();
    return facts.length > MAX_FACTS_READ ? facts.slice(-MAX_FACTS_READ) : facts;
  }

  private record(value: Value, type: ValType, holds: boolean, cast?: Value): void {
    // Forgets what has run out, so that each list stays a chain of dominators.
    this.about(value);
    append(this.facts, uncast(value), { block: this.block, type, holds, cast });
  }

  private assume({ op, args, instr }: Value, isTrue: boolean, depth: number): void {
    if (isTest(op)) this.record(args[0], askedType(this.types, instr, args[0].type), isTrue);
    else if (depth === MAX_CONDITION_DEPTH) return;
    else if (op === O.i32Eqz) this.assume(args[0], !isTrue, depth + 1);
    else if (op === (isTrue ? AND : OR)) for (const arg of args) this.assume(arg, isTrue, depth + 1);
  }
}
