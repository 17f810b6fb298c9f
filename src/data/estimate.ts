/**
 * A quick guess at what a compressor pays for each part of filtered data. A byte is cheap if it is frequent among the
 * latest of its column, or if it followed the same bytes the last time that those came.
 */
import { differencesOf, type Region } from './filters.js';

/** The unit in which regions are chosen. */
export const CELL_BYTES = 32;
const RECENT = 128;
const MATCH_BITS = 0.4;
/** A compressor pays for a new command wherever a copy ends. */
const BROKEN_MATCH_BITS = 5;
const HASH_BITS = 16;
const BITS_BY_COUNT = Float32Array.from({ length: RECENT + 1 }, (_, count) =>
  Math.min(8.2, Math.log2((RECENT + 12) / (count + 0.05))),
);

/** The bits of each cell of the region. Its length is a multiple of a cell's. */
export function estimateCells(bytes: Uint8Array, region: Region): Float32Array {
  const values = differencesOf(bytes, region);
  const columns = region.filter.transposed ? region.filter.stride : 1;
  const cells = new Float32Array(values.length / CELL_BYTES);
  const hashBits = Math.min(HASH_BITS, 33 - Math.clz32(values.length));
  const followers = new Int16Array(2 ** hashBits).fill(-1);
  const counts = new Uint8Array(0x100);
  for (let column = 0; column < columns; column++) {
    counts.fill(0);
    let history = 0;
    let wasMatch = false;
    for (let at = column; at < values.length; at += columns) {
      const value = values[at];
      const slot = Math.imul(history, 0x2c1b3c6d) >>> (32 - hashBits);
      const isMatch = followers[slot] === value;
      const bits = isMatch ? MATCH_BITS : BITS_BY_COUNT[counts[value]] + (wasMatch ? BROKEN_MATCH_BITS : 0);
      cells[Math.floor(at / CELL_BYTES)] += bits;
      followers[slot] = value;
      history = (history << 8) | value;
      wasMatch = isMatch;
      if (at >= RECENT * columns) counts[values[at - RECENT * columns]]--;
      counts[value]++;
    }
  }
  return cells;
}
