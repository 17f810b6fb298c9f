/**
 * Settles the types of locals that hold references. Validation lets a non-nullable local be read only after a set in the
 * same block or an enclosing one. Earlier stages only see to it that a set comes first on every path, so a local that
 * falls short becomes nullable here.
 *
 *   (local (ref $T))  if; …; set 0; else; …; set 0; end; get 0; call $f   →   (local (ref null $T))  …; get 0; ref.as_non_null; call $f
 */
import { type Body, type Instr, plain } from '../../wasm/instr.js';
import type { Declarations } from '../../wasm/module.js';
import { O } from '../../wasm/ops.js';
import { isBottom, latticeOf } from '../../wasm/type-lattice.js';
import { heapOf, isNullable, isRef, orNull, refType, type Signature, type ValType } from '../../wasm/types.js';
import { forEachInitializer } from '../flow/webs.js';
import { findReferenceUses } from './reference-uses.js';

export interface TypedBody {
  /** It is valid. */
  body: Body;
  /** By local, parameters first: the widest type that it could have instead. */
  widest: ValType[];
}

/** Any wider type than the root of its chain of supertypes would make the engine's casts slower. */
function widestUseful(type: ValType, module: Declarations): ValType {
  if (!isRef(type)) return type;
  let heap = isBottom(type) ? latticeOf(module).top(heapOf(type)) : heapOf(type);
  while (heap >= 0 && module.types[heap].supertypes.length > 0) [heap] = module.types[heap].supertypes;
  return refType(heap, true);
}

export function settleLocalTypes(body: Body, signature: Signature, module: Declarations): TypedBody {
  const paramCount = signature.params.length;
  const declared = [...signature.params, ...body.locals];
  if (!declared.some(isRef)) return { body, widest: declared };
  const types = [...declared];
  forEachInitializer(body.code, declared, (read, initializer) => {
    const local = body.code[read].index;
    if (initializer < 0 && local >= paramCount) types[local] = orNull(declared[local]);
  });
  const { needs, idleChecks } = findReferenceUses(body, types, signature, module);
  const lattice = latticeOf(module);
  const widest = types.map((type) => widestUseful(type, module));
  const code: Instr[] = [];
  body.code.forEach((each, at) => {
    if (!idleChecks.has(at)) code.push(each);
    const needed = needs.get(at);
    if (needed === undefined) return;
    const lacksCheck = isNullable(types[each.index]) && !isNullable(needed);
    if (lacksCheck) code.push(plain(O.refAsNonNull));
    widest[each.index] = lattice.meet(widest[each.index], lacksCheck ? orNull(needed) : needed);
  });
  return { body: { locals: types.slice(paramCount), code }, widest };
}
