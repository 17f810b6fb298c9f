/**
 * A Binaryen module that holds only the functions being lowered, so that workers need not read the user's module.
 *
 * What a body names outside itself (a function, a global) is imported. An instruction that names a type, a table or a
 * segment, or that has no builder, is built as a call to a stand-in import of the same signature. `restore` turns the
 * written indices back into the original instructions.
 */
import { type Instr, withFields } from '../../src/wasm/instr.js';
import type { Declarations } from '../../src/wasm/module.js';
import { O, type Op, VARYING } from '../../src/wasm/ops.js';
import { signatureOf } from '../../src/wasm/signature.js';
import { EXTERNREF, F32, F64, FUNCREF, I32, I64, type Signature, V128, type ValType } from '../../src/wasm/types.js';
import { type Binaryen, type BinaryenModule, type Builder, builderAt, type Expression } from './load.js';

/** Binaryen's name for an instruction: `i32.trunc_f32_s` is `i32.trunc_s.f32`, and `i32.wrap_i64` is `i32.wrap`. */
function builderPath({ name, immediate }: Op): string {
  if (immediate === 'f32' || immediate === 'f64') return `${name}_bits`;
  return name
    .replace(/\.(trunc|convert)(_sat)?_([if](?:32|64))_([su])$/, '.$1_$4$2.$3')
    .replace(/\.(wrap|extend|demote|promote|reinterpret)_[if](?:32|64)(_[su])?$/, '.$1$2');
}

export class ScratchModule {
  private readonly types: ReadonlyMap<ValType, number>;
  private readonly builders = new Map<Op, Builder | undefined>();
  /** The instruction that each imported function stands for, in the order of their indices. */
  private readonly standIns: Instr[] = [];
  private readonly standInNames = new Map<string, string>();
  private readonly globals: number[] = [];
  private readonly globalNames = new Map<number, string>();

  constructor(
    readonly binaryen: Binaryen,
    readonly module: BinaryenModule,
    readonly declarations: Declarations,
  ) {
    const { i32, i64, f32, f64, v128, funcref, externref } = binaryen;
    this.types = new Map([
      [I32, i32],
      [I64, i64],
      [F32, f32],
      [F64, f64],
      [V128, v128],
      [FUNCREF, funcref],
      [EXTERNREF, externref],
    ]);
    module.setMemory(1, 1);
  }

  /** References of other types are only ever made or tested here, so any reference type serves for them. */
  type(type: ValType): number {
    return this.types.get(type) ?? this.binaryen.funcref;
  }

  tuple(types: readonly ValType[]): number {
    if (types.length === 0) return this.binaryen.none;
    return types.length === 1 ? this.type(types[0]) : this.binaryen.createType(types.map((type) => this.type(type)));
  }

  /** Builds an instruction that is not control flow and touches no local. */
  build(each: Instr, signature: Signature, operands: Expression[]): Expression {
    const { module } = this;
    const { op, index, constant } = each;
    if (op === O.drop) return module.drop(operands[0]);
    if (op === O.select) return module.select(operands[2], operands[0], operands[1]);
    if (op === O.globalGet) return module.global.get(this.globalName(index), this.type(signature.results[0]));
    if (op === O.globalSet) return module.global.set(this.globalName(index), operands[0]);
    const builder = this.builderFor(op);
    if (builder && op.immediate === 'none') return builder(...operands);
    if (builder && operands.length === 0) return builder(constant);
    if (builder && index === 0 && signature.params[0] === I32) return builder(constant, 2 ** each.second, ...operands);
    return module.call(this.standInName(each, operands), operands, this.tuple(signature.results));
  }

  restore(written: Instr): Instr {
    if (written.op === O.call) return this.standIns[written.index];
    return written.op.space === 'global' ? withFields(written, { index: this.globals[written.index] }) : written;
  }

  private builderFor(op: Op): Builder | undefined {
    if (!this.builders.has(op)) {
      const isPlainAccess = op.immediate === 'memarg' && op.feature !== 'threads';
      const isPlain = op.immediate === 'none' || isPlainAccess || /^[if]\d\d\.const$/.test(op.name);
      const isNumeric = op.signature !== undefined && !op.signature.params.includes(VARYING);
      this.builders.set(op, isPlain && isNumeric ? builderAt(this.module, builderPath(op)) : undefined);
    }
    return this.builders.get(op);
  }

  private globalName(index: number): string {
    let name = this.globalNames.get(index);
    if (name === undefined) {
      name = `g${this.globals.push(index)}`;
      const { type, mutable } = this.declarations.globals[index];
      this.module.addGlobalImport(name, '', '', this.type(type), mutable);
      this.globalNames.set(index, name);
    }
    return name;
  }

  private standInName(each: Instr, operands: Expression[]): string {
    const { op, index, second, lane, constant, list } = each;
    const key = op === O.call ? `${index}` : [op.name, index, second, lane, constant, list].join();
    let name = this.standInNames.get(key);
    if (name === undefined) {
      name = `s${this.standIns.push(each)}`;
      const { results } = signatureOf(each, this.declarations) as Signature;
      const params = this.binaryen.createType(operands.map((operand) => this.binaryen.getExpressionType(operand)));
      this.module.addFunctionImport(name, '', '', params, this.tuple(results));
      this.standInNames.set(key, name);
    }
    return name;
  }
}
