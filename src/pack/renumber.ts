/** Moves functions to new indices, and makes all that refers to them follow. */
import { type Instr, withFields } from '../wasm/instr.js';
import { firstBodyIndex, type Module } from '../wasm/module.js';
import { NameKind, withNames } from '../wasm/names.js';

/** The new index of each function, by its old one. */
export type Renumbering = Int32Array;

/** `order` lists the positions in `module.bodies` in their new order. Imports stay where they are. */
export function renumberingOf(module: Module, order: readonly number[]): Renumbering {
  const first = firstBodyIndex(module);
  const moved = Int32Array.from(module.functions.keys());
  order.forEach((old, place) => {
    moved[first + old] = first + place;
  });
  return moved;
}

export function renumberCode(code: readonly Instr[], moved: Renumbering): Instr[] {
  return code.map((each) => (each.op.space === 'func' ? withFields(each, { index: moved[each.index] }) : each));
}

function rekeyed<T>(maps: Map<number, Map<number, T>>, kind: number, moved: Renumbering): void {
  const entries = [...(maps.get(kind) ?? [])].filter(([index]) => index < moved.length);
  maps.set(kind, new Map(entries.map(([index, value]) => [moved[index], value])));
}

/** The bodies change places, but their content is left to `renumberCode`, which runs on the workers. */
export function renumberModule(module: Module, moved: Renumbering): Module {
  const first = firstBodyIndex(module);
  const functions = [...module.functions];
  const bodies = [...module.bodies];
  module.bodies.forEach((body, at) => {
    functions[moved[first + at]] = module.functions[first + at];
    bodies[moved[first + at] - first] = body;
  });
  const withInit = <T extends { init: Instr[] | undefined }>(entity: T): T => ({
    ...entity,
    init: entity.init && renumberCode(entity.init, moved),
  });
  const renumbered: Module = {
    ...module,
    functions,
    bodies,
    tables: module.tables.map(withInit),
    globals: module.globals.map(withInit),
    exports: module.exports.map((each) => (each.kind === 'func' ? { ...each, index: moved[each.index] } : each)),
    start: module.start === undefined ? undefined : moved[module.start],
    elements: module.elements.map((segment) => ({
      ...segment,
      items: segment.usesExpressions
        ? (segment.items as Instr[][]).map((item) => renumberCode(item, moved))
        : (segment.items as number[]).map((item) => moved[item]),
    })),
  };
  return withNames(renumbered, ({ direct, indirect }) => {
    rekeyed(direct, NameKind.func, moved);
    rekeyed(indirect, NameKind.local, moved);
    rekeyed(indirect, NameKind.label, moved);
  });
}
