/**
 * Reversible filters that make a table of numbers compress better. `decoder.ts` undoes them.
 *
 *   100, 7, 102, 7, 104, 7   →   less the value before: 100, 7, 2, 0, 2, 0   →   by columns: 100, 2, 2, 7, 0, 0
 */

/** How a value is told from the one a row before it. */
export type Difference = 'sub8' | 'sub16' | 'sub32' | 'xor32';

export interface Filter {
  /** The bytes in one row of the table. */
  stride: number;
  difference: Difference | undefined;
  /** Whether all first bytes of the rows come first, then all second bytes, and so on. */
  transposed: boolean;
}

/** A filter on the bytes from `start` up to `end`. The length is a multiple of 4, and a row comes before `start`. */
export interface Region {
  start: number;
  end: number;
  filter: Filter;
}

export const WIDTHS: Readonly<Record<Difference, number>> = { sub8: 1, sub16: 2, sub32: 4, xor32: 4 };
export const MAX_STRIDE = 48;

function filtersOf(stride: number): Filter[] {
  const differences: (Difference | undefined)[] = [undefined, 'sub8'];
  if (stride % 2 === 0 && stride <= 8) differences.push('sub16');
  if (stride % 4 === 0) differences.push('sub32');
  // In the table of a CRC, neighbours differ by one of only a few values.
  if (stride === 4 || stride === 8) differences.push('xor32');
  return differences.flatMap((difference) => [
    ...(difference && stride <= 16 ? [{ stride, difference, transposed: false }] : []),
    ...(stride > 1 ? [{ stride, difference, transposed: true }] : []),
  ]);
}

export const NO_FILTER: Filter = { stride: 1, difference: undefined, transposed: false };
export const FILTERS: readonly Filter[] = [1, 2, 3, 4, 6, 8, 12, 16, 20, 24, 28, 32, MAX_STRIDE].flatMap(filtersOf);

/** The region's bytes after the difference, and before any transposition. */
export function differencesOf(bytes: Uint8Array, { start, end, filter: { stride, difference } }: Region): Uint8Array {
  const result = bytes.slice(start, end);
  if (!difference) return result;
  const width = WIDTHS[difference];
  for (let at = start, borrow = 0; at < end; at++) {
    const earlier = bytes[at - stride];
    const value = bytes[at] - earlier - ((at - start) % width === 0 ? 0 : borrow);
    borrow = Number(value < 0);
    result[at - start] = difference === 'xor32' ? bytes[at] ^ earlier : value;
  }
  return result;
}

/** What is stored in the place of the region's bytes. */
export function filtered(bytes: Uint8Array, region: Region): Uint8Array {
  const rows = differencesOf(bytes, region);
  const { stride, transposed } = region.filter;
  if (!transposed) return rows;
  const columns = new Uint8Array(rows.length);
  for (let column = 0, next = 0; column < stride; column++) {
    for (let at = column; at < rows.length; at += stride) columns[next++] = rows[at];
  }
  return columns;
}
