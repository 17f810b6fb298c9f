/** The real compressors. They run on Node's thread pool, so several can work at once. */
import { promisify } from 'node:util';
import { brotliCompress, gzip } from 'node:zlib';
import type { Goal } from '../run/options.js';
import type { Sizes } from '../run/result.js';

export async function sizeUnder(goal: Goal, bytes: Uint8Array): Promise<number> {
  if (goal === 'raw') return bytes.length;
  const compressed = goal === 'gzip' ? promisify(gzip)(bytes, { level: 9 }) : promisify(brotliCompress)(bytes);
  return (await compressed).length;
}

export async function sizesOf(bytes: Uint8Array): Promise<Sizes> {
  const [gzip, brotli] = await Promise.all([sizeUnder('gzip', bytes), sizeUnder('brotli', bytes)]);
  return { raw: bytes.length, gzip, brotli };
}

export type Measure = (bytes: Uint8Array) => Promise<Sizes>;

/** Like `sizesOf`, but each array is compressed only once. */
export function rememberingMeasure(): Measure {
  const known = new WeakMap<Uint8Array, Promise<Sizes>>();
  return (bytes) => {
    const sizes = known.get(bytes) ?? sizesOf(bytes);
    known.set(bytes, sizes);
    return sizes;
  };
}
