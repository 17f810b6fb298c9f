/** Makes the free choices within the functions of one shard. It runs on a worker. */
import type { Settings } from '../options.js';
import { type Renumbering, renumberBody } from '../program/renumber.js';
import { loadBody, type StoredBody, storeBody } from '../program/stored-body.js';
import { sizeUnder } from '../support/compress.js';
import { Driver, type Inspector, type Pass, type PassLog } from '../support/driver.js';
import type { Body } from '../wasm/instr.js';
import { functionType } from '../wasm/module.js';
import { printBody } from '../wasm/print-module.js';
import type { Signature } from '../wasm/types.js';
import { rearrange } from './choices/rearrange.js';
import { chooseLocals, type Search } from './locals/choose-locals.js';
import { type Spares, withoutUnusedTail, withSpareLocals } from './locals/layout.js';
import type { Plan, PlanStep } from './plans.js';
import type { Shard } from './shards.js';
import type { Weights } from './weights.js';

export interface CodeTask extends Shard {
  /** For each body. */
  spares: Spares[];
  moved: Renumbering;
  settings: Settings;
  plan: Plan;
  weights: Weights;
}

export interface PackedCode extends PassLog {
  bodies: StoredBody[];
  /** How many functions kept their local indices in some search, since it would have taken too long. */
  overBudget: number;
}

interface ShardCode extends Pick<CodeTask, 'declarations' | 'weights'> {
  bodies: Body[];
  signatures: Signature[];
  overBudget: Set<number>;
}

export const CODE_PASS_NAMES = ['rearrange', 'choose-locals'];

function searchLocals(code: ShardCode, search: Search): Body[] {
  return chooseLocals(code.bodies, code.signatures, search, code.weights).map((body, at) => {
    if (!body) code.overBudget.add(at);
    return body ?? code.bodies[at];
  });
}

function passFor(step: PlanStep): Pass<ShardCode> {
  const run = (code: ShardCode): boolean => {
    code.bodies =
      step.pass === 'rearrange'
        ? rearrange(code.bodies, code.declarations, code.weights, step.ignoresLocals)
        : searchLocals(code, step);
    return true;
  };
  return { name: step.pass, run };
}

/** The bodies are validated with the whole module, once all shards are done. */
const INSPECTOR: Inspector<ShardCode> = { print: ({ bodies }) => bodies.map(printBody).join('\n\n') };

export async function packCode(task: CodeTask): Promise<PackedCode> {
  const { declarations, settings, plan, weights, spares } = task;
  const signatures = task.bodies.map((_, at) => functionType(declarations, task.first + at));
  const bodies = task.bodies.map((stored, at) =>
    withSpareLocals(renumberBody(loadBody(stored), task.moved), signatures[at], spares[at]),
  );
  const code = { declarations, weights, signatures, bodies, overBudget: new Set<number>() };
  const encode = (): StoredBody[] =>
    code.bodies.map((body, at) => storeBody(withoutUnusedTail(body, signatures[at], spares[at])));
  const log: PassLog = {};
  const driver = new Driver(settings, log);
  let best: { encoded: StoredBody[]; size: number } | undefined;
  for (const step of plan.steps) {
    driver.run([passFor(step)], code, INSPECTOR);
    if (!plan.judged || step.pass === 'rearrange') continue;
    const encoded = encode();
    const size = await sizeUnder(settings.goal, Buffer.concat(encoded.map(({ bytes }) => bytes)));
    if (!best || size < best.size) best = { encoded, size };
  }
  return { ...log, bodies: best?.encoded ?? encode(), overBudget: code.overBudget.size };
}
