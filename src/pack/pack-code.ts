/** Makes the free choices within the functions of one shard. It runs on a worker. */

import type { Goal } from '../options.js';
import { type Renumbering, renumberBody } from '../program/renumber.js';
import { loadBody, type StoredBody, storeBody } from '../program/stored-body.js';
import { sizeUnder } from '../support/compress.js';
import { functionType } from '../wasm/module.js';
import { rearrange } from './choices/rearrange.js';
import { chooseLocals } from './locals/choose-locals.js';
import { withoutSpareLocals, withSpareLocals } from './locals/frame.js';
import type { Plan } from './plans.js';
import type { Shard } from './shards.js';
import type { Weights } from './weights.js';

export interface CodeTask extends Shard {
  /** For each body. */
  hasSpareLocals: boolean[];
  moved: Renumbering;
  goal: Goal;
  plan: Plan;
  weights: Weights;
}

export interface PackedCode {
  bodies: StoredBody[];
  /** How many functions kept their local indices in some search, since it would have taken too long. */
  overBudget: number;
}

export async function packCode(task: CodeTask): Promise<PackedCode> {
  const { declarations, goal, plan, weights } = task;
  const signatures = task.bodies.map((_, at) => functionType(declarations, task.first + at));
  let bodies = task.bodies.map((stored) => renumberBody(loadBody(stored), task.moved));
  const encode = (): StoredBody[] => bodies.map((body, at) => storeBody(withoutSpareLocals(body, signatures[at])));
  if (plan.steps.length > 0) {
    bodies = bodies.map((body, at) => (task.hasSpareLocals[at] ? withSpareLocals(body, signatures[at]) : body));
  }
  const overBudget = new Set<number>();
  let best: { encoded: StoredBody[]; size: number } | undefined;
  for (const step of plan.steps) {
    if (typeof step === 'string') {
      bodies = rearrange(bodies, declarations, weights, step === 'rearrange ignoring locals');
      continue;
    }
    bodies = chooseLocals(bodies, signatures, step, weights).map((body, at) => {
      if (!body) overBudget.add(at);
      return body ?? bodies[at];
    });
    if (!plan.judged) continue;
    const encoded = encode();
    const size = await sizeUnder(goal, Buffer.concat(encoded.map(({ bytes }) => bytes)));
    if (!best || size < best.size) best = { encoded, size };
  }
  return { bodies: best?.encoded ?? encode(), overBudget: overBudget.size };
}
