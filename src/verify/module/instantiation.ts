/**
 * What instantiation does, for any imports: it writes the element segments and then the data segments, in order, and
 * ends with a trap at the first one that does not fit. What was written until then stays.
 */
import type { Instr } from '../../wasm/instr.js';
import { importCount, PAGE_BYTES } from '../../wasm/module.js';
import { addressOf, type Constant, type Constants } from './constants.js';
import type { EditedModule } from './uses.js';

/** An active segment. */
export interface Write {
  space: 'table' | 'memory';
  target: number;
  isImported: boolean;
  segment: number;
  offset: Constant;
  /** Undefined if it may not fit, and so may trap. */
  start: number | undefined;
  length: number;
}

export interface Instantiation {
  /** In order, without the empty ones that cannot trap. */
  writes: Write[];
  /**
   * By segment: at how many places, before it is done with, instantiation may trap although the host already holds a
   * function from an imported table. That function can then still be called, and finds the segment unwritten and undropped.
   */
  stopsBefore: Record<'elem' | 'data', number[]>;
}

export function instantiationOf(module: EditedModule, constants: Constants): Instantiation {
  const writes: Write[] = [];
  const imported = { table: importCount(module, 'table'), memory: importCount(module, 'memory') };
  let [stops, isExposed] = [0, false];
  const add = (space: Write['space'], target: number, segment: number, code: Instr[], length: number): void => {
    const size =
      space === 'table' ? Number(module.tables[target].min) : Number(module.memories[target].min) * PAGE_BYTES;
    const offset = constants.of(code);
    const address = addressOf(offset);
    const fits = address !== undefined && address + length <= Math.min(size, Number.MAX_SAFE_INTEGER);
    if (fits && length === 0) return;
    const isImported = target < imported[space];
    writes.push({ space, target, isImported, segment, offset, start: fits ? address : undefined, length });
    if (isExposed && !fits) stops++;
    isExposed ||= space === 'table' && isImported && length > 0;
  };
  const elem = module.elements.map(({ table, offset, items }, segment) => {
    if (offset && !module.removed?.elem.has(segment)) add('table', table, segment, offset, items.length);
    return stops;
  });
  const data = module.data.map(({ memory, offset, bytes }, segment) => {
    if (offset && !module.removed?.data.has(segment)) add('memory', memory, segment, offset, bytes.length);
    return stops;
  });
  return { writes, stopsBefore: { elem, data } };
}

/** Writes that cannot trap, and whose targets are all apart. So only what they leave behind can be seen, not their order. */
export interface Phase {
  /** The write that may trap, and comes before them. */
  opener: Write | undefined;
  writes: Write[];
}

/** A new phase starts at each write that may trap, and where one imported target follows another, since two may be one. */
export function phasesOf(writes: readonly Write[]): Phase[] {
  const phases: Phase[] = [{ opener: undefined, writes: [] }];
  const lastImported: Partial<Record<Write['space'], number>> = {};
  for (const write of writes) {
    const { space, target, isImported, start } = write;
    const mayAlias = isImported && (lastImported[space] ?? target) !== target;
    if (isImported) lastImported[space] = target;
    if (start === undefined || mayAlias) phases.push({ opener: start === undefined ? write : undefined, writes: [] });
    if (start !== undefined) phases[phases.length - 1].writes.push(write);
  }
  return phases;
}
