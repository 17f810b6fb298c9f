/** Declares a program's struct, array and function types. */
import type { Field, TypeDef } from '#src/wasm/module.js';
import {
  EXTERNREF,
  FUNCREF,
  Heap,
  heapOf,
  I8,
  I16,
  I32,
  isNullable,
  isRef,
  refType,
  type ValType,
} from '#src/wasm/types.js';
import { ANYREF, EXNREF, type World } from './world.js';

type Shape = Pick<TypeDef, 'kind' | 'params' | 'results' | 'fields'>;

const ABSTRACT = [Heap.any, Heap.eq, Heap.eq, Heap.i31, Heap.struct, Heap.func, Heap.extern];

/** A type for part of the next definition. A reference to it or beyond is nullable, so that every type has a value. */
function memberType({ random, module, types, features }: World, groupEnd: number): ValType {
  const hasGC = features.has('gc');
  const heaps = hasGC ? groupEnd : module.types.length;
  if (heaps === 0 || random.percent(62)) return random.pick(types);
  const heap = hasGC && random.percent(30) ? random.pick(ABSTRACT) : random.below(heaps);
  return refType(heap, heap >= module.types.length || heap === Heap.struct || random.percent(55));
}

function newField(world: World, groupEnd: number): Field {
  const { random } = world;
  return {
    type: random.percent(18) ? random.pick([I8, I16]) : memberType(world, groupEnd),
    mutable: random.percent(65),
  };
}

/** The same type or a subtype, for a place that is covariant. */
function narrowed({ random, module }: World, type: ValType): ValType {
  if (!isRef(type) || random.percent(30)) return type;
  const heap = heapOf(type);
  const isBelow = ({ kind, supertypes }: TypeDef): boolean =>
    supertypes[0] === heap || heap === Heap[kind] || (kind !== 'func' && (heap === Heap.any || heap === Heap.eq));
  const below = [...module.types.keys()].filter((index) => isBelow(module.types[index]));
  const chosen = random.pick([heap, ...below]);
  return refType(chosen, isNullable(type) && (chosen >= module.types.length || random.percent(50)));
}

function extension(world: World, parent: TypeDef, groupEnd: number): Shape {
  const { random } = world;
  const inherited = parent.fields.map((field) =>
    field.mutable ? field : { ...field, type: narrowed(world, field.type) },
  );
  const added = parent.kind === 'struct' ? random.list(0, 2, () => newField(world, groupEnd)) : [];
  return {
    kind: parent.kind,
    params: parent.params.map((type) => (isRef(type) && random.percent(50) ? refType(heapOf(type), true) : type)),
    results: parent.results.map((type) => narrowed(world, type)),
    fields: [...inherited, ...added],
  };
}

function newShape(world: World, kind: TypeDef['kind'], groupEnd: number): Shape {
  const { random } = world;
  const members = (least: number, most: number): ValType[] =>
    random.list(least, most, () => memberType(world, groupEnd));
  if (kind === 'func')
    return { kind, params: members(0, 2), results: members(random.percent(70) ? 1 : 0, 1), fields: [] };
  const fields = random.list(1, kind === 'struct' ? 3 : 1, () => newField(world, groupEnd));
  // Much code needs a field that it can write and show to the host.
  if (world.module.types.length === 0) fields.splice(random.below(2), 0, { type: I32, mutable: true });
  return { kind, params: [], results: [], fields };
}

function addGroup(world: World): void {
  const { random, module } = world;
  const [groupStart, groupSize] = [module.types.length, random.pick([1, 1, 2, 3])];
  const groupEnd = groupStart + groupSize;
  while (module.types.length < groupEnd) {
    const isFirst = module.types.length === 0;
    const open = [...module.types.keys()].filter((index) => !module.types[index].final);
    const supertypes = open.length > 0 && random.percent(48) ? [random.pick(open)] : [];
    const kind = isFirst ? 'struct' : random.pick(['struct', 'array', 'array', 'array', 'func', 'func'] as const);
    const shape =
      supertypes.length > 0 ? extension(world, module.types[supertypes[0]], groupEnd) : newShape(world, kind, groupEnd);
    module.types.push({ ...shape, final: !isFirst && random.percent(30), supertypes, groupStart, groupSize });
  }
}

/** A whole group again gives the same types. One member alone gives a type that only looks the same. */
function addCopy({ random, module }: World): void {
  const model = random.pick(module.types);
  const groupStart = module.types.length;
  if (random.percent(35)) {
    module.types.push({ ...model, groupStart, groupSize: 1 });
    return;
  }
  const moved = (index: number): number => (index >= model.groupStart ? index + groupStart - model.groupStart : index);
  const retyped = (type: ValType): ValType => (isRef(type) ? refType(moved(heapOf(type)), isNullable(type)) : type);
  for (const each of module.types.slice(model.groupStart, model.groupStart + model.groupSize)) {
    module.types.push({
      ...each,
      groupStart,
      supertypes: each.supertypes.map(moved),
      params: each.params.map(retyped),
      results: each.results.map(retyped),
      fields: each.fields.map((field) => ({ ...field, type: retyped(field.type) })),
    });
  }
}

/** The type with which the host's function `subtyped` is imported, and the subtype that it really has. */
function addImportedTypes(world: World): void {
  const { types } = world.module;
  const shape = { kind: 'func' as const, params: [], results: [I32], fields: [], final: false, groupSize: 1 };
  const declared = types.push({ ...shape, supertypes: [], groupStart: types.length }) - 1;
  const actual = types.push({ ...shape, supertypes: [declared], groupStart: types.length }) - 1;
  world.subtypedImport = { declared, actual };
}

function listReferences(world: World): ValType[] {
  const { types } = world.module;
  const heaps = [...types.keys(), Heap.func];
  if (world.has('gc')) heaps.push(Heap.any, Heap.eq, Heap.i31, Heap.struct, Heap.extern);
  if (types.some(({ kind }) => kind === 'array')) heaps.push(Heap.array);
  const nonNull = world.has('function-references') ? heaps.map((heap) => refType(heap, false)) : [];
  const bottoms = world.has('gc') ? [Heap.none, Heap.nofunc, Heap.noextern] : [];
  return [...new Set([...nonNull, ...[...heaps, Heap.extern, ...bottoms].map((heap) => refType(heap, true))])];
}

export function declareTypes(world: World): void {
  const { random, module, types } = world;
  if (!world.has('reference-types')) return;
  if (world.has('gc')) {
    for (let groups = random.between(2, 4); groups > 0; groups--) addGroup(world);
    if (random.percent(35)) addCopy(world);
    if (random.percent(30)) addImportedTypes(world);
  } else if (world.has('function-references')) {
    for (let count = random.between(1, 3); count > 0; count--) world.typeIndex(newShape(world, 'func', 0));
  }
  world.references.push(...listReferences(world));
  const defined = (): ValType => refType(random.below(module.types.length), random.percent(50));
  if (world.has('gc')) types.push(refType(0, random.percent(50)), random.pick([ANYREF, refType(Heap.eq, true)]));
  if (module.types.length > 0) types.push(...random.list(1, 2, defined), random.pick(world.references));
  else types.push(...random.pick([[], [FUNCREF], [EXTERNREF], [FUNCREF, EXTERNREF]]));
  if (world.has('exnref') && random.percent(50)) types.push(EXNREF);
}
