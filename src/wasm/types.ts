/**
 * A value type as one number, so that types compare with `===`.
 * Types with a one-byte encoding are that byte; `refType` packs the other references above 0x100.
 */
export type ValType = number;

export const I32: ValType = 0x7f;
export const I64: ValType = 0x7e;
export const F32: ValType = 0x7d;
export const F64: ValType = 0x7c;
export const V128: ValType = 0x7b;
/** Packed storage types, for struct and array fields only. */
export const I8: ValType = 0x78;
export const I16: ValType = 0x77;
export const FUNCREF: ValType = 0x70;
export const EXTERNREF: ValType = 0x6f;
/** No value: the empty block type, and the type of an instruction without a result. */
export const VOID: ValType = 0x40;

/** A type index, or one of the negative numbers in `Heap`. */
export type HeapType = number;

export const Heap = {
  noexn: -0x0c,
  nofunc: -0x0d,
  noextern: -0x0e,
  none: -0x0f,
  func: -0x10,
  extern: -0x11,
  any: -0x12,
  eq: -0x13,
  i31: -0x14,
  struct: -0x15,
  array: -0x16,
  exn: -0x17,
} as const;

const LONG_REF = 0x100;

export function isAbstractHeap(heap: HeapType): boolean {
  return heap >= Heap.exn && heap <= Heap.noexn;
}

export function refType(heap: HeapType, nullable: boolean): ValType {
  return nullable && heap < 0 ? heap + 0x80 : LONG_REF + (heap + 0x40) * 2 + Number(nullable);
}

export function isRef(type: ValType): boolean {
  return type >= LONG_REF || isAbstractHeap(type - 0x80);
}

export function heapOf(type: ValType): HeapType {
  return type < LONG_REF ? type - 0x80 : Math.floor((type - LONG_REF) / 2) - 0x40;
}

/** False only for non-nullable references, which are the types that have no default value. */
export function isNullable(type: ValType): boolean {
  return type < LONG_REF || type % 2 === 1;
}

export function orNull(type: ValType): ValType {
  return refType(heapOf(type), true);
}

export function notNull(type: ValType): ValType {
  return refType(heapOf(type), false);
}

/** The type of the values that a field of this storage type takes and gives. */
export function unpacked(type: ValType): ValType {
  return type === I8 || type === I16 ? I32 : type;
}

export function hasOneByteForm(type: ValType): boolean {
  return type < LONG_REF;
}

export const NUMBER_TYPES: Readonly<Record<string, ValType>> = { i32: I32, i64: I64, f32: F32, f64: F64, v128: V128 };

export function typeName(type: ValType): string {
  if (!isRef(type)) return Object.keys(NUMBER_TYPES).find((name) => NUMBER_TYPES[name] === type) ?? 'void';
  const heap = heapOf(type);
  const name = Object.entries(Heap).find(([, code]) => code === heap)?.[0] ?? heap;
  return `(ref ${isNullable(type) ? 'null ' : ''}${name})`;
}

export interface Signature {
  readonly params: readonly ValType[];
  readonly results: readonly ValType[];
}

/** `VOID`, a single result type, or `~index` (a negative number) for a function type. */
export type BlockType = number;

/** The proposals beyond WebAssembly 1.0. */
export type Feature =
  | 'mutable-globals'
  | 'sign-ext'
  | 'nontrapping-float-to-int'
  | 'bulk-memory-opt'
  | 'bulk-memory'
  | 'reference-types'
  | 'multivalue'
  | 'simd'
  | 'relaxed-simd'
  | 'threads'
  | 'tail-call'
  | 'legacy-exceptions'
  | 'exnref'
  | 'tags'
  | 'function-references'
  | 'gc'
  | 'memory64'
  | 'multi-memory'
  | 'extended-const'
  | 'wide-arithmetic';
