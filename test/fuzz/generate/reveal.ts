/** Shows values to the host, so that what was computed matters. */
import { instr } from '#src/wasm/instr.js';
import { O, op } from '#src/wasm/ops.js';
import { EXTERNREF, FUNCREF, heapOf, I32, I64, isNullable, isRef, typeName } from '#src/wasm/types.js';
import { END, effect, get, i32, jump, named, type Tree, value } from '../tree.js';
import { log } from './calls.js';
import { showException } from './exceptions.js';
import { toAddress } from './memory.js';
import { membersOf, read } from './objects.js';
import type { Scope } from './scope.js';
import { ANYREF, EXNREF } from './world.js';

const FIRST_SLOT = 128;

/** A number by its bits, and a reference by its identity or only by whether it is null. */
export function show(scope: Scope, what: Tree): Tree {
  const { random, world } = scope;
  const [type] = what.results;
  if (type === I32) return log(what);
  if (type === I64) return effect(what, named('call', world.host.log64));
  if (!isRef(type)) {
    const store = instr(op(`${typeName(type)}.store`), 0, 0, 16 * random.below(64));
    return effect(i32(FIRST_SLOT), ...toAddress(scope, 0), what, store);
  }
  const takers = { logAny: ANYREF, logFunc: FUNCREF, logExtern: EXTERNREF };
  const [name] = Object.entries(takers).find(([, taken]) => world.matches(type, taken)) ?? [];
  return name && random.percent(85)
    ? effect(what, named('call', world.host[name]))
    : log(value(I32, what, named('ref.is_null')));
}

/** What the object in `local` holds. The object itself does not escape. */
export function showMembers(scope: Scope, local: number): Tree {
  const members = membersOf(scope, heapOf(scope.locals[local])).filter(
    ({ inArray }) => inArray || scope.random.percent(75),
  );
  return effect(...members.map((member) => show(scope, read(scope, member, get(local)))));
}

export function reveal(scope: Scope, local: number): Tree {
  const type = scope.locals[local];
  const hasMembers = isRef(type) && scope.module.types[heapOf(type)]?.fields.length > 0;
  if (type !== EXNREF && !(hasMembers && scope.random.percent(65))) return show(scope, value(type, get(local)));
  const contents = type === EXNREF ? showException(scope, local) : showMembers(scope, local);
  const skip = scope.open(O.block);
  return isNullable(type)
    ? effect(skip, get(local), named('ref.is_null'), jump(O.brIf, skip), contents, END)
    : contents;
}
