/** Binaryen needs each function name to be unique, and would turn a second `drop` into `drop_1` for good. */
import type { Module } from '../../wasm/module.js';
import { NameKind, type Names, withNames } from '../../wasm/names.js';

const MARK = '#duplicate#';
const MARKS = new RegExp(`${MARK}\\d+`, 'g');

/** Binaryen prints a warning for each name of something that does not exist. */
function forgetStrayNames(module: Module, { direct }: Names): void {
  const spaces = [
    [NameKind.func, module.functions],
    [NameKind.type, module.types],
    [NameKind.table, module.tables],
    [NameKind.memory, module.memories],
    [NameKind.global, module.globals],
    [NameKind.elem, module.elements],
    [NameKind.data, module.data],
    [NameKind.tag, module.tags],
  ] as const;
  for (const [kind, { length }] of spaces) {
    const names = direct.get(kind);
    for (const index of names?.keys() ?? []) if (index >= length) names?.delete(index);
  }
}

export function markDuplicateNames(module: Module): Module {
  return withNames(module, (all) => {
    forgetStrayNames(module, all);
    const names = all.direct.get(NameKind.func);
    const seen = new Set<string>();
    for (const [index, name] of names ?? []) {
      if (seen.has(name)) names?.set(index, `${name}${MARK}${index}`);
      else seen.add(name);
    }
  });
}

export function unmarkDuplicateNames(module: Module): Module {
  return withNames(module, ({ direct }) => {
    const names = direct.get(NameKind.func);
    for (const [index, name] of names ?? []) names?.set(index, name.replace(MARKS, ''));
  });
}
