/** The recursion groups that a module needs, each once, with how often they are named and what they refer to. */
import { mapDeclaredTypes, mapTypeDef, type TypeMap } from '../wasm/map-types.js';
import type { Module } from '../wasm/module.js';
import { typeIdentities } from '../wasm/validate/type-identity.js';

export interface TypeGroup {
  /** The index of its first type. */
  start: number;
  size: number;
  /** The other groups that its definitions refer to, which must come before it. */
  needs: TypeGroup[];
}

export interface TypeGraph {
  /** In the module's order. */
  groups: TypeGroup[];
  /** For each type, the first that is the same type. Only those have groups and uses. */
  canonical: number[];
  /** By type index. */
  signedUses: Float64Array;
  unsignedUses: Float64Array;
}

/** One use of a type as one number: its index if that is written unsigned, and else the complement. */
export const typeUse = (index: number, signed: boolean): number => (signed ? ~index : index);

function canonicalTypes({ types }: Module): number[] {
  const firsts: number[] = [];
  return typeIdentities(types).map((identity, index) => (firsts[identity] ??= index));
}

/** `usesInCode` has the uses in each body, as `typeUse` gives them. */
export function typeGraphOf(module: Module, usesInCode: readonly (readonly number[])[]): TypeGraph {
  const { types } = module;
  const canonical = canonicalTypes(module);
  const signedUses = new Float64Array(types.length);
  const unsignedUses = new Float64Array(types.length);
  const live = new Map<number, TypeGroup>();
  const use = (index: number, signed: boolean): TypeGroup => {
    (signed ? signedUses : unsignedUses)[canonical[index]]++;
    const { groupStart: start, groupSize: size } = types[canonical[index]];
    const group = live.get(start) ?? { start, size, needs: [] };
    live.set(start, group);
    return group;
  };
  const visit: TypeMap = (index, signed) => {
    use(index, signed);
    return index;
  };
  mapDeclaredTypes(module, visit);
  for (const uses of usesInCode) for (const each of uses) use(each < 0 ? ~each : each, each < 0);
  // The loop also meets the groups that it adds.
  for (const group of live.values()) {
    const needs = new Set<TypeGroup>();
    for (const type of types.slice(group.start, group.start + group.size)) {
      mapTypeDef(type, (index, signed) => {
        needs.add(use(index, signed));
        return index;
      });
    }
    needs.delete(group);
    group.needs = [...needs];
  }
  return { groups: [...live.values()].sort((a, b) => a.start - b.start), canonical, signedUses, unsignedUses };
}
