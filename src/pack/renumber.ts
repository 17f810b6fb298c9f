/** Moves functions, globals and types to new indices, and makes all that refers to them follow. */
import { type Body, type Instr, withFields } from '../wasm/instr.js';
import { mapBodyTypes, moveTypes } from '../wasm/map-types.js';
import { firstBodyIndex, type Module } from '../wasm/module.js';
import { NameKind, withNames } from '../wasm/names.js';

/** The new index of each function, global and type, by its old one. A type that is dropped has -1. */
export type Renumbering = Record<'func' | 'global' | 'type', Int32Array>;

/** `order` lists the last items of an index space, counted from the first of them. Those before are imports, and stay. */
export function movesOf(count: number, order: readonly number[]): Int32Array {
  const first = count - order.length;
  const moves = new Int32Array(count).map((_, index) => index);
  for (const [place, old] of order.entries()) moves[first + old] = first + place;
  return moves;
}

function follow(space: string | undefined, index: number, moved: Renumbering): number {
  return space === 'func' || space === 'global' ? moved[space][index] : index;
}

function renumberCode(code: readonly Instr[], moved: Renumbering): Instr[] {
  return code.map((each) => {
    const index = follow(each.op.space, each.index, moved);
    return index === each.index ? each : withFields(each, { index });
  });
}

export function renumberBody({ locals, code }: Body, moved: Renumbering): Body {
  return mapBodyTypes({ locals, code: renumberCode(code, moved) }, (index) => moved.type[index]);
}

/** `items[0]` has the index `first`. */
function permuted<T>(items: readonly T[], moves: Int32Array, first = 0): T[] {
  const result = [...items];
  for (const [at, item] of items.entries()) result[moves[first + at] - first] = item;
  return result;
}

function moveNames<T>(maps: Map<number, Map<number, T>>, kind: number, moves: Int32Array): void {
  const entries = [...(maps.get(kind) ?? [])].filter(([index]) => index < moves.length);
  maps.set(kind, new Map(entries.map(([index, value]) => [moves[index], value])));
}

/** The bodies change places, but their content is left to `renumberBody`, which runs on the workers. */
export function renumberModule(module: Module, moved: Renumbering): Module {
  const expression = (code: Instr[] | undefined): Instr[] | undefined => code && renumberCode(code, moved);
  const renumbered: Module = {
    ...module,
    functions: permuted(module.functions, moved.func),
    bodies: permuted(module.bodies, moved.func, firstBodyIndex(module)),
    tables: module.tables.map((table) => ({ ...table, init: expression(table.init) })),
    globals: permuted(module.globals, moved.global).map((global) => ({ ...global, init: expression(global.init) })),
    exports: module.exports.map((each) => ({ ...each, index: follow(each.kind, each.index, moved) })),
    start: module.start === undefined ? undefined : moved.func[module.start],
    elements: module.elements.map((segment) => ({
      ...segment,
      offset: expression(segment.offset),
      items: segment.usesExpressions
        ? (segment.items as Instr[][]).map((item) => renumberCode(item, moved))
        : (segment.items as number[]).map((item) => moved.func[item]),
    })),
    data: module.data.map((segment) => ({ ...segment, offset: expression(segment.offset) })),
  };
  return withNames(moveTypes(renumbered, moved.type), ({ direct, indirect }) => {
    moveNames(direct, NameKind.func, moved.func);
    moveNames(direct, NameKind.global, moved.global);
    moveNames(indirect, NameKind.local, moved.func);
    moveNames(indirect, NameKind.label, moved.func);
  });
}
