/**
 * Finds the tables in a run of data, and a filter for each. The Viterbi algorithm cuts the data into regions by the
 * estimates, and the real compressor then judges the likeliest filters for each region, and where its edges lie.
 */
import { CELL_BYTES, estimateCells } from './estimate.js';
import { type Filter, filtered, MAX_STRIDE, NO_FILTER, type Region } from './filters.js';

/** About what the call that undoes one filter takes. */
const CALL_BYTES = 7;
/** The estimates are rough, so a change of filter must save several times its cost. */
const SWITCH_BITS = 200;
const MIN_TABLE_BYTES = 128;
/** Bounds the memory for estimates, and the time of one trial. */
const MAX_TABLE_BYTES = 0x40000;
const FILTERS_TO_TRY = 4;
/** The bytes before and after a region that a trial compresses with it. */
const [BEFORE, AFTER] = [3000, 500];
/** Trials of edges compress the region many times, so only short regions get them. */
const MAX_BYTES_TO_TRIM = 0x6000;
const EDGE_MOVES = [
  ['start', -64],
  ['start', -16],
  ['end', -32],
  ['end', 16],
] as const;

function isText(bytes: Uint8Array, start: number): boolean {
  const cell = bytes.subarray(start, start + CELL_BYTES);
  return cell.filter((byte) => byte >= 0x20 && byte < 0x7f).length >= CELL_BYTES - 4;
}

/** The stretches of whole cells that hold no long text. `address` is that of `bytes[0]`, which aligns the cells. */
function stretchesOf(bytes: Uint8Array, address: number): [start: number, end: number][] {
  const stretches: [number, number][] = [];
  let start = Math.ceil((address + MAX_STRIDE) / CELL_BYTES) * CELL_BYTES - address;
  for (let at = start; start < bytes.length; at += CELL_BYTES) {
    const isEnd = at + CELL_BYTES > bytes.length || [0, 1, 2].every((cell) => isText(bytes, at + cell * CELL_BYTES));
    if (!isEnd && at - start < MAX_TABLE_BYTES) continue;
    if (at - start >= MIN_TABLE_BYTES) stretches.push([start, at]);
    start = isEnd ? at + CELL_BYTES : at;
  }
  return stretches;
}

/** By cell: which row of `costs` it takes on the cheapest path. */
function cheapestPath(costs: readonly Float32Array[]): Uint8Array {
  const cells = costs[0].length;
  const totals = costs.map((_, row): number => (row === 0 ? 0 : SWITCH_BITS));
  const cameFrom = new Uint8Array(cells * costs.length);
  let best = 0;
  for (let cell = 0; cell < cells; cell++) {
    const [from, least] = [best, totals[best]];
    for (let row = 0; row < costs.length; row++) {
      const switched = least + (row === 0 ? 0 : SWITCH_BITS);
      cameFrom[cell * costs.length + row] = totals[row] <= switched ? row : from;
      totals[row] = Math.min(totals[row], switched) + costs[row][cell];
    }
    best = totals.indexOf(Math.min(...totals));
  }
  const path = new Uint8Array(cells);
  for (let cell = cells - 1; cell >= 0; best = cameFrom[cell-- * costs.length + best]) path[cell] = best;
  return path;
}

export interface Table {
  start: number;
  end: number;
  /** The likeliest first. */
  filters: Filter[];
  /** The bytes that the first is estimated to save. */
  estimatedSaving: number;
}

export function findTables(bytes: Uint8Array, address: number, filters: readonly Filter[]): Table[] {
  const choices = [NO_FILTER, ...filters];
  return stretchesOf(bytes, address).flatMap(([start, end]) => {
    const costs = choices.map((filter) => estimateCells(bytes, { start, end, filter }));
    const path = cheapestPath(costs);
    const tables: Table[] = [];
    for (let first = 0, last = 1; first < path.length; first = last++) {
      while (path[last] === path[first]) last++;
      if (path[first] === 0) continue;
      const sums = costs.map((cells) => cells.subarray(first, last).reduce((sum, bits) => sum + bits, 0));
      const ranked = [...filters.keys()].sort((a, b) => sums[a + 1] - sums[b + 1]).slice(0, FILTERS_TO_TRY);
      const estimatedSaving = (sums[0] - sums[path[first]] - SWITCH_BITS) / 8;
      const [from, to] = [first, last].map((cell) => start + cell * CELL_BYTES);
      tables.push({ start: from, end: to, filters: ranked.map((at) => filters[at]), estimatedSaving });
    }
    return tables;
  });
}

interface Trials {
  sizeOf(bytes: Uint8Array): number;
  /** The longest region that may be transposed. */
  scratchBytes: number;
}

/** Gives the data as it is to be stored, and the regions to restore, in order. */
export function applyFilters(
  bytes: Uint8Array,
  tables: readonly Table[],
  { sizeOf, scratchBytes }: Trials,
): { stored: Uint8Array; regions: Region[] } {
  const stored = bytes.slice();
  const regions: Region[] = [];
  for (const { start, end, filters } of tables) {
    const [from, to] = [Math.max(0, start - BEFORE), Math.min(bytes.length, end + AFTER)];
    const floor = Math.max(regions.at(-1)?.end ?? 0, MAX_STRIDE, from);
    let best: { region?: Region; size: number } = { size: sizeOf(stored.subarray(from, to)) };
    const improves = (region: Region): boolean => {
      const { difference, transposed } = region.filter;
      const length = region.end - region.start;
      if (region.start < floor || region.end > to || length <= MAX_STRIDE) return false;
      if (transposed && length > scratchBytes) return false;
      const trial = stored.slice(from, to);
      trial.set(filtered(bytes, region), region.start - from);
      const size = sizeOf(trial) + CALL_BYTES * (Number(difference !== undefined) + Number(transposed));
      if (size >= best.size) return false;
      best = { region, size };
      return true;
    };
    for (const filter of filters) improves({ start: Math.max(start, floor), end, filter });
    // The estimates take some rows to learn a table, so they place its start late.
    for (const [edge, step] of end - start <= MAX_BYTES_TO_TRIM ? EDGE_MOVES : []) {
      for (let moves = 0; best.region && moves < 4 && improves({ ...best.region, [edge]: best.region[edge] + step }); )
        moves++;
    }
    if (!best.region) continue;
    stored.set(filtered(bytes, best.region), best.region.start);
    regions.push(best.region);
  }
  return { stored, regions };
}
