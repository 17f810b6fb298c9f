/** What the functions of one program share. */
import type { Instr } from '#src/wasm/instr.js';
import type { Module } from '#src/wasm/module.js';
import {
  F32,
  F64,
  type Feature,
  Heap,
  I32,
  I64,
  refType,
  type Signature,
  V128,
  type ValType,
} from '#src/wasm/types.js';
import { TypeSystem } from '#src/wasm/validate/type-system.js';
import type { Random } from '../random.js';
import { Constants } from './constants.js';

export const EXNREF = refType(Heap.exn, true);
export const ANYREF = refType(Heap.any, true);

/** How a function is called. */
interface CallProfile {
  /** For each parameter, the constant that nearly every caller passes, if there is one. */
  usualArguments: (Instr[] | undefined)[];
  resultsAreIgnored: boolean;
  /** Its first parameter says how much deeper it may recurse. */
  isRecursive: boolean;
  isCalled: boolean;
  /** About how many calls one call of it leads to. */
  cost: number;
}

/** The percentage of programs that may use each proposal, besides those that get it as the foundation of another. */
const FEATURE_CHANCES: [Feature, number][] = [
  ['sign-ext', 70],
  ['nontrapping-float-to-int', 60],
  ['bulk-memory', 35],
  ['multivalue', 30],
  ['simd', 12],
  ['tail-call', 20],
  ['tags', 40],
  ['reference-types', 15],
  ['function-references', 10],
  ['gc', 40],
  ['threads', 8],
  ['memory64', 8],
  ['multi-memory', 8],
  ['extended-const', 10],
];

function chooseFeatures(random: Random): Set<Feature> {
  const features = new Set(FEATURE_CHANCES.filter(([, chance]) => random.percent(chance)).map(([name]) => name));
  if (features.has('tags')) features.add(random.pick(['exnref', 'legacy-exceptions']));
  if (features.has('gc')) features.add('function-references');
  if (features.has('function-references') || features.has('exnref')) features.add('reference-types');
  if (features.has('reference-types')) features.add('bulk-memory');
  return features;
}

function emptyModule(): Module {
  const spaces = { types: [], functions: [], tables: [], memories: [], tags: [], globals: [] };
  const contents = { elements: [], bodies: [], data: [], customSections: [] };
  return { ...spaces, ...contents, imports: [], exports: [], start: undefined, hasDataCount: false };
}

export class World {
  readonly constants: Constants;
  readonly module = emptyModule();
  readonly features: Set<Feature>;
  /** The types to draw from, with the common ones repeated. */
  readonly types: ValType[];
  /** Every reference type that the program can make a value of. */
  readonly references: ValType[] = [];
  /** The index of each function of the host. */
  readonly host: Record<string, number> = {};
  readonly callProfiles: CallProfile[] = [];
  /**
   * Only functions below this index are made into references or put in tables that any code may write. They call
   * through neither, so no such call recurses.
   */
  referable = 0;
  /** The table whose slot `i` never holds a function after `i`, and the functions that start in their own slot. */
  readonly directory = { table: 0, functions: [] as number[], isWritten: false };
  /** For each other table of functions, the type of most of them. */
  readonly usualCallee = new Map<number, number>();
  /** The mutable i32 global that the host may change. */
  hostWrittenGlobal = 0;
  /** A function that throws unless its one argument is zero. It has the results of the last function. */
  thrower: number | undefined;
  /** The globals that code may read, and those that it may write. */
  readonly readable: number[] = [];
  readonly writable: number[] = [];
  /** The types of an imported function to which the host gives a subtype, if there is one. */
  subtypedImport: { declared: number; actual: number } | undefined;
  /** Whether a segment is likely not to fit, so that instantiation traps after some have been written. */
  readonly failsToStart: boolean;
  private typeSystem = new TypeSystem([]);

  constructor(readonly random: Random) {
    this.constants = new Constants(random);
    this.features = chooseFeatures(random);
    this.failsToStart = random.percent(5);
    this.types = [I32, I32, I32, ...random.pick([[], [], [I64], [I64, I64], [F32], [F64, I64], [I64, F32, F64]])];
    if (this.has('simd')) this.types.push(V128, V128);
  }

  has(feature: Feature | undefined): boolean {
    return feature === undefined || this.features.has(feature);
  }

  /** Makes the types so far known to `matches`. */
  settleTypes(): void {
    this.typeSystem = new TypeSystem(this.module.types);
  }

  matches(actual: ValType, expected: ValType): boolean {
    return this.typeSystem.matches(actual, expected);
  }

  allMatch(actual: readonly ValType[], expected: readonly ValType[]): boolean {
    return this.typeSystem.allMatch(actual, expected);
  }

  /** A function type that is final and alone in its group. */
  typeIndex({ params, results }: Signature): number {
    const { types } = this.module;
    const found = types.findIndex(
      (type) =>
        type.kind === 'func' &&
        type.final &&
        type.supertypes.length === 0 &&
        type.groupSize === 1 &&
        `${type.params}>${type.results}` === `${params}>${results}`,
    );
    if (found >= 0) return found;
    const groupStart = types.length;
    types.push({ kind: 'func', params, results, fields: [], final: true, supertypes: [], groupStart, groupSize: 1 });
    return groupStart;
  }

  /** The functions that a reference of this type may name. */
  functionsFor(type: ValType): number[] {
    const referable = [...this.module.functions.keys()].slice(0, this.referable);
    return referable.filter((index) => this.matches(refType(this.module.functions[index], false), type));
  }
}
