/** What only the whole module shows. The optimizer finds the same, but the checker takes nothing from it. */
import { append } from '../../support/collections.js';
import { firstBodyIndex, functionType, importCount, type Module } from '../../wasm/module.js';
import { O } from '../../wasm/ops.js';
import { type Knowledge, nameOf, type Side } from '../change.js';
import { addressOf, Constants } from './constants.js';
import { instantiationOf } from './instantiation.js';
import {
  bodiesOf,
  type EditedModule,
  functionsIn,
  openTables,
  segmentsOf,
  sharedWithHost,
  type Uses,
  usesOf,
} from './uses.js';

/** The functions that `seeds` holds for, and those that lead to one of them by `callees`. */
function spread(
  module: EditedModule,
  seeds: (uses: Uses | undefined) => boolean,
  callees: (uses: Uses) => Iterable<number>,
): Set<number> {
  const first = firstBodyIndex(module);
  const callers = new Map<number, number[]>();
  const found = new Set<number>();
  for (const func of module.functions.keys()) {
    const uses = func < first ? undefined : usesOf(bodiesOf(module)[func - first]);
    if (seeds(uses)) found.add(func);
    for (const callee of uses ? callees(uses) : []) append(callers, callee, func);
  }
  for (const callee of found) for (const caller of callers.get(callee) ?? []) found.add(caller);
  return found;
}

function constantTables(module: EditedModule): Knowledge['constantTables'] {
  const changing = sharedWithHost(module, 'table');
  for (const body of bodiesOf(module)) for (const table of usesOf(body).writtenTables) changing.add(table);
  const tables = new Map<number, Map<number, number>>();
  for (const [table, { init }] of module.tables.entries())
    if (!init && !changing.has(table)) tables.set(table, new Map());
  if (tables.size === 0) return tables;
  const constants = new Constants(module);
  const { writes, stopsBefore } = instantiationOf(module, constants);
  for (const { space, target, segment, offset } of writes) {
    const slots = space === 'table' ? tables.get(target) : undefined;
    if (!slots) continue;
    const start = stopsBefore.elem[segment] === 0 ? addressOf(offset) : undefined;
    for (const [at, item] of module.elements[segment].items.entries()) {
      const { op, name } = constants.of(item);
      if (start === undefined || (op !== O.refFunc && op !== O.refNull)) tables.delete(target);
      else if (op === O.refNull) slots.delete(start + at);
      else slots.set(start + at, name);
    }
  }
  return tables;
}

/** Enough for the work on single functions. */
export function knowledgeOfCalls(module: Module, hasHandlers: boolean): Knowledge {
  const throwing = hasHandlers
    ? spread(
        module,
        (uses) => uses?.throws ?? true,
        (uses) => uses.callees,
      )
    : undefined;
  return {
    importedTags: importCount(module, 'tag'),
    openImports: [...Array(firstBodyIndex(module)).keys()].filter((func) => !functionType(module, func).final),
    cannotThrow: Uint8Array.from(throwing ? module.functions : [], (_, func) => Number(!throwing?.has(func))),
    neverReturns: new Uint8Array(),
    unreadGlobals: new Set(),
    arbitraryGlobals: new Set(),
    unreadSegments: { data: new Set(), elem: new Set() },
    constantTables: new Map(),
  };
}

export function knowledgeOfModule(module: EditedModule): Knowledge {
  const endless = spread(
    module,
    (uses) => uses?.thenStops ?? false,
    (uses) => uses.firstCalls,
  );
  const read = sharedWithHost(module, 'global');
  for (const body of bodiesOf(module)) for (const global of usesOf(body).readGlobals) read.add(global);
  const unreadSegments = { data: new Set(module.data.keys()), elem: new Set(module.elements.keys()) };
  for (const body of bodiesOf(module))
    for (const [space, index] of usesOf(body).readSegments) unreadSegments[space].delete(index);
  return {
    ...knowledgeOfCalls(module, false),
    unreadSegments,
    neverReturns: Uint8Array.from(module.functions, (_, func) => Number(endless.has(func))),
    unreadGlobals: new Set(
      [...module.globals.keys()].filter((global) => module.globals[global].mutable && !read.has(global)),
    ),
    constantTables: constantTables(module),
  };
}

/** The functions that may be called other than by a direct call. */
export function calledIndirectly(module: EditedModule, side: Side): Set<number> {
  const { exports, start, globals, tables, functions } = module;
  const found = new Set(exports.filter(({ kind }) => kind === 'func').map(({ index }) => index));
  if (start !== undefined) found.add(start);
  for (const [id, { init }] of globals.entries())
    for (const func of module.removed?.global.has(id) ? [] : functionsIn(init)) found.add(func);
  for (const [id, { init }] of tables.entries())
    for (const func of module.removed?.table.has(id) ? [] : functionsIn(init)) found.add(func);
  const open = openTables(module);
  const calledTypes = tables.map(() => new Set<number>());
  for (const uses of bodiesOf(module).map(usesOf)) {
    for (const func of uses.referenced) found.add(func);
    for (const [table, type] of uses.indirectCalls) calledTypes[table].add(nameOf(side, 'type', type));
  }
  const isCalled = (table: number, type: number | undefined): boolean =>
    type !== undefined &&
    (calledTypes[table].has(nameOf(side, 'type', type)) || isCalled(table, module.types[type].supertypes[0]));
  for (const { mode, table, items } of segmentsOf(module)) {
    for (const func of mode === 'declared' ? [] : items.flatMap(functionsIn))
      if (mode === 'passive' || open.has(table) || isCalled(table, functions[func])) found.add(func);
  }
  return found;
}
