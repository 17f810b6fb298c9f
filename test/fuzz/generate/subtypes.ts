/** Draws reference types that are related to a given one. */
import { Heap, heapOf, I8, I16, I32, isNullable, refType, type ValType } from '#src/wasm/types.js';
import type { World } from './world.js';

export const nullable = (type: ValType): ValType => refType(heapOf(type), true);
export const nonNull = (type: ValType): ValType => refType(heapOf(type), false);

export const isPacked = (type: ValType): boolean => type === I8 || type === I16;
export const unpacked = (type: ValType): ValType => (isPacked(type) ? I32 : type);

export const isBottom = (type: ValType): boolean => heapOf(type) >= Heap.none && heapOf(type) <= Heap.nofunc;

/** A bottom type holds only null, so it is seldom drawn. */
function draw({ random, references }: World, fits: (each: ValType) => boolean, otherwise: ValType): ValType {
  const mayBeBottom = random.percent(10);
  const fitting = references.filter((each) => (mayBeBottom || !isBottom(each)) && fits(each));
  return fitting.length > 0 ? random.pick(fitting) : otherwise;
}

export function subtypeOf(world: World, type: ValType): ValType {
  return draw(world, (each) => world.matches(each, type), type);
}

export function supertypeOf(world: World, type: ValType): ValType {
  return draw(world, (each) => world.matches(type, each), type);
}

/** A type that `type` can be cast to: above it, below it or beside it. */
export function relativeOf(world: World, type: ValType): ValType {
  return subtypeOf(world, nullable(world.random.percent(50) ? type : supertypeOf(world, type)));
}

/** What is left of `source` where a cast to `target` has failed. */
export function failedCastType(source: ValType, target: ValType): ValType {
  return isNullable(target) ? nonNull(source) : source;
}
