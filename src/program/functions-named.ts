/** Finds functions by wasm-opt's patterns for names. */
import { NameKind, readNames } from '../wasm/names.js';
import { definedFunctions, type Program } from './program.js';

/** Whether `name` is `pattern`, with any text in the place of each `*`. */
function matches(name: string, pattern: string): boolean {
  const [first, ...parts] = pattern.split('*');
  const last = parts.pop();
  if (last === undefined || !name.startsWith(first)) return name === pattern;
  let at = first.length;
  for (const part of parts) at = name.includes(part, at) ? name.indexOf(part, at) + part.length : Infinity;
  return at <= name.length - last.length && name.endsWith(last);
}

export function functionsNamed(program: Program, patterns: readonly string[]): Set<number> {
  if (patterns.length === 0) return new Set();
  const names = readNames(program).direct.get(NameKind.func);
  return new Set(
    definedFunctions(program).filter((id) => patterns.some((each) => matches(names?.get(id) ?? `${id}`, each))),
  );
}
