/** Makes the free choices within the functions of one shard. It runs on a worker. */
import { decodeBody } from '../wasm/decode-code.js';
import { encodeBody } from '../wasm/encode-code.js';
import type { Body } from '../wasm/instr.js';
import { functionType } from '../wasm/module.js';
import type { Signature } from '../wasm/types.js';
import { checkLocals } from './check-locals.js';
import { bodyOf, frameOf } from './locals/frame.js';
import { searchIndices } from './locals/search.js';
import { type Renumbering, renumberCode } from './renumber.js';
import type { Shard } from './shards.js';

export interface CodeTask extends Shard {
  moved: Renumbering;
  sweeps: number;
}

function chooseLocals(bodies: readonly Body[], signatures: readonly Signature[], sweeps: number): Body[] {
  const frames = bodies.map((body, at) => frameOf(body, signatures[at]));
  searchIndices(
    frames.filter((frame) => frame !== undefined),
    sweeps,
    true,
  );
  return frames.map((frame, at) => {
    if (!frame) return bodies[at];
    const body = bodyOf(frame);
    checkLocals(bodies[at], body, signatures[at]);
    return body;
  });
}

export function packCode(task: CodeTask): Uint8Array[] {
  const signatures = task.bodies.map((_, at) => functionType(task.declarations, task.first + at));
  let bodies = task.bodies
    .map(decodeBody)
    .map(({ locals, code }) => ({ locals, code: renumberCode(code, task.moved) }));
  if (task.sweeps > 0) bodies = chooseLocals(bodies, signatures, task.sweeps);
  return bodies.map(encodeBody);
}
