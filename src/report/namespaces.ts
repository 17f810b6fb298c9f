/** Adds up functions by crate or namespace. */
import { groupBy } from '../support/collections.js';
import { demangle } from './demangle.js';
import type { FunctionSize, NamespaceSize } from './model.js';
import { namespaceOf } from './names.js';
import { sum } from './text.js';

/** The largest comes first. */
export function namespaceTotals(functions: readonly FunctionSize[]): NamespaceSize[] {
  const groups = groupBy(functions, (each) => namespaceOf(each.name ?? demangle(each.export ?? '')));
  return Array.from(groups, ([name, members]) => ({
    name,
    functions: members.length,
    bytes: sum(members, ({ bytes }) => bytes),
  })).sort((a, b) => b.bytes - a.bytes);
}
