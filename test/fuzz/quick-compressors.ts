/**
 * Puts a fast deflate in the place of brotli and gzip, which would take half of a run's time. Compressed sizes only
 * choose among candidates, and every candidate has to be right.
 */
import { syncBuiltinESMExports } from 'node:module';
import zlib from 'node:zlib';

function compress(bytes: Uint8Array, ...rest: unknown[]): void {
  const done = rest.at(-1) as (error: null, result: Buffer) => void;
  done(null, zlib.deflateRawSync(bytes, { level: 1, memLevel: 3, windowBits: 11 }));
}

export function useQuickCompressors(): void {
  Object.assign(zlib, { brotliCompress: compress, gzip: compress });
  syncBuiltinESMExports();
}
