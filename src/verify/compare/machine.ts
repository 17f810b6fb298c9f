/** Runs one side's flow on terms, from one place where the comparison stands to the next. */
import { Effect } from '../../wasm/effects.js';
import type { Instr } from '../../wasm/instr.js';
import { O, op } from '../../wasm/ops.js';
import { isRef } from '../../wasm/types.js';
import { nameOf, type Side } from '../change.js';
import type { Block, Flow, Step } from '../flow/flow.js';
import { K, type Term } from '../terms/term.js';
import { Question, type Terms } from '../terms/terms.js';
import type { Environment, Evaluator, World } from './evaluator.js';
import { constantOf, meaningOf, packed } from './meanings.js';

/** Where one side stands: before the exit of a block. */
export interface Cursor {
  block: Block;
  /** Of the exit's arguments, and then of the block's live registers. */
  values: readonly Term[];
  /** The side traps unless all these hold. Two traps have no order, so that need not be settled before the next effect. */
  checks: readonly Term[];
  /** The fields of the objects that nothing outside has seen yet. */
  objects: ReadonlyMap<Term, readonly Term[]>;
  /** The visit of the comparison at which it last moved. */
  movedAt: number;
}

export interface Setting extends Environment {
  terms: Terms;
  /** Whether to stop at joins: never, always, or unless the branch after the join is already decided. */
  joins: 'never' | 'always' | 'undecided';
  /** Whether to stop at a branch that only the facts decide, since the other side may write its test in another way. */
  isWary: boolean;
  /** May give an equal term for a value of the SSA that has just been computed. */
  onValue: ((machine: Machine, register: number, value: Term) => Term) | undefined;
}

const NONE: readonly never[] = [];
const ARRAY_SET = op('array.set');

export class Machine implements Evaluator {
  readonly terms: Terms;
  world!: World;
  private readonly registers: Term[];
  private readonly constants: Term[];
  checks: readonly Term[] = NONE;
  private objects: ReadonlyMap<Term, readonly Term[]> = new Map();
  private ownsObjects = false;
  /** The values of the last cursor and its block, while the registers still hold them. */
  private inRegisters: readonly Term[] | undefined;
  private stoodAt: Block | undefined;
  /** The step that is being run, and by place in a shared memory the steps that have loaded from it. */
  private running: Step | undefined;
  private readonly loaders = new Map<Term, Step[]>();

  constructor(
    readonly flow: Flow,
    readonly side: Side,
    readonly setting: Setting,
  ) {
    this.terms = setting.terms;
    this.registers = new Array(flow.registers).fill(this.terms.zero);
    this.constants = flow.constants.map((each) => this.constant(each));
  }

  constant(each: Instr): Term {
    return constantOf(this, each);
  }

  start(world: World, params: readonly Term[]): Cursor {
    const { entry } = this.flow;
    const from = { block: entry, values: NONE, checks: NONE, objects: this.objects, movedAt: 0 };
    return this.advance(from, entry.next[0], world, 0, params);
  }

  readonly require = (condition: Term): void => {
    if (this.setting.facts.decide(condition) === true || this.checks.includes(condition)) return;
    this.terms.steps.spend(this.checks.length / 32);
    this.checks = [...this.checks, condition];
  };

  /** How many other loads of this side have read a place in a shared memory, before the one that is being run first did. */
  turnAt(place: Term): number {
    const loaders = this.loaders.get(place) ?? [];
    this.loaders.set(place, loaders);
    const turn = loaders.indexOf(this.running as Step);
    return turn >= 0 ? turn : loaders.push(this.running as Step) - 1;
  }

  fieldsOf(object: Term): readonly Term[] {
    return this.objects.get(object) as readonly Term[];
  }

  setFields(object: Term, fields: readonly Term[]): Term {
    if (!this.ownsObjects) {
      this.terms.steps.spend(this.objects.size / 4);
      this.objects = new Map(this.objects);
      this.ownsObjects = true;
    }
    (this.objects as Map<Term, readonly Term[]>).set(object, fields);
    return object;
  }

  /** Goes back to this cursor's objects. What is required from now on is added to its checks. */
  resume({ checks, objects }: Cursor, world: World): void {
    this.checks = checks;
    this.objects = objects;
    this.ownsObjects = false;
    this.world = world;
  }

  /** Leaves the cursor's block for `to`, and goes on to the next exit that needs the other side. */
  advance(from: Cursor, to: Block, world: World, visit: number, received: readonly Term[] = NONE): Cursor {
    const { registers } = this;
    const { live, args } = from.block;
    const { values } = from;
    if (values !== this.inRegisters || from.block !== this.stoodAt)
      for (let at = 0; at < live.length; at++) registers[live[at]] = values[args.length + at];
    this.inRegisters = undefined;
    this.resume(from, world);
    const { joins, isWary } = this.setting;
    let atJoin: Cursor | undefined;
    for (let block = to; ; ) {
      this.terms.steps.spend(1 + block.steps.length / 2);
      for (const step of block.steps) this.run(step, received);
      if (block.stop === 'header') return atJoin ?? this.stand(block, visit);
      const isJoin = block.stop !== undefined && (isWary || !block.isInner);
      if (isJoin && joins === 'always') return this.stand(block, visit);
      if (isJoin && joins === 'undecided') atJoin ??= this.cursorAt(block, visit);
      const next = this.nextAfter(block);
      if (!next) return atJoin ?? this.stand(block, visit);
      if (isWary && block.exit !== 'effect' && block.args.length > 0 && !this.value(block.args[0]).isConstant)
        return this.stand(block, visit);
      if (block.exit !== 'jump') atJoin = undefined;
      block = next;
    }
  }

  private value(register: number): Term {
    return register < 0 ? this.constants[~register] : this.registers[register];
  }

  private values(registers: readonly number[]): Term[] {
    const values = new Array<Term>(registers.length);
    for (let at = 0; at < registers.length; at++) values[at] = this.value(registers[at]);
    return values;
  }

  private stand(block: Block, visit: number): Cursor {
    const cursor = this.cursorAt(block, visit);
    this.inRegisters = cursor.values;
    this.stoodAt = block;
    return cursor;
  }

  private cursorAt(block: Block, visit: number): Cursor {
    const { args, live } = block;
    const values = new Array<Term>(args.length + live.length);
    for (let at = 0; at < args.length; at++) values[at] = this.value(args[at]);
    for (let at = 0; at < live.length; at++) values[args.length + at] = this.registers[live[at]];
    this.terms.steps.spend(values.length / 8);
    this.ownsObjects = false;
    return { block, values, checks: this.checks, objects: this.objects, movedAt: visit };
  }

  private run(step: Step, received: readonly Term[]): void {
    const { kind, instr, args, outs } = step;
    this.running = step;
    const { registers, terms } = this;
    if (kind === 'move' && outs.length === 1) registers[outs[0]] = this.value(args[0]);
    else if (kind === 'apply')
      registers[outs[0]] = meaningOf((instr as Instr).op)(this, this.values(args), instr as Instr);
    else if (kind === 'has-tag') {
      const tag = terms.tag(nameOf(this.side, 'tag', (instr as Instr).index));
      registers[outs[0]] = terms.eq(terms.measure(this.value(args[0])), tag);
    } else {
      const values =
        kind === 'move' ? this.values(args) : kind === 'receive' ? received : this.payload(args, instr as Instr);
      for (let at = 0; at < outs.length; at++) registers[outs[at]] = values[at];
    }
    const { onValue } = this.setting;
    if (!onValue) return;
    for (const out of outs) if (out < this.flow.values) registers[out] = onValue(this, out, registers[out]);
  }

  private payload([register]: readonly number[], { index }: Instr): readonly Term[] {
    const { terms, side } = this;
    const exception = this.value(register);
    const { params } = side.declarations.types[side.declarations.tags[index]];
    const types = params.map((type) => terms.types.of(side, type));
    const fields = exception.kind === K.private ? this.fieldsOf(exception) : exception.allocation?.fields;
    // An exception of another tag never gets here, but its fields must not stand for values of other types.
    const fits = ({ type }: Term, at: number): boolean => (isRef(type) ? isRef(types[at]) : type === types[at]);
    if (fields?.length === types.length && fields.every(fits)) return fields;
    return types.map((type, at) =>
      terms.lookUp(K.read, type, Question.payload, fields ? terms.zero : exception, terms.i32(at)),
    );
  }

  /** The block that comes next, unless that depends on what is not known, or the other side must do the same. */
  private nextAfter(block: Block): Block | undefined {
    const { exit, next, args, instr } = block;
    if (exit === 'jump') return next[0];
    if (exit === 'branch' || exit === 'switch') return this.decided(block, this.value(args[0]));
    return exit === 'effect' && this.runsUnseen(instr as Instr, args) ? next[0] : undefined;
  }

  /** Where a branch or a switch goes on this value, if that is plain to see. */
  decided({ exit, next, cases }: Block, value: Term): Block | undefined {
    const { facts } = this.setting;
    if (exit === 'branch') {
      const answer = facts.decide(this.terms.truth(value));
      return answer === undefined ? undefined : next[answer ? 0 : 1];
    }
    const index = facts.find(value);
    if (next.length === 1) return next[0];
    return index.isConstant ? next[cases[Math.min(index.number >>> 0, cases.length - 1)]] : undefined;
  }

  /** Does a write that nothing else can see. */
  private runsUnseen(each: Instr, args: readonly number[]): boolean {
    if (each.op === O.globalSet) return this.setting.globals.absorbsWrite(this, each.index, this.value(args[0]));
    const { space, effects } = each.op;
    if ((space === 'data' || space === 'elem') && !(effects & Effect.readsHeap))
      return this.terms.change.known.unreadSegments[space].has(nameOf(this.side, space, each.index));
    const isElement = each.op === ARRAY_SET;
    const object = isElement || each.op === O.structSet ? this.value(args[0]) : undefined;
    if (object?.kind !== K.private) return false;
    const index = isElement ? this.value(args[1]) : this.terms.i32(each.second);
    if (!index.isConstant || (isElement && object.allocation?.maker.op !== O.arrayNewFixed)) return false;
    const fields = this.fieldsOf(object);
    const field = this.side.declarations.types[each.index].fields[each.second];
    const value = packed(this.terms, field, this.value(args[args.length - 1]));
    if (index.number >>> 0 < fields.length) this.setFields(object, fields.with(index.number, value));
    else this.require(this.terms.zero);
    return true;
  }
}
