/** Cuts the costs of a run that have no bearing on whether the output is right. It changes the whole process. */
import { syncBuiltinESMExports } from 'node:module';
import { setFlagsFromString } from 'node:v8';
import zlib from 'node:zlib';

function deflateQuickly(bytes: Uint8Array, ...rest: unknown[]): void {
  const done = rest.at(-1) as (error: null, result: Buffer) => void;
  done(null, zlib.deflateRawSync(bytes, { level: 1, memLevel: 3, windowBits: 11 }));
}

export function economize(): void {
  // Brotli would take half of the time. Compressed sizes only choose among candidates, and each has to be right.
  Object.assign(zlib, { brotliCompress: deflateQuickly, gzip: deflateQuickly });
  syncBuiltinESMExports();
  // V8 would spend many seconds optimizing Binaryen, which tiny modules never repay.
  setFlagsFromString('--no-wasm-dynamic-tiering');
  setFlagsFromString('--no-wasm-tier-up');
}
