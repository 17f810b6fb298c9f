/** Binaryen needs each function name to be unique, and would turn a second `drop` into `drop_1` for good. */
import type { Module } from '../wasm/module.js';
import { NameKind, withNames } from '../wasm/names.js';

const MARK = '#duplicate#';
const MARKS = new RegExp(`${MARK}\\d+`, 'g');

/** Also forgets the names of functions that do not exist, on which Binaryen prints warnings. */
export function markDuplicateNames(module: Module): Module {
  return withNames(module, ({ direct }) => {
    const names = direct.get(NameKind.func);
    const seen = new Set<string>();
    for (const [index, name] of names ?? []) {
      if (index >= module.functions.length) names?.delete(index);
      else if (seen.has(name)) names?.set(index, `${name}${MARK}${index}`);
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
