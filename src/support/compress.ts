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

/** For short trials. A window that only just holds the bytes is quicker to set up. */
export function sizeUnderSync(goal: Exclude<Goal, 'raw'>, bytes: Uint8Array): number {
  if (goal === 'gzip') return gzipSync(bytes, { level: 9 }).length;
  const windowBits = Math.min(22, Math.max(10, 33 - Math.clz32(bytes.length)));
  return brotliCompressSync(bytes, { params: { [constants.BROTLI_PARAM_LGWIN]: windowBits } }).length;
}

export async function sizesOf(bytes: Uint8Array): Promise<Sizes> {
  const [gzip, brotli] = await Promise.all([sizeUnder('gzip', bytes), sizeUnder('brotli', bytes)]);
  return { raw: bytes.length, gzip, brotli };
}

export type Measure = (bytes: Uint8Array) => Promise<Sizes>;

/** Like `sizesOf`, but the same bytes are compressed only once. */
export function rememberingMeasure(): Measure {
  const known: { bytes: Uint8Array; sizes: Promise<Sizes> }[] = [];
  return (bytes) => {
    const same = known.find((each) => Buffer.compare(each.bytes, bytes) === 0);
    if (!same) known.push({ bytes, sizes: sizesOf(bytes) });
    return (same ?? known[known.length - 1]).sizes;
  };
}
