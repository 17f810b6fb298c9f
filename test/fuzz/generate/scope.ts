/** What the generator knows while it writes one function. */
import { constInstr, instr } from '#src/wasm/instr.js';
import type { Module } from '#src/wasm/module.js';
import type { Op } from '#src/wasm/ops.js';
import { type Feature, I32, type Signature, type ValType, VOID } from '#src/wasm/types.js';
import type { Random } from '../random.js';
import { get, type Label, type Tree, value } from '../tree.js';
import type { Constants } from './constants.js';

/** What the functions of one program share. */
export interface World {
  random: Random;
  constants: Constants;
  module: Module;
  features: Set<Feature>;
  /** The types to draw from, with the common ones repeated. */
  types: ValType[];
}

export function typeIndex(module: Module, { params, results }: Signature): number {
  const found = module.types.findIndex((type) => `${type.params}>${type.results}` === `${params}>${results}`);
  if (found >= 0) return found;
  const groupStart = module.types.length;
  module.types.push({
    kind: 'func',
    params,
    results,
    fields: [],
    final: true,
    supertypes: [],
    groupStart,
    groupSize: 1,
  });
  return groupStart;
}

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
  readonly outermost: Label;
  /** The labels that any code may branch to. */
  readonly labels: Label[];
  /** The `try`s whose handlers are around this point. */
  readonly handlers: Label[] = [];
  /** Earlier expressions that can be written again anywhere. */
  readonly repeatable: Tree[] = [];
  /** How many times a label was asked for. Code that leaves this unchanged branches nowhere outside itself. */
  branches = 0;
  private readonly scratches = new Map<ValType, number>();

  /** `budget` is about how many more constructs to write. */
  constructor(
    readonly world: World,
    readonly index: number,
    public budget: number,
  ) {
    this.random = world.random;
    this.module = world.module;
    this.signature = world.module.types[world.module.functions[index]];
    this.locals = [...this.signature.params, ...this.random.list(1, this.random.pick([2, 4, 9]), () => this.type())];
    this.variables = [...this.locals.keys()];
    this.pointers = this.random.list(1, 2, () => this.newLocal(I32));
    this.flags = this.random.list(1, 2, () => this.newLocal(I32));
    this.outermost = { opener: undefined, carries: this.signature.results };
    this.labels = [this.outermost];
  }

  has(feature: Feature | undefined): boolean {
    return feature === undefined || this.world.features.has(feature);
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

  variable(type: ValType): number {
    const fitting = this.variables.filter((local) => this.locals[local] === type);
    if (fitting.length > 0) return this.random.pick(fitting);
    this.variables.push(this.newLocal(type));
    return this.locals.length - 1;
  }

  /** A local for a value that is read straight after it is written. */
  scratch(type: ValType): number {
    const local = this.scratches.get(type) ?? this.newLocal(type);
    this.scratches.set(type, local);
    return local;
  }

  constant(type: ValType): Tree {
    return value(type, constInstr(type, this.world.constants.of(type)));
  }

  leaf(type: ValType): Tree {
    if (this.random.percent(25)) return this.constant(type);
    const special = type === I32 && this.random.percent(20);
    return value(type, get(special ? this.random.pick([...this.flags, ...this.counters]) : this.variable(type)));
  }

  open(how: Op, results: readonly ValType[] = [], params: readonly ValType[] = []): Label {
    const simple = params.length === 0 && results.length <= 1;
    const type = simple ? (results[0] ?? VOID) : ~typeIndex(this.module, { params, results });
    return { opener: instr(how, type), carries: how.name === 'loop' ? params : results };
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
