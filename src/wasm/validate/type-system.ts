/** A module's defined types: whether they are well formed, and which types match which. */
import { LIMITS } from '../limits.js';
import type { Field, TypeDef } from '../module.js';
import { TypeLattice } from '../type-lattice.js';
import { type HeapType, heapOf, isRef, type ValType } from '../types.js';
import { checkLimit, entryAt, invalid } from './invalid.js';

/** The type of an operand in unreachable code. It matches every type. */
export const UNKNOWN: ValType = 0;
/** What such an operand refers to, once it is known to be a reference. */
export const UNKNOWN_HEAP: HeapType = -0x40;

export class TypeSystem extends TypeLattice {
  /** Throws unless the types are valid. */
  constructor(types: readonly TypeDef[]) {
    super(types);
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

  override matches(actual: ValType, expected: ValType): boolean {
    return actual === UNKNOWN || super.matches(actual, expected);
  }

  allMatch(actual: readonly ValType[], expected: readonly ValType[]): boolean {
    return actual.length === expected.length && actual.every((type, at) => this.matches(type, expected[at]));
  }

  protected override heapMatches(actual: HeapType, expected: HeapType): boolean {
    return actual === UNKNOWN_HEAP || super.heapMatches(actual, expected);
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
