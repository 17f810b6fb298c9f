/** Two defined types are the same type when they stand at the same place in recursion groups of the same shape. */
import type { TypeDef } from '../module.js';
import { heapOf, isNullable, isRef, type ValType } from '../types.js';

/** Text that is equal for equal value types, given a name for each defined type. */
export function valTypeKey(type: ValType, nameOf: (index: number) => string | number): string {
  if (!isRef(type) || heapOf(type) < 0) return String(type);
  return `${isNullable(type) ? 'null' : 'ref'} ${nameOf(heapOf(type))}`;
}

/** A number for each type, equal for equal types. Modules that share `known` get numbers that can be compared. */
export function typeIdentities(types: readonly TypeDef[], known = new Map<string, number>()): number[] {
  const identities: number[] = [];
  while (identities.length < types.length) {
    const start = identities.length;
    const group = types.slice(start, start + types[start].groupSize);
    const nameOf = (index: number): string | number => (index < start ? identities[index] : `+${index - start}`);
    const list = (each: readonly ValType[]): string =>
      each.some(isRef) ? each.map((type) => valTypeKey(type, nameOf)).join() : each.join();
    const textOf = ({ kind, final, supertypes, params, results, fields }: TypeDef): string => {
      const fieldKeys = fields.map(({ type, mutable }) => `${valTypeKey(type, nameOf)} ${mutable}`);
      return `${kind} ${final} ${supertypes.map(nameOf)}:${list(params)}>${list(results)}:${fieldKeys}`;
    };
    // The first type of a group has the number of the group.
    const groupNumber = numberFor(known, group.map(textOf).join(';'));
    identities.push(groupNumber);
    for (let place = 1; place < group.length; place++) identities.push(numberFor(known, `${groupNumber}.${place}`));
  }
  return identities;
}

function numberFor(known: Map<string, number>, key: string): number {
  return known.get(key) ?? known.set(key, known.size).size - 1;
}
