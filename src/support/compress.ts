/** The real compressors. They run on Node's thread pool, so several can work at once. */
import { promisify } from 'node:util';
import { brotliCompress, brotliCompressSync, constants, gzip, gzipSync } from 'node:zlib';
import type { Goal } from '../options.js';
import type { Sizes } from '../result.js';

export async function sizeUnder(goal: Goal, bytes: Uint8Array): Promise<number> {
  if (goal === 'raw') return bytes.length;
  const compressed = goal === 'gzip' ? promisify(gzip)(bytes, { level: 9 }) : promisify(brotliCompress)(bytes);
  return (await compressed).length;
}

/** For choosing between two forms of much code: brotli at a quality that finds nearly the same repeats in a tenth of the time. */
export async function quickSizeUnder(goal: Goal, bytes: Uint8Array): Promise<number> {
  if (goal !== 'brotli') return sizeUnder(goal, bytes);
  const params = { [constants.BROTLI_PARAM_QUALITY]: 7, [constants.BROTLI_PARAM_SIZE_HINT]: bytes.length };
  return (await promisify(brotliCompress)(bytes, { params })).length;
}

/** For short trials. A window that only just holds the bytes is quicker to set up. */
export function sizeUnderSync(goal: Exclude<Goal, 'raw'>, bytes: Uint8Array): number {
  if (goal === 'gzip') return gzipSync(bytes, { level: 9 }).length;
  const windowBits = Math.min(22, Math.max(10, 33 - Math.clz32(bytes.length)));
  return brotliCompressSync(bytes, { params: { [constants.BROTLI_PARAM_LGWIN]: windowBits } }).length;
}

/** Remembers what it has measured, so that one run compresses the same bytes only once. */
export class CompressedSizes {
  private readonly known: { goal: Goal; bytes: Uint8Array; size: Promise<number> }[] = [];

  under(goal: Goal, bytes: Uint8Array): Promise<number> {
    const same = this.known.find((each) => each.goal === goal && Buffer.compare(each.bytes, bytes) === 0);
    if (!same) this.known.push({ goal, bytes, size: sizeUnder(goal, bytes) });
    return (same ?? this.known[this.known.length - 1]).size;
  }

  async all(bytes: Uint8Array): Promise<Sizes> {
    const [brotli, gzip] = await Promise.all([this.under('brotli', bytes), this.under('gzip', bytes)]);
    return { raw: bytes.length, gzip, brotli };
  }
}

export function sizesOf(bytes: Uint8Array): Promise<Sizes> {
  return new CompressedSizes().all(bytes);
}
