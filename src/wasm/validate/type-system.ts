/** A module's defined types: whether they are well formed, and which types match which. */
import { LIMITS } from '../limits.js';
import type { Field, TypeDef } from '../module.js';
import { Heap, type HeapType, heapOf, isNullable, isRef, type ValType } from '../types.js';
import { checkLimit, entryAt, invalid } from './invalid.js';
import { typeIdentities } from './type-identity.js';

/** The type of an operand in unreachable code. It matches every type. */
export const UNKNOWN: ValType = 0;
/** What such an operand refers to, once it is known to be a reference. */
export const UNKNOWN_HEAP: HeapType = -0x40;

const PARENTS = new Map<HeapType, HeapType>([
  [Heap.i31, Heap.eq],
  [Heap.struct, Heap.eq],
  [Heap.array, Heap.eq],
  [Heap.eq, Heap.any],
]);

/** The bottom of each hierarchy, with its top. */
const BOTTOMS = new Map<HeapType, HeapType>([
  [Heap.none, Heap.any],
  [Heap.nofunc, Heap.func],
  [Heap.noextern, Heap.extern],
  [Heap.noexn, Heap.exn],
]);

export class TypeSystem {
  private readonly identities: number[];

  /** Throws unless the types are valid. */
  constructor(private readonly types: readonly TypeDef[]) {
    checkLimit(types.length, LIMITS.types, 'types');
    const depths: number[] = [];
    types.forEach(({ params, results, fields, supertypes, groupStart, groupSize }, index) => {
      for (const list of [params, results, fields.map(({ type }) => type)]) {
        checkLimit(list.length, LIMITS.operands, 'parameters, results or fields in a type');
        for (const type of list) this.checkValType(type, groupStart + groupSize);
      }
      if (supertypes.length > 1 || supertypes[0] >= index) invalid(`type ${index} has an unknown or second supertype`);
      depths.push(supertypes.length === 0 ? 0 : depths[supertypes[0]] + 1);
      checkLimit(depths[index], LIMITS.supertypes, 'supertypes above a type');
    });
    this.identities = typeIdentities(types);
    types.forEach((type, index) => {
      const fits = type.supertypes.every((parent) => this.extends(type, types[parent]));
      if (!fits) invalid(`type ${index} does not match its supertype`);
    });
  }

  checkValType(type: ValType, typeCount = this.types.length): void {
    if (isRef(type) && heapOf(type) >= typeCount) invalid(`unknown type ${heapOf(type)}`);
  }

  definition(index: number, kind: TypeDef['kind']): TypeDef {
    const type = entryAt(this.types, index, 'type');
    return type.kind === kind ? type : invalid(`type ${index} is not of the kind ${kind}`);
  }

  matches(actual: ValType, expected: ValType): boolean {
    if (actual === expected || actual === UNKNOWN) return true;
    if (!isRef(actual) || !isRef(expected) || (isNullable(actual) && !isNullable(expected))) return false;
    return this.heapMatches(heapOf(actual), heapOf(expected));
  }

  allMatch(actual: readonly ValType[], expected: readonly ValType[]): boolean {
    return actual.length === expected.length && actual.every((type, at) => this.matches(type, expected[at]));
  }

  /** The top of the hierarchy that a heap type belongs to. */
  top(heap: HeapType): HeapType {
    const abstract = heap < 0 ? heap : Heap[this.types[heap].kind];
    return BOTTOMS.get(abstract) ?? (PARENTS.has(abstract) ? Heap.any : abstract);
  }

  private parent(heap: HeapType): HeapType | undefined {
    return heap < 0 ? PARENTS.get(heap) : (this.types[heap].supertypes[0] ?? Heap[this.types[heap].kind]);
  }

  private heapMatches(actual: HeapType, expected: HeapType): boolean {
    if (actual === UNKNOWN_HEAP) return true;
    if (BOTTOMS.has(actual)) return this.top(actual) === this.top(expected);
    const identity = (heap: HeapType): number => (heap < 0 ? heap : this.identities[heap]);
    for (let heap: HeapType | undefined = actual; heap !== undefined; heap = this.parent(heap)) {
      if (identity(heap) === identity(expected)) return true;
    }
    return false;
  }

  private fieldMatches(field: Field, parent: Field): boolean {
    if (field.mutable !== parent.mutable || !this.matches(field.type, parent.type)) return false;
    return !field.mutable || this.matches(parent.type, field.type);
  }

  private extends(type: TypeDef, parent: TypeDef): boolean {
    return (
      !parent.final &&
      type.kind === parent.kind &&
      this.allMatch(parent.params, type.params) &&
      this.allMatch(type.results, parent.results) &&
      type.fields.length >= parent.fields.length &&
      parent.fields.every((field, at) => this.fieldMatches(type.fields[at], field))
    );
  }
}
