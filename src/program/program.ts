/**
 * The module that goes through the stages. While it is optimized, ids are stable: an id is the index in the input, a new
 * function or type is appended, and a removed item is only marked. `renumber` gives the final indices.
 */
import { firstBodyIndex, ITEM_SPACES, type ItemSpace, type Module } from '../wasm/module.js';
import { readAnnotations } from './annotation-sections.js';
import type { ProgramAnnotations } from './annotations.js';
import { InlinedOrigins } from './inlined-origins.js';
import { inSharedMemory, type Origins, type StoredBody } from './stored-body.js';

export function bySpace<Value>(make: (space: ItemSpace) => Value): Record<ItemSpace, Value> {
  const spaces = Object.keys(ITEM_SPACES) as ItemSpace[];
  return Object.fromEntries(spaces.map((space) => [space, make(space)])) as Record<ItemSpace, Value>;
}

export interface Program extends Module {
  /** For each of `bodies`. */
  origins: Origins[];
  inlined: InlinedOrigins;
  annotations: ProgramAnnotations;
  /** Nothing that is left refers to these. */
  removed: Record<ItemSpace, ReadonlySet<number>>;
  /** The program before its indices first changed, and where its items are now, or -1. The checker starts from there. */
  renumbered?: { from: Program; moved: Partial<Record<ItemSpace, Int32Array>> };
}

/** `module` is the decoded `file`, so its bodies are views of it. */
export function programOf(module: Module, file: Uint8Array): Program {
  const origins = module.bodies.map(({ byteOffset }) => byteOffset - file.byteOffset);
  return {
    ...module,
    bodies: module.bodies.map(inSharedMemory),
    origins,
    annotations: readAnnotations(module, origins),
    inlined: new InlinedOrigins(file.length),
    removed: bySpace(() => new Set()),
  };
}

/** The ids of the functions that have a body and are not removed. */
export function definedFunctions(program: Program): number[] {
  const ids: number[] = [];
  for (let id = firstBodyIndex(program); id < program.functions.length; id++)
    if (!program.removed.func.has(id)) ids.push(id);
  return ids;
}

export function storedBody(program: Program, id: number): StoredBody {
  const at = id - firstBodyIndex(program);
  return { bytes: program.bodies[at], origins: program.origins[at] };
}

export function withBodies(program: Program, changes: Iterable<readonly [id: number, body: StoredBody]>): Program {
  const [bodies, origins] = [[...program.bodies], [...program.origins]];
  for (const [id, body] of changes) {
    bodies[id - firstBodyIndex(program)] = body.bytes;
    origins[id - firstBodyIndex(program)] = body.origins;
  }
  return { ...program, bodies, origins };
}

export function withAllBodies(program: Program, bodies: readonly StoredBody[]): Program {
  return { ...program, bodies: bodies.map(({ bytes }) => bytes), origins: bodies.map(({ origins }) => origins) };
}
