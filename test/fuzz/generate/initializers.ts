/** Constant expressions of any type, without their `end`. */
import { constInstr, type Instr } from '#src/wasm/instr.js';
import {
  EXTERNREF,
  FUNCREF,
  Heap,
  heapOf,
  I32,
  I64,
  isNullable,
  isRef,
  refType,
  type ValType,
} from '#src/wasm/types.js';
import { i32, named, zero } from '../tree.js';
import { isBottom, nonNull, subtypeOf, unpacked } from './subtypes.js';
import type { World } from './world.js';

/** The length of most arrays, so that most indices are in bounds. */
export const USUAL_LENGTH = 4;

/** A value that is not null. `member` gives what goes into it. */
function allocation(
  world: World,
  type: ValType,
  member: (type: ValType) => Instr[],
  choose: (from: number[]) => number,
): Instr[] {
  const { types } = world.module;
  const heap = heapOf(type);
  if (world.matches(type, FUNCREF)) return [named('ref.func', choose(world.functionsFor(type)))];
  if (heap === Heap.extern) return [...member(refType(Heap.any, false)), named('extern.convert_any')];
  if (world.matches(refType(Heap.i31, false), type)) return [...member(I32), named('ref.i31')];
  const index = heap >= 0 ? heap : types.findIndex(({ kind }) => Heap[kind] === heap);
  const fields = types[index].fields.flatMap((field) => member(unpacked(field.type)));
  if (types[index].kind === 'struct') return [...fields, named('struct.new', index)];
  return [...fields, i32(USUAL_LENGTH), named('array.new', index)];
}

/** Zero, null or the plainest object. It draws nothing, so the shrinker can use it. */
export function simplest(world: World, type: ValType): Instr[] {
  if (isNullable(type)) return [zero(type)];
  return allocation(
    world,
    type,
    (member) => simplest(world, member),
    ([first]) => first,
  );
}

export function canBeNonNull(world: World, type: ValType): boolean {
  if (isBottom(type)) return false;
  return type === FUNCREF || (type === EXTERNREF ? world.has('gc') : world.references.includes(nonNull(type)));
}

/** It may read the immutable globals that are declared so far. */
export function initializer(world: World, type: ValType, depth = 2): Instr[] {
  const { random, module } = world;
  const globals = [...module.globals.keys()].filter((index) => {
    const global = module.globals[index];
    return !global.mutable && (!global.init || world.has('gc')) && world.matches(global.type, type);
  });
  if (globals.length > 0 && random.percent(isRef(type) ? 35 : 10)) return [named('global.get', random.pick(globals))];
  const member = (each: ValType): Instr[] => initializer(world, each, depth - 1);
  if (!isRef(type)) {
    const isComputed = world.has('extended-const') && (type === I32 || type === I64) && depth > 0 && random.percent(30);
    if (!isComputed) return [constInstr(type, world.constants.of(type))];
    return [
      ...member(type),
      ...member(type),
      named(`${type === I32 ? 'i32' : 'i64'}.${random.pick(['add', 'sub', 'mul'])}`),
    ];
  }
  if (!canBeNonNull(world, type) || (isNullable(type) && random.percent(6))) return [zero(type)];
  if (depth <= 0) return simplest(world, nonNull(type));
  const chosen = random.percent(50) ? nonNull(type) : subtypeOf(world, nonNull(type));
  return allocation(world, chosen, member, (from) => random.pick(from));
}
