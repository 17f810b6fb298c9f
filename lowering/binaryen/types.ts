/** A module's types as Binaryen's. */
import type { TypeDef } from '../../src/wasm/module.js';
import {
  F32,
  F64,
  Heap,
  heapOf,
  I8,
  I16,
  I32,
  I64,
  isNullable,
  isRef,
  unpacked,
  V128,
  type ValType,
  VOID,
} from '../../src/wasm/types.js';
import { type Binaryen, withModule } from './load.js';

let abstractHeaps: Map<number, number> | undefined;

/** The API has no name for some of them, such as `exn`, so they are read from text. */
function abstractHeapsOf(binaryen: Binaryen): Map<number, number> {
  const globals = (): string[] => Object.keys(Heap).map((name) => `(import "" "" (global (ref null ${name})))`);
  abstractHeaps ??= withModule(
    () => binaryen.parseText(`(module ${globals().join('')})`),
    (module) => {
      const heapAt = (at: number): number =>
        binaryen.getHeapType(binaryen.getGlobalInfo(module.getGlobalByIndex(at)).type);
      return new Map(Object.values(Heap).map((heap, at) => [heap, heapAt(at)]));
    },
  );
  return abstractHeaps;
}

/** Built when a defined type is first named, which most modules never do. Binaryen's types outlive its modules. */
const definedHeaps = new WeakMap<readonly TypeDef[], number[]>();

export class BinaryenTypes {
  private readonly known: Map<ValType, number>;

  constructor(
    private readonly binaryen: Binaryen,
    private readonly definitions: readonly TypeDef[],
  ) {
    const { none, i32, i64, f32, f64, v128 } = binaryen;
    this.known = new Map([
      [VOID, none],
      [I32, i32],
      [I64, i64],
      [F32, f32],
      [F64, f64],
      [V128, v128],
    ]);
  }

  of(type: ValType): number {
    if (!this.known.has(type))
      this.known.set(type, this.binaryen.getTypeFromHeapType(this.heap(heapOf(type)), isNullable(type)));
    return this.known.get(type) as number;
  }

  tuple(types: readonly ValType[]): number {
    return types.length > 1 ? this.binaryen.createType(types.map((type) => this.of(type))) : this.of(types[0] ?? VOID);
  }

  heap(heap: number): number {
    if (heap < 0) return abstractHeapsOf(this.binaryen).get(heap) as number;
    const { definitions } = this;
    // The list may have grown in place.
    if (definedHeaps.get(definitions)?.length !== definitions.length) definedHeaps.set(definitions, this.define());
    return (definedHeaps.get(definitions) as number[])[heap];
  }

  private define(): number[] {
    const { binaryen, definitions } = this;
    const builder = new binaryen.TypeBuilder(definitions.length);
    const inProgress = (type: ValType): number =>
      isRef(type) && heapOf(type) >= 0
        ? builder.getTempRefType(builder.getTempHeapType(heapOf(type)), isNullable(type))
        : this.of(type);
    const tuple = (types: readonly ValType[]): number =>
      types.length > 1 ? builder.getTempTupleType(types.map(inProgress)) : inProgress(types[0] ?? VOID);
    definitions.forEach(({ kind, params, results, fields, final, supertypes, groupStart, groupSize }, index) => {
      const stored = fields.map(({ type, mutable }) => ({
        type: inProgress(unpacked(type)),
        packedType: type === I8 ? binaryen.i8 : type === I16 ? binaryen.i16 : binaryen.notPacked,
        mutable,
      }));
      if (kind === 'func') builder.setSignatureType(index, tuple(params), tuple(results));
      else if (kind === 'struct') builder.setStructType(index, stored);
      else builder.setArrayType(index, stored[0].type, stored[0].packedType, stored[0].mutable);
      if (!final) builder.setOpen(index);
      for (const parent of supertypes) builder.setSubType(index, builder.getTempHeapType(parent));
      if (groupStart === index && groupSize > 1) builder.createRecGroup(index, groupSize);
    });
    return builder.buildAndDispose();
  }
}
