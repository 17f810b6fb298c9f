/** Replaces each type index in a part of a module. To visit the indices, pass a map that gives them back. */
import { type Body, type Instr, withFields } from './instr.js';
import type { Module, TypeDef } from './module.js';
import { NameKind, withNames } from './names.js';
import { heapOf, isNullable, isRef, refType, type ValType } from './types.js';

/** `signed` tells how this use is written. One byte holds a signed index below 64, and an unsigned one below 128. */
export type TypeMap = (index: number, signed: boolean) => number;

function mapValType(type: ValType, map: TypeMap): ValType {
  return isRef(type) && heapOf(type) >= 0 ? refType(map(heapOf(type), true), isNullable(type)) : type;
}

/** Gives the same object if nothing changes. */
export function mapInstrTypes(each: Instr, map: TypeMap): Instr {
  const { op } = each;
  if (op.immediate === 'valtypes' || op.immediate === 'cast') {
    const list = each.list.map((type) => mapValType(type, map));
    return list.every((type, at) => type === each.list[at]) ? each : withFields(each, { list });
  }
  let { index, second } = each;
  if (op.opens) index = index < 0 ? ~map(~index, true) : mapValType(index, map);
  else if (op.space === 'type') index = map(index, false);
  else if (op.immediate === 'heaptype' && index >= 0) index = map(index, true);
  if (op.secondSpace === 'type') second = map(second, false);
  return index === each.index && second === each.second ? each : withFields(each, { index, second });
}

/** A run of locals of one type is one use, as it is in the binary format. */
export function mapLocalTypes(locals: readonly ValType[], map: TypeMap): ValType[] {
  const mapped: ValType[] = [];
  for (const [at, type] of locals.entries())
    mapped.push(type === locals[at - 1] ? mapped[at - 1] : mapValType(type, map));
  return mapped;
}

export function mapBodyTypes({ locals, code }: Body, map: TypeMap): Body {
  return { locals: mapLocalTypes(locals, map), code: code.map((each) => mapInstrTypes(each, map)) };
}

/** Maps the types that a definition refers to. `groupStart` is no reference, and stays. */
export function mapTypeDef(type: TypeDef, map: TypeMap): TypeDef {
  return {
    ...type,
    supertypes: type.supertypes.map((index) => map(index, false)),
    params: type.params.map((each) => mapValType(each, map)),
    results: type.results.map((each) => mapValType(each, map)),
    fields: type.fields.map((field) => ({ ...field, type: mapValType(field.type, map) })),
  };
}

/** Maps every use outside the type section, the bodies and the names. */
export function mapDeclaredTypes<Whole extends Module>(module: Whole, map: TypeMap): Whole {
  const expression = (code: Instr[]): Instr[] => code.map((each) => mapInstrTypes(each, map));
  return {
    ...module,
    functions: module.functions.map((type) => map(type, false)),
    tags: module.tags.map((type) => map(type, false)),
    tables: module.tables.map((table) => ({
      ...table,
      elementType: mapValType(table.elementType, map),
      init: table.init && expression(table.init),
    })),
    globals: module.globals.map((global) => ({
      ...global,
      type: mapValType(global.type, map),
      init: global.init && expression(global.init),
    })),
    elements: module.elements.map((segment) => ({
      ...segment,
      type: mapValType(segment.type, map),
      offset: segment.offset && expression(segment.offset),
      items: segment.usesExpressions ? (segment.items as Instr[][]).map(expression) : segment.items,
    })),
    data: module.data.map((segment) => ({ ...segment, offset: segment.offset && expression(segment.offset) })),
  };
}

/** Where types were merged, the first that has a name gives it. */
function movedNames<Name>(names: Map<number, Name> | undefined, moves: Int32Array): Map<number, Name> {
  const moved = new Map<number, Name>();
  for (const [index, name] of names ?? [])
    if (moves[index] >= 0 && !moved.has(moves[index])) moved.set(moves[index], name);
  return moved;
}

/**
 * Gives each type the index `moves[type]`, or drops it where that is -1. A recursion group moves as a whole, and equal
 * groups may move to the same place. The bodies are left to `mapBodyTypes`, so that workers can share them out.
 */
export function moveTypes<Whole extends Module>(module: Whole, moves: Int32Array): Whole {
  const map: TypeMap = (index) => moves[index];
  const types = new Array<TypeDef>(moves.reduce((count, index) => Math.max(count, index + 1), 0));
  for (const [index, type] of module.types.entries()) {
    if (moves[index] >= 0) types[moves[index]] ??= { ...mapTypeDef(type, map), groupStart: moves[type.groupStart] };
  }
  return withNames({ ...mapDeclaredTypes(module, map), types }, ({ direct, indirect }) => {
    direct.set(NameKind.type, movedNames(direct.get(NameKind.type), moves));
    indirect.set(NameKind.field, movedNames(indirect.get(NameKind.field), moves));
  });
}
