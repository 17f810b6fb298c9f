/** The `name` section. It is advisory, so a malformed one reads as far as it makes sense. */
import { InputError } from '../support/errors.js';
import type { Module } from './module.js';
import { Reader } from './reader.js';
import { Writer } from './writer.js';

export type NameMap = Map<number, string>;

export interface Names {
  /** By subsection id: the module's own name is in `others`, and these name one index space each. */
  direct: Map<number, NameMap>;
  /** By subsection id, then by function or type: names of locals, labels and fields. */
  indirect: Map<number, Map<number, NameMap>>;
  others: Map<number, Uint8Array>;
}

export const NameKind = {
  module: 0,
  func: 1,
  local: 2,
  label: 3,
  type: 4,
  table: 5,
  memory: 6,
  global: 7,
  elem: 8,
  data: 9,
  field: 10,
  tag: 11,
} as const;

const INDIRECT: readonly number[] = [NameKind.local, NameKind.label, NameKind.field];

function readMap<T>(reader: Reader, value: () => T): Map<number, T> {
  return new Map(reader.vector(() => [reader.u32(), value()] as const));
}

function isOneName(reader: Reader): boolean {
  reader.name();
  return reader.done;
}

export function readNames(module: Pick<Module, 'customSections'>): Names {
  const names: Names = { direct: new Map(), indirect: new Map(), others: new Map() };
  const section = new Reader(module.customSections.find(({ name }) => name === 'name')?.bytes ?? new Uint8Array());
  try {
    while (!section.done) {
      const id = section.byte();
      const reader = new Reader(section.sized());
      const nameMap = (): NameMap => readMap(reader, () => reader.name());
      if (INDIRECT.includes(id)) names.indirect.set(id, readMap(reader, nameMap));
      else if (id >= NameKind.func && id <= NameKind.tag) names.direct.set(id, nameMap());
      else if (id !== NameKind.module || isOneName(reader)) names.others.set(id, reader.bytes);
    }
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
  }
  return names;
}

function writeMap<T>(writer: Writer, map: Map<number, T>, value: (item: T) => void): void {
  writer.vector(
    [...map].sort(([a], [b]) => a - b),
    ([index, item]) => {
      writer.u32(index);
      value(item);
    },
  );
}

function encodeNames({ direct, indirect, others }: Names): Uint8Array {
  const section = new Writer();
  for (const id of [...direct.keys(), ...indirect.keys(), ...others.keys()].sort((a, b) => a - b)) {
    const writer = new Writer();
    const nameMap = (map: NameMap): void => writeMap(writer, map, (name) => writer.name(name));
    const [flat, nested, other] = [direct.get(id), indirect.get(id), others.get(id)];
    if (flat?.size) nameMap(flat);
    else if (nested?.size) writeMap(writer, nested, nameMap);
    else if (other) writer.bytes(other);
    else continue;
    section.byte(id);
    section.sized(writer.finish());
  }
  return section.finish();
}

/** The module with its names edited. One without a `name` section stays as it is. A second would go stale, so it goes. */
export function withNames<Whole extends Module>(module: Whole, edit: (names: Names) => void): Whole {
  const section = module.customSections.find(({ name }) => name === 'name');
  if (!section) return module;
  const names = readNames(module);
  edit(names);
  const edited = { ...section, bytes: encodeNames(names) };
  const kept = module.customSections.filter((each) => each === section || each.name !== 'name');
  return { ...module, customSections: kept.map((each) => (each === section ? edited : each)) };
}
