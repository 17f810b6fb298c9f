/** Gives items their final indices: drops the removed ones, permutes the rest, and makes references and names follow. */
import type { Body } from '../wasm/instr.js';
import { mapBodyTypes, moveTypes } from '../wasm/map-types.js';
import { firstBodyIndex, ITEM_SPACES, type ItemSpace } from '../wasm/module.js';
import { NameKind, withNames } from '../wasm/names.js';
import { bySpace, type Program, storedBody, withBodies } from './program.js';
import { type Redirect, redirectCode, redirectDeclarations } from './references.js';
import { loadBody, type StoredBody, storeBody } from './stored-body.js';

/** The new index of each item, by its id, or -1 if it goes. A space that is left out stays as it is. */
export type Renumbering = Partial<Record<ItemSpace | 'type', Int32Array>>;

/** `order` lists the last items of an index space, counted from the first of them. Those before are imports, and stay. */
export function movesOf(count: number, order: readonly number[]): Int32Array {
  const first = count - order.length;
  const moves = new Int32Array(count).map((_, index) => index);
  for (const [place, old] of order.entries()) moves[first + old] = first + place;
  return moves;
}

function following(moved: Renumbering): Redirect {
  return (space, id) => {
    const index = moved[space]?.[id] ?? id;
    if (index < 0) throw new Error(`${space} ${id} was removed, but is still in use`);
    return index;
  };
}

/** Gives the same object if nothing changes. */
export function renumberBody(body: Body, moved: Renumbering): Body {
  const code = redirectCode(body.code, following(moved));
  const { type } = moved;
  if (type) return mapBodyTypes({ ...body, code }, (index) => type[index]);
  return code === body.code ? body : { ...body, code };
}

/** `items[0]` has the id `first`, and the first item of the result has the index `newFirst`. */
function permuted<T>(items: T[], moves: Int32Array | undefined, first = 0, newFirst = 0): T[] {
  if (!moves) return items;
  const result = new Array<T>(moves.subarray(first).filter((index) => index >= 0).length);
  for (const [at, item] of items.entries()) if (moves[first + at] >= 0) result[moves[first + at] - newFirst] = item;
  return result;
}

function withMovedKeys<T>(byId: ReadonlyMap<number, T>, moves: Int32Array | undefined): Map<number, T> {
  const entries = [...byId].map(([id, value]) => [moves ? moves[id] : id, value] as const);
  return new Map(entries.filter(([index]) => index >= 0));
}

function moveNames<T>(maps: Map<number, Map<number, T>>, kind: number, moves: Int32Array | undefined): void {
  if (moves) maps.set(kind, withMovedKeys(maps.get(kind) ?? new Map(), moves));
}

function afterMoves(program: Program, moves: Renumbering): Program['renumbered'] {
  const { from, moved } = program.renumbered ?? { from: program, moved: {} };
  const follow = (space: ItemSpace): Int32Array =>
    new Int32Array(from[ITEM_SPACES[space]].length).map((_, id) => {
      const index = moved[space]?.[id] ?? id;
      return moves[space]?.[index] ?? index;
    });
  return { from, moved: bySpace(follow) };
}

/** The bodies change places, but their content is left to `renumberBody`, which may run on the workers. */
export function renumberDeclarations(program: Program, moved: Renumbering): Program {
  const imports = program.imports
    .map((each) => ({ ...each, index: moved[each.kind]?.[each.index] ?? each.index }))
    .filter(({ index }) => index >= 0);
  const firsts = [firstBodyIndex(program), imports.filter(({ kind }) => kind === 'func').length] as const;
  const placed: Program = {
    ...program,
    imports,
    functions: permuted(program.functions, moved.func),
    bodies: permuted(program.bodies, moved.func, ...firsts),
    origins: permuted(program.origins, moved.func, ...firsts),
    tables: permuted(program.tables, moved.table),
    memories: permuted(program.memories, moved.memory),
    globals: permuted(program.globals, moved.global),
    tags: permuted(program.tags, moved.tag),
    elements: permuted(program.elements, moved.elem),
    data: permuted(program.data, moved.data),
    annotations: { ...program.annotations, functions: withMovedKeys(program.annotations.functions, moved.func) },
    removed: bySpace(() => new Set()),
    renumbered: afterMoves(program, moved),
  };
  const redirected = redirectDeclarations(placed, following(moved));
  return withNames(moved.type ? moveTypes(redirected, moved.type) : redirected, ({ direct, indirect }) => {
    for (const space of Object.keys(ITEM_SPACES) as ItemSpace[]) moveNames(direct, NameKind[space], moved[space]);
    moveNames(indirect, NameKind.local, moved.func);
    moveNames(indirect, NameKind.label, moved.func);
  });
}

/** `bodyOf` gives a function's body by its id, for a caller that has them decoded already. */
export function renumber(
  program: Program,
  moved: Renumbering,
  bodyOf = (id: number): Body => loadBody(storedBody(program, id)),
): Program {
  const renumbered = renumberDeclarations(program, moved);
  const changes: [number, StoredBody][] = [];
  for (let id = firstBodyIndex(program); id < program.functions.length; id++) {
    const index = moved.func?.[id] ?? id;
    if (index < 0) continue;
    const body = bodyOf(id);
    const result = renumberBody(body, moved);
    if (result !== body) changes.push([index, storeBody(result)]);
  }
  return withBodies(renumbered, changes);
}

/** The program without its removed items, and so fit to encode. The rest keep their order. */
export function compact(program: Program, bodyOf?: (id: number) => Body): Program {
  if (Object.values(program.removed).every(({ size }) => size === 0)) return program;
  const moved = bySpace((space) => {
    let count = 0;
    return new Int32Array(program[ITEM_SPACES[space]].length).map((_, id) =>
      program.removed[space].has(id) ? -1 : count++,
    );
  });
  return renumber(program, moved, bodyOf);
}
