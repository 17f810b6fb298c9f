/** Code that reads and writes tables. */
import { I32, refType, type ValType } from '#src/wasm/types.js';
import { effect, i32, named, type Part, type Tree, value } from '../tree.js';
import { log } from './calls.js';
import { expression } from './expressions.js';
import { below } from './objects.js';
import { show } from './reveal.js';
import type { Scope } from './scope.js';

/** The first size of every table but a private directory. It is also what the host provides. */
export const TABLE_SLOTS = 8;

const otherTables = ({ module, world }: Scope): number[] =>
  [...module.tables.keys()].filter((table) => table !== world.directory.table);

export function tableGet(scope: Scope, type: ValType): Tree | undefined {
  const { random, module, world } = scope;
  const table = random.pick(otherTables(scope).filter((each) => world.matches(module.tables[each].elementType, type)));
  return table === undefined ? undefined : value(type, below(scope, TABLE_SLOTS), named('table.get', table));
}

/** Puts in a slot of the directory what an earlier slot holds. It is all bare instructions, so that it stays earlier. */
function writeDirectory(scope: Scope): Tree {
  const { random, module, world } = scope;
  const { table, functions } = world.directory;
  const to = random.pick(functions);
  const from = random.pick(functions.filter((each) => each <= to && module.functions[each] === module.functions[to]));
  const copy = effect(i32(to), i32(from), i32(1), named('table.copy', table, table));
  if (!scope.has('reference-types') || random.percent(35)) return copy;
  const write = random.percent(60) ? [named('table.set', table)] : [i32(1), named('table.fill', table)];
  return effect(i32(to), named('ref.func', from), ...write);
}

function useTable(scope: Scope, table: number): Tree {
  const { random, module, world } = scope;
  const { elementType } = module.tables[table];
  const usual = world.usualCallee.get(table);
  const element = (): Tree =>
    usual !== undefined && random.percent(80)
      ? value(elementType, named('ref.func', random.pick(world.functionsFor(refType(usual, false)))))
      : expression(scope, elementType, 2);
  const source = random.pick(
    otherTables(scope).filter((each) => world.matches(module.tables[each].elementType, elementType)),
  );
  const fitting = [...module.elements.keys()].filter((each) => world.matches(module.elements[each].type, elementType));
  const passive = fitting.filter((each) => module.elements[each].mode === 'passive');
  // A segment that is not passive is empty by now.
  const segment = random.pick(random.percent(90) ? passive : fitting);
  const length = (): Tree => below(scope, 4);
  const parts = random.choose<Part[]>(
    [5, () => [below(scope, TABLE_SLOTS), element(), named('table.set', table)]],
    [2, () => [below(scope, 4), element(), length(), named('table.fill', table)]],
    [2, () => [below(scope, 4), below(scope, 4), length(), named('table.copy', table, source)]],
    [
      segment !== undefined && 3,
      () => [below(scope, 4), below(scope, 2), length(), named('table.init', segment, table)],
    ],
    [segment !== undefined && random.percent(40) && 1, () => [named('elem.drop', segment)]],
    [1, () => [log(value(I32, element(), i32(random.pick([0, 1, 3, 9])), named('table.grow', table)))]],
    [1, () => [log(named('table.size', table))]],
  );
  const slots = random.list(0, 3, () => show(scope, value(elementType, below(scope, 4), named('table.get', table))));
  return effect(effect(...parts), ...slots);
}

/** Code changes only the tables of even index, so that the others are constant unless the host has them. */
export function tableStatement(scope: Scope): Tree {
  const { random, world } = scope;
  const table = random.pick(otherTables(scope).filter((each) => each % 2 === 0));
  if (world.directory.isWritten && (table === undefined || random.percent(40))) return writeDirectory(scope);
  return table === undefined ? log(scope.leaf(I32)) : useTable(scope, table);
}
