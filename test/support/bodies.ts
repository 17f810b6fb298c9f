/** Helpers for tests of passes on stack code. */
import { decodeBody } from '#src/wasm/decode-code.js';
import { decodeModule } from '#src/wasm/decode-module.js';
import { encodeBody } from '#src/wasm/encode-code.js';
import { encodeModule } from '#src/wasm/encode-module.js';
import type { Body } from '#src/wasm/instr.js';
import { firstBodyIndex, functionType } from '#src/wasm/module.js';
import type { Signature } from '#src/wasm/types.js';
import { wat } from './wat.js';

export async function firstFunction(fields: string) {
  const module = decodeModule(await wat(`(module ${fields})`));
  return { module, body: decodeBody(module.bodies[0]), signature: functionType(module, firstBodyIndex(module)) };
}

export function rewriteBodies(bytes: Uint8Array, rewrite: (body: Body, signature: Signature) => Body): Uint8Array {
  const module = decodeModule(bytes);
  const bodies = module.bodies.map((body, at) =>
    encodeBody(rewrite(decodeBody(body), functionType(module, firstBodyIndex(module) + at))),
  );
  return encodeModule({ ...module, bodies });
}

/** The accesses to locals, as in `set 0, get 0`. */
export function accessesOf({ code }: Body): string {
  return code.flatMap(({ op, index }) => (op.space === 'local' ? [`${op.name.slice(6)} ${index}`] : [])).join(', ');
}
