/** Describes a module, before or after a change, for the comparison of functions. */
import { writeExpression } from '../../wasm/encode-code.js';
import {
  type Declarations,
  declarationsOf,
  ITEM_SPACES,
  type ItemSpace,
  type Module,
  type TypeDef,
} from '../../wasm/module.js';
import type { Space } from '../../wasm/ops.js';
import { type Feature, isRef } from '../../wasm/types.js';
import { typeIdentities } from '../../wasm/validate/type-identity.js';
import { Writer } from '../../wasm/writer.js';
import type { Change, Side } from '../change.js';
import { knowledgeOfCalls } from './knowledge.js';

/** By space: the index afterwards of each item, or −1 if it is gone. A space that is left out keeps its indices. */
export type Moves = Partial<Record<Space, Int32Array>>;

const namedTypes = new WeakMap<readonly TypeDef[], { types: TypeDef[]; names: Int32Array }>();

/** Types are named by what they are, so no one has to say where they went. */
function typeNames(before: readonly TypeDef[], after: readonly TypeDef[]): Int32Array {
  const known = new Map<string, number>();
  const first = new Map<number, number>();
  typeIdentities(before, known).forEach((identity, index) => {
    if (!first.has(identity)) first.set(identity, index);
  });
  return Int32Array.from(typeIdentities(after, known), (identity) => first.get(identity) ?? before.length + identity);
}

/** `hasValue` tells the globals whose initializers the comparison may use. */
export function sideOf(module: Module, hasValue: (global: number) => boolean): Side {
  // The list of types may have grown in place.
  let named = namedTypes.get(module.types);
  if (named?.types.length !== module.types.length)
    named = { types: [...module.types], names: typeNames(module.types, module.types) };
  namedTypes.set(module.types, named);
  const writer = new Writer();
  const initializerStarts = Int32Array.from(module.globals, ({ init }, global) => {
    if (!init || !hasValue(global)) return -1;
    const start = writer.length;
    writeExpression(writer, init);
    return start;
  });
  const declarations = { ...declarationsOf(module), types: named.types };
  return { declarations, names: { type: named.names }, initializers: writer.finish(), initializerStarts };
}

/** For changes to single functions. */
export function withinModule(module: Module, declarations: Declarations, features: ReadonlySet<Feature>): Change {
  const hasValue = (global: number): boolean => !module.globals[global].mutable && isRef(module.globals[global].type);
  const side = { ...sideOf(module, hasValue), declarations };
  const hasHandlers = features.has('legacy-exceptions') || features.has('exnref');
  return { before: side, after: side, known: knowledgeOfCalls(module, hasHandlers) };
}

/** Gives the items of both sides their names. Only functions may become one, and only if the caller compares them. */
export function giveNames(
  sides: { before: Side; after: Side },
  before: Module,
  after: Module,
  moves: Moves,
  mayMerge = false,
): void {
  if (before.types !== after.types) sides.after.names.type = typeNames(before.types, after.types);
  for (const [space, field] of Object.entries(ITEM_SPACES) as [ItemSpace, (typeof ITEM_SPACES)[ItemSpace]][]) {
    const moved = moves[space];
    if (!moved) continue;
    const names = new Int32Array(after[field].length).map((_, index) => before[field].length + index);
    for (let old = moved.length - 1; old >= 0; old--) if (moved[old] >= 0) names[moved[old]] = old;
    const areMerged = moved.some((index, old) => index >= 0 && (names[index] ?? old) !== old);
    if (areMerged && !(space === 'func' && mayMerge)) throw new Error(`two of the module's ${field} have become one`);
    sides.after.names[space] = names;
    sides.before.names[space] = moved.map((index, old) => names[index] ?? old);
  }
}
