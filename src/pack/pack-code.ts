/** Makes the free choices within the functions of one shard. It runs on a worker. */
import { sizeUnder } from '../compress.js';
import type { Goal } from '../options.js';
import { decodeBody } from '../wasm/decode-code.js';
import { encodeBody } from '../wasm/encode-code.js';
import { functionType } from '../wasm/module.js';
import { rearrange } from './choices/rearrange.js';
import { chooseLocals } from './locals/choose-locals.js';
import { withoutSpareLocals } from './locals/frame.js';
import type { Plan } from './plans.js';
import { type Renumbering, renumberCode } from './renumber.js';
import type { Shard } from './shards.js';

export interface CodeTask extends Shard {
  moved: Renumbering;
  goal: Goal;
  plan: Plan;
}

export async function packCode(task: CodeTask): Promise<Uint8Array[]> {
  const { declarations, goal, plan } = task;
  const signatures = task.bodies.map((_, at) => functionType(declarations, task.first + at));
  let bodies = task.bodies.map(decodeBody).map((body) => ({ ...body, code: renumberCode(body.code, task.moved) }));
  const encode = (): Uint8Array[] => bodies.map((body, at) => encodeBody(withoutSpareLocals(body, signatures[at])));
  let best: { encoded: Uint8Array[]; size: number } | undefined;
  for (const step of plan.steps) {
    if (step === 'rearrange') {
      bodies = rearrange(bodies, declarations, goal);
      continue;
    }
    bodies = chooseLocals(bodies, signatures, step, goal);
    if (!plan.judged) continue;
    const encoded = encode();
    const size = await sizeUnder(goal, Buffer.concat(encoded));
    if (!best || size < best.size) best = { encoded, size };
  }
  return best?.encoded ?? encode();
}
