/** Subtyping among a module's value types, with the least upper and greatest lower bounds of references. */
import type { TypeDef } from './module.js';
import { Heap, type HeapType, heapOf, isNullable, isRef, refType, type ValType } from './types.js';
import { typeIdentities } from './validate/type-identity.js';

const PARENTS = new Map<HeapType, HeapType>([
  [Heap.i31, Heap.eq],
  [Heap.struct, Heap.eq],
  [Heap.array, Heap.eq],
  [Heap.eq, Heap.any],
]);

/** The top of each hierarchy, by its bottom. */
const TOPS = new Map<HeapType, HeapType>([
  [Heap.none, Heap.any],
  [Heap.nofunc, Heap.func],
  [Heap.noextern, Heap.extern],
  [Heap.noexn, Heap.exn],
]);
const BOTTOMS = new Map([...TOPS].map(([bottom, top]) => [top, bottom]));

/** Whether a reference type has no value but null, or none at all. */
export function isBottom(type: ValType): boolean {
  return TOPS.has(heapOf(type));
}

/** The types that a local may have: from `least`, which takes all its values, to `most`, which suits all their users. */
export interface TypeRange {
  least: ValType;
  most: ValType;
}

export class TypeLattice {
  private identities: number[] | undefined;

  constructor(protected readonly types: readonly TypeDef[]) {}

  matches(actual: ValType, expected: ValType): boolean {
    if (actual === expected) return true;
    if (!isRef(actual) || !isRef(expected) || (isNullable(actual) && !isNullable(expected))) return false;
    return this.heapMatches(heapOf(actual), heapOf(expected));
  }

  /** The top of the hierarchy that a heap type belongs to. */
  top(heap: HeapType): HeapType {
    const abstract = this.abstract(heap);
    return TOPS.get(abstract) ?? (PARENTS.has(abstract) ? Heap.any : abstract);
  }

  bottom(heap: HeapType): HeapType {
    return BOTTOMS.get(this.top(heap)) as HeapType;
  }

  /** The narrowest type that has the values of both. They must be of one hierarchy. */
  join(a: ValType, b: ValType): ValType {
    if (a === b) return a;
    let heap = this.heapMatches(heapOf(a), heapOf(b)) ? heapOf(b) : heapOf(a);
    while (!this.heapMatches(heapOf(b), heap)) heap = this.parent(heap) as HeapType;
    return refType(heap, isNullable(a) || isNullable(b));
  }

  /** The type of the values that are in both. A type has one supertype, so unrelated ones share only null. */
  meet(a: ValType, b: ValType): ValType {
    if (a === b) return a;
    const [first, second] = [heapOf(a), heapOf(b)];
    const heap = this.heapMatches(first, second)
      ? first
      : this.heapMatches(second, first)
        ? second
        : this.bottom(first);
    return refType(heap, isNullable(a) && isNullable(b));
  }

  /** The types that are in both ranges, if there are any. */
  overlap(a: TypeRange, b: TypeRange): TypeRange | undefined {
    if (a.least === b.least && a.most === b.most) return a;
    if (!this.matches(a.least, b.most) || !this.matches(b.least, a.most)) return undefined;
    return { least: this.join(a.least, b.least), most: this.meet(a.most, b.most) };
  }

  /** Two indices may define one type. */
  isSameHeap(a: HeapType, b: HeapType): boolean {
    if (a === b || a < 0 || b < 0) return a === b;
    this.identities ??= typeIdentities(this.types);
    return this.identities[a] === this.identities[b];
  }

  protected heapMatches(actual: HeapType, expected: HeapType): boolean {
    if (actual === expected) return true;
    if (actual < 0 && TOPS.has(actual)) return this.top(actual) === this.top(expected);
    if (expected >= 0) return actual >= 0 && this.descends(actual, expected);
    for (let heap: HeapType | undefined = this.abstract(actual); heap !== undefined; heap = PARENTS.get(heap)) {
      if (heap === expected) return true;
    }
    return false;
  }

  private descends(actual: HeapType, expected: HeapType): boolean {
    for (let heap = actual; !this.isSameHeap(heap, expected); heap = this.types[heap].supertypes[0]) {
      if (this.types[heap].supertypes.length === 0) return false;
    }
    return true;
  }

  private abstract(heap: HeapType): HeapType {
    if (heap < 0) return heap;
    const { kind } = this.types[heap];
    return kind === 'struct' ? Heap.struct : kind === 'array' ? Heap.array : Heap.func;
  }

  private parent(heap: HeapType): HeapType | undefined {
    return heap < 0 ? PARENTS.get(heap) : (this.types[heap].supertypes[0] ?? this.abstract(heap));
  }
}

const lattices = new WeakMap<readonly TypeDef[], TypeLattice>();

/** The types must be valid, and must not change. */
export function latticeOf({ types }: { types: readonly TypeDef[] }): TypeLattice {
  if (!lattices.has(types)) lattices.set(types, new TypeLattice(types));
  return lattices.get(types) as TypeLattice;
}
