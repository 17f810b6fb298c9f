/** Where instantiation may stop with a trap, after the host has got hold of a function that it can still call. */
import type { Instr } from '../../wasm/instr.js';
import { importCount, type Module } from '../../wasm/module.js';
import { O } from '../../wasm/ops.js';
import { type EditedModule, segmentsOf } from './uses.js';

/** The value of an offset that is a constant, or a chain of globals that ends in one. */
export function startOf({ globals }: Module, offset: readonly Instr[]): number | undefined {
  let code: readonly Instr[] | undefined = offset;
  while (code?.length === 2 && code[0].op === O.globalGet) code = globals[code[0].index].init;
  if (code?.length !== 2) return undefined;
  const [{ op, constant }] = code;
  return Number(BigInt.asUintN(op === O.i32Const ? 32 : 64, BigInt(constant)));
}

/** For each of `segmentsOf`: how many such places lie between the start of instantiation and the end of its writes. */
export function stopsBefore(module: EditedModule): number[] {
  const imported = importCount(module, 'table');
  let [stops, isExposed] = [0, false];
  return segmentsOf(module).map(({ table, offset, items }) => {
    if (!offset) return stops;
    const end = (startOf(module, offset) ?? Infinity) + items.length;
    if (isExposed && end > module.tables[table].min) stops++;
    isExposed ||= table < imported && items.length > 0;
    return stops;
  });
}
