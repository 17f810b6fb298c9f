/** What a module shows to its host, in a form that two modules can be compared by. */
import type { Export, Limits, Module } from '../wasm/module.js';
import { typeIdentities, valTypeKey } from '../wasm/validate/type-identity.js';

/** Each entry is a name, with text that is equal where kinds and types are. An import's name may occur twice. */
export interface Interface {
  imports: [name: string, type: string][];
  exports: [name: string, type: string][];
}

export function importName({ module, name }: { module: string; name: string }): string {
  return `${JSON.stringify(module)} ${JSON.stringify(name)}`;
}

/** Interfaces can be compared when they were made with the same `knownTypes`. */
export function interfaceOf(module: Module, knownTypes: Map<string, number>): Interface {
  const identities = typeIdentities(module.types, knownTypes);
  const valType = (type: number): string => valTypeKey(type, (index) => identities[index]);
  const limits = ({ min, max, shared, addressType }: Limits): unknown[] => [min, max, shared, addressType];
  const typeOf = ({ kind, index }: Export): unknown[] => {
    switch (kind) {
      case 'func':
        return [identities[module.functions[index]]];
      case 'tag':
        return [identities[module.tags[index]]];
      case 'memory':
        return limits(module.memories[index]);
      case 'table':
        return [valType(module.tables[index].elementType), ...limits(module.tables[index])];
      case 'global':
        return [valType(module.globals[index].type), module.globals[index].mutable];
    }
  };
  const describe = (entry: Export): string => `${entry.kind} ${typeOf(entry)}`;
  return {
    imports: module.imports.map((entry) => [importName(entry), describe(entry)]),
    exports: module.exports.map((entry) => [JSON.stringify(entry.name), describe(entry)]),
  };
}

/** How `after` would break a host that works with `before`, if it would. Needing fewer imports breaks none. */
export function interfaceChange(before: Interface, after: Interface): string | undefined {
  const firstOnlyIn = (entries: Interface['imports'], others: Interface['imports']): string | undefined => {
    const known = new Set(others.map(String));
    return entries.find((entry) => !known.has(String(entry)))?.[0];
  };
  const changed = firstOnlyIn(before.exports, after.exports) ?? firstOnlyIn(after.exports, before.exports);
  if (changed) return `the export ${changed} differs from the input's`;
  const added = firstOnlyIn(after.imports, before.imports);
  return added && `the import ${added} is new or has another type`;
}
