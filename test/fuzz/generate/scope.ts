/** What the generator knows while it writes one function. */
import { instr } from '#src/wasm/instr.js';
import type { Module } from '#src/wasm/module.js';
import type { Op } from '#src/wasm/ops.js';
import { type Feature, I32, isRef, type Signature, type ValType, VOID } from '#src/wasm/types.js';
import type { Random } from '../random.js';
import { get, type Label, type Tree, value } from '../tree.js';
import { initializer } from './initializers.js';
import { nullable } from './subtypes.js';
import type { World } from './world.js';

export class Scope {
  readonly random: Random;
  readonly module: Module;
  readonly signature: Signature;
  /** The parameters, then the declared locals. */
  readonly locals: ValType[];
  /** The locals that any code may read and write. */
  readonly variables: number[];
  /** Locals that hold an address, and locals that are only ever set to small constants. */
  readonly pointers: number[];
  readonly flags: number[];
  /** The counters of the loops around this point. Nothing else may write them. */
  readonly counters: number[] = [];
  /** Locals that hold a struct which has seldom escaped. Code may use its fields, but does not copy the reference. */
  readonly objects: number[] = [];
  readonly outermost: Label;
  /** The labels that any code may branch to. */
  readonly labels: Label[];
  /** The `try`s whose bodies are around this point, and those whose handlers are. */
  readonly tries: Label[] = [];
  readonly handlers: Label[] = [];
  /** Earlier expressions that can be written again anywhere. */
  readonly repeatable: Tree[] = [];
  /** Counts the uses of labels and of costly calls. Code that leaves this unchanged can be repeated elsewhere. */
  branches = 0;
  private readonly scratches = new Map<ValType, number>();

  /** `budget` is about how many more constructs to write. */
  constructor(
    readonly world: World,
    readonly index: number,
    public budget: number,
  ) {
    const { random, module, callProfiles } = world;
    this.random = random;
    this.module = module;
    this.signature = module.types[module.functions[index]];
    const { params } = this.signature;
    this.locals = [...params, ...random.list(1, budget < 6 ? 1 : random.pick([2, 4, 9]), () => this.type())];
    const isUsed = (local: number): boolean =>
      local >= params.length || (random.percent(85) && (local > 0 || !callProfiles[index].isRecursive));
    this.variables = [...this.locals.keys()].filter(isUsed);
    this.pointers = random.list(1, 2, () => this.newLocal(I32));
    this.flags = random.list(1, 2, () => this.newLocal(I32));
    this.outermost = { opener: undefined, carries: this.signature.results };
    this.labels = [this.outermost];
  }

  has(feature: Feature | undefined): boolean {
    return this.world.has(feature);
  }

  type(): ValType {
    return this.random.pick(this.world.types);
  }

  /** Types for a block's parameters or results. */
  types(): ValType[] {
    return this.random.list(1, this.has('multivalue') ? 3 : 1, () => this.type());
  }

  newLocal(type: ValType): number {
    return this.locals.push(type) - 1;
  }

  /** A variable of exactly this type. */
  variable(type: ValType): number {
    return this.variableWhere((each) => each === type, type);
  }

  /** A variable that can be read as this type. */
  source(type: ValType): number {
    return this.variableWhere((each) => this.world.matches(each, type), type);
  }

  /** A variable that can be set to a value of this type. */
  destination(type: ValType): number {
    const hasValues = !isRef(type) || this.world.references.includes(type);
    return this.variableWhere((each) => this.world.matches(type, each), hasValues ? type : nullable(type));
  }

  private variableWhere(fits: (type: ValType) => boolean, otherwise: ValType): number {
    const fitting = this.variables.filter((local) => fits(this.locals[local]));
    if (fitting.length > 0) return this.random.pick(fitting);
    this.variables.push(this.newLocal(otherwise));
    return this.locals.length - 1;
  }

  /** A local for a value that is read straight after it is written. */
  scratch(type: ValType): number {
    const local = this.scratches.get(type) ?? this.newLocal(type);
    this.scratches.set(type, local);
    return local;
  }

  /** Calls `make` with `local` in `list`. No code that reads it is repeated later, where it may not be set. */
  using<T>(list: number[], local: number, make: () => T): T {
    const earlier = this.repeatable.length;
    list.push(local);
    const made = make();
    list.splice(list.indexOf(local), 1);
    this.repeatable.length = earlier;
    return made;
  }

  constant(type: ValType): Tree {
    return value(type, ...initializer(this.world, type, isRef(type) ? 1 : 0));
  }

  leaf(type: ValType): Tree {
    if (this.random.percent(isRef(type) ? 12 : 25)) return this.constant(type);
    const special = type === I32 && this.random.percent(20);
    return value(type, get(special ? this.random.pick([...this.flags, ...this.counters]) : this.source(type)));
  }

  blockType(results: readonly ValType[], params: readonly ValType[] = []): number {
    const simple = params.length === 0 && results.length <= 1;
    return simple ? (results[0] ?? VOID) : ~this.world.typeIndex({ params, results });
  }

  open(how: Op, results: readonly ValType[] = [], params: readonly ValType[] = []): Label {
    return { opener: instr(how, this.blockType(results, params)), carries: how.name === 'loop' ? params : results };
  }

  target(): Label {
    this.branches++;
    // Branching to the outermost label returns, and too much of that leaves little code to run.
    return this.random.pick(this.labels.length > 1 && this.random.percent(80) ? this.labels.slice(1) : this.labels);
  }

  /** Calls `make` with `labels` open to branches. */
  inside<T>(labels: Label[], make: () => T): T {
    this.labels.push(...labels);
    const made = make();
    this.labels.length -= labels.length;
    return made;
  }
}
