/**
 * A segment that does not fit ends instantiation with a trap, and what earlier segments wrote stays. A function that one
 * of them put in an imported table can still be called, and then finds the later segments neither written nor dropped.
 */
import { importCount, type Module, PAGE_BYTES } from '../wasm/module.js';
import { constantOffset } from './addresses.js';

/** False if the segment is active and may lie outside its table. */
export function elementsFit({ elements, tables }: Module, id: number): boolean {
  const { table, offset, items } = elements[id];
  return !offset || (constantOffset(offset) ?? Infinity) + items.length <= Number(tables[table].min);
}

/** False if the segment is active and may lie outside its memory. */
export function dataFits({ data, memories }: Module, id: number): boolean {
  const { memory, offset, bytes } = data[id];
  return !offset || (constantOffset(offset) ?? Infinity) + bytes.length <= Number(memories[memory].min) * PAGE_BYTES;
}

/** The first element segment that hands the host a reference during instantiation, or -1. */
function firstExposing(module: Module): number {
  const imported = importCount(module, 'table');
  return module.elements.findIndex(({ table, offset, items }) => offset && table < imported && items.length > 0);
}

/** How many element segments are sure to have been handled whenever a function runs. */
export function settledElementCount(module: Module): number {
  const exposing = firstExposing(module);
  const failing = exposing < 0 ? -1 : module.elements.findIndex((_, id) => id > exposing && !elementsFit(module, id));
  return failing < 0 ? module.elements.length : failing;
}

/** Whether a function may run although some segments were never handled, and the start function never ran. */
export function mayRunUnfinished(module: Module): boolean {
  if (firstExposing(module) < 0) return false;
  return settledElementCount(module) < module.elements.length || module.data.some((_, id) => !dataFits(module, id));
}
