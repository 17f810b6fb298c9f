/**
 * The types of references, as sets of values. The conversions between `extern` and `any` keep a value as it is, so the
 * two are one hierarchy here, and there is one null.
 */
import type { Declarations } from '../../wasm/module.js';
import { isBottom, latticeOf, type TypeLattice } from '../../wasm/type-lattice.js';
import { Heap, heapOf, isNullable, isRef, refType, type ValType } from '../../wasm/types.js';
import { nameOf, type Side } from '../change.js';
import { Undecided } from '../steps.js';
import { bitsType } from './evaluate.js';

export const NULL: ValType = refType(Heap.none, true);
export const NOTHING: ValType = refType(Heap.none, false);

export class ReferenceTypes {
  private readonly lattice: TypeLattice;

  /** `module` is the one before the change. */
  constructor(readonly module: Declarations) {
    this.lattice = latticeOf(module);
  }

  /** The type of the terms for values that one side gives this type. */
  of(side: Side, type: ValType): ValType {
    if (!isRef(type)) return bitsType(type);
    const heap = heapOf(type);
    const name = heap >= 0 ? nameOf(side, 'type', heap) : heap === Heap.extern ? Heap.any : heap;
    // Only function types are ever added.
    return refType(isBottom(type) ? Heap.none : name < this.module.types.length ? name : Heap.func, isNullable(type));
  }

  isWithin(type: ValType, wider: ValType): boolean {
    return isBottom(type) ? !isNullable(type) || isNullable(wider) : this.lattice.matches(type, wider);
  }

  meet(a: ValType, b: ValType): ValType {
    const both = isBottom(a) || isBottom(b) ? NULL : this.lattice.meet(a, b);
    return refType(isBottom(both) ? Heap.none : heapOf(both), isNullable(a) && isNullable(b));
  }

  join(a: ValType, b: ValType): ValType {
    if (isBottom(a) || isBottom(b)) return refType(heapOf(isBottom(a) ? b : a), isNullable(a) || isNullable(b));
    if (this.lattice.top(heapOf(a)) !== this.lattice.top(heapOf(b))) throw new Undecided('a value has no type');
    return this.lattice.join(a, b);
  }

  /** Whether a value of `type` is a `target`, if the type tells. An exact type has no values of its subtypes. */
  decide(type: ValType, isExact: boolean, target: ValType): boolean | undefined {
    if (this.isWithin(type, target)) return true;
    return isExact || this.meet(type, target) === NOTHING ? false : undefined;
  }

  /** The highest type that declares a field. Fields are apart unless that is the same for both. */
  declarerOf(type: number, field: number): number {
    const [parent] = this.module.types[type].supertypes;
    return parent !== undefined && field < this.module.types[parent].fields.length
      ? this.declarerOf(parent, field)
      : type;
  }
}
