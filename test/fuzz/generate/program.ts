/** A whole generated program: its declarations, its functions, and the calls that the host makes. */
import { encodeBody } from '#src/wasm/encode-code.js';
import { encodeModule } from '#src/wasm/encode-module.js';
import { constInstr } from '#src/wasm/instr.js';
import { type DataSegment, firstBodyIndex, functionType, type Module, PAGE_BYTES } from '#src/wasm/module.js';
import {
  F32,
  F64,
  type Feature,
  FUNCREF,
  I32,
  I64,
  type Signature,
  typeName,
  V128,
  type ValType,
} from '#src/wasm/types.js';
import type { Call } from '../../support/behaviour.js';
import { Random } from '../random.js';
import { END, effect, flatten, get, i32, type Label, named, set, type Tree, tree } from '../tree.js';
import { log } from './calls.js';
import { Constants, EDGE_FLOATS } from './constants.js';
import { values } from './expressions.js';
import { basePointer } from './memory.js';
import { Scope, typeIndex, type World } from './scope.js';
import { statement } from './statements.js';

export interface Program {
  /** Everything but the bodies. */
  module: Module;
  functions: { locals: ValType[]; outermost: Label; code: Tree }[];
  calls: Call[];
}

const HOST_FUNCTIONS: Record<string, Signature> = {
  log: { params: [I32], results: [] },
  meddle: { params: [I32], results: [I32] },
  log64: { params: [I64], results: [] },
};

/** The percentage of programs that may use each proposal. */
const FEATURE_CHANCES: [Feature, number][] = [
  ['sign-ext', 70],
  ['nontrapping-float-to-int', 60],
  ['bulk-memory', 35],
  ['multivalue', 25],
  ['simd', 15],
  ['tail-call', 12],
  ['tags', 14],
  ['reference-types', 6],
  ['threads', 4],
];

function emptyModule(): Module {
  const spaces = { types: [], functions: [], tables: [], memories: [], tags: [], globals: [] };
  const contents = { elements: [], bodies: [], data: [], customSections: [] };
  return { ...spaces, ...contents, imports: [], exports: [], start: undefined, hasDataCount: false };
}

function newWorld(random: Random): World {
  const features = new Set(FEATURE_CHANCES.filter(([, chance]) => random.percent(chance)).map(([name]) => name));
  if (features.has('tags')) features.add(random.percent(50) ? 'exnref' : 'legacy-exceptions');
  const types = [I32, I32, I32, ...random.pick([[], [], [I64], [I64, I64], [F32], [F64, I64], [I64, F32, F64]])];
  if (features.has('simd')) types.push(V128, V128);
  if (features.has('reference-types')) types.push(FUNCREF);
  return { random, constants: new Constants(random), module: emptyModule(), features, types };
}

const crossesToHost = (type: ValType): boolean => type !== V128 && type !== FUNCREF;

/** Segments that overlap, touch, and hold runs of zeros. */
function dataSegment({ random, features }: World): DataSegment {
  const run = (): number[] => {
    const zeros = random.percent(35);
    return random.list(1, zeros ? 14 : 8, () => (zeros ? 0 : random.below(256)));
  };
  const bytes = Uint8Array.from(random.list(0, 4, run).flat());
  if (features.has('bulk-memory') && random.percent(25))
    return { mode: 'passive', memory: 0, offset: undefined, bytes };
  const at = random.percent(85) ? random.below(48) : PAGE_BYTES - bytes.length - random.pick([0, 0, 5]);
  return { mode: 'active', memory: 0, offset: [i32(at), END], bytes };
}

function declareState(world: World): void {
  const { random, module, constants } = world;
  module.memories.push({ min: 1, max: random.percent(50) ? 2 : undefined, shared: false, addressType: I32 });
  if (random.percent(20)) module.imports.push({ module: 'host', name: 'memory', kind: 'memory', index: 0 });
  else module.exports.push({ name: 'memory', kind: 'memory', index: 0 });
  module.data = random.list(0, 3, () => dataSegment(world));
  module.hasDataCount = module.data.some((segment) => segment.mode === 'passive');
  [I32, ...random.list(0, 2, () => random.pick(world.types))].forEach((type, index) => {
    const init = [constInstr(type, constants.of(type)), END];
    module.globals.push({ type, mutable: index === 0 || random.percent(75), init });
    if (crossesToHost(type) && random.percent(70)) module.exports.push({ name: `g${index}`, kind: 'global', index });
  });
  if (world.features.has('tags')) module.tags.push(typeIndex(module, { params: [I32], results: [] }));
}

function declareFunctions({ random, module, features, types }: World): void {
  for (const [name, signature] of Object.entries(HOST_FUNCTIONS)) {
    module.imports.push({ module: 'host', name, kind: 'func', index: module.functions.length });
    module.functions.push(typeIndex(module, signature));
  }
  const count = random.pick([1, 1, 1, 2, 2, 3]);
  for (let at = 1; at <= count; at++) {
    const allowed = at === count ? types.filter(crossesToHost) : types;
    const params = random.list(at === count ? 1 : 0, 3, () => random.pick(allowed));
    const results = random.list(random.percent(70) ? 1 : 0, features.has('multivalue') ? 3 : 1, () =>
      random.pick(allowed),
    );
    const index = module.functions.push(typeIndex(module, { params, results })) - 1;
    const exported = at === count || ([...params, ...results].every(crossesToHost) && random.percent(60));
    if (exported) module.exports.push({ name: `f${index}`, kind: 'func', index });
    module.bodies.push(new Uint8Array());
  }
  const items = [...module.functions.keys()];
  const limits = { min: items.length + 1, max: undefined, shared: false, addressType: I32 };
  module.tables.push({ ...limits, elementType: FUNCREF, init: undefined });
  module.elements.push({
    mode: 'active',
    table: 0,
    offset: [i32(0), END],
    type: FUNCREF,
    items,
    usesExpressions: false,
  });
}

/** Shows the host a local, so that what was computed matters. */
function reveal(scope: Scope, local: number): Tree {
  const type = scope.locals[local];
  if (type === I32) return log(get(local));
  if (type === I64) return effect(get(local), named('call', 2));
  if (type === FUNCREF) return effect(get(local), named('ref.is_null'), named('call', 0));
  return effect(i32(128 + 16 * local), get(local), named(`${typeName(type)}.store`));
}

function generateFunction(world: World, index: number, budget: number): Program['functions'][number] {
  const scope = new Scope(world, index, budget);
  const { random, signature } = scope;
  const parts = scope.pointers.filter(() => random.percent(70)).map((local) => effect(basePointer(scope), set(local)));
  while (scope.budget > 0) parts.push(statement(scope));
  parts.push(...scope.variables.filter(() => random.percent(50)).map((local) => reveal(scope, local)));
  scope.budget = 3;
  const code = tree(signature.results, ...parts, values(scope, signature.results));
  return { locals: scope.locals.slice(signature.params.length), outermost: scope.outermost, code };
}

function callsOf({ random, module, constants }: World): Call[] {
  const argument = (type: ValType): number | bigint =>
    type === F32 || type === F64 ? random.pick(EDGE_FLOATS) : constants.of(type);
  const exported = module.exports.filter((each) => each.kind === 'func');
  return Array.from({ length: 6 }, () => exported)
    .flat()
    .map(({ name, index }) => ({ name, args: functionType(module, index).params.map(argument) }));
}

/** `size` is about how many constructs the program has. */
export function generateProgram(seed: number, size: number): Program {
  const world = newWorld(new Random(seed));
  declareState(world);
  declareFunctions(world);
  const { module, random } = world;
  const budget = (): number => random.between(size >> 2, 2 * size) / module.bodies.length;
  const functions = module.bodies.map((_, at) => generateFunction(world, firstBodyIndex(module) + at, budget()));
  return { module, functions, calls: callsOf(world) };
}

export function encodeProgram({ module, functions }: Program): Uint8Array {
  const bodies = functions.map(({ locals, outermost, code }) => encodeBody({ locals, code: flatten(code, outermost) }));
  return encodeModule({ ...module, bodies });
}
