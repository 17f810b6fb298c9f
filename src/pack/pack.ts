/** Makes the choices that the format leaves free, for the goal. `docs/pack.md` has the method. */

import { type Settings, uses } from '../options.js';
import { type Program, withAllBodies } from '../program/program.js';
import { movesOf, renumberDeclarations } from '../program/renumber.js';
import type { Pool } from '../runtime/pool.js';
import { LOCALS_OVER_BUDGET } from '../stack/flow/webs.js';
import { sizeWithoutCustomSections } from '../wasm/encode-module.js';
import type { Allowance } from '../wasm/host-limits.js';
import { firstBodyIndex } from '../wasm/module.js';
import { recutData } from './data-segments.js';
import { FITTED_WEIGHTS } from './fitted-weights.js';
import { grantSpareLocals } from './locals/spare-locals.js';
import { orderFunctions } from './order-functions.js';
import { orderGlobals } from './order-globals.js';
import { orderTypes } from './order-types.js';
import { packCode } from './pack-code.js';
import { PLANS, RAW_PLAN } from './plans.js';
import { shardsOf } from './shards.js';
import { surveyShard } from './survey.js';
import { MAX_BYTES_TO_TRY, tryOrders } from './try-orders.js';
import type { Weights } from './weights.js';

const SURVEY_BYTES = 256_000;
/** Sums of parts leave out that lengths and indices elsewhere may need another byte, so some room is held back. */
const ROOM_IN_USE = 0.9;
const ROOM_MARGIN = 8;
/** The part of the room that longer type indices may take. The order of functions gains more from the rest. */
const ROOM_FOR_TYPES = 0.5;

export interface PackContext {
  settings: Pick<Settings, 'goal' | 'effort' | 'level' | 'without' | 'zeroFilledMemory'>;
  allowance: Allowance;
  pool: Pool;
  /** In place of the fitted ones. */
  weights?: Weights;
  progress(fraction: number): void;
  fallBack(reason: string, count: number): void;
}

/** Raw bytes may be spent to save compressed ones, while the known sections stay within `rawLimit`. */
export async function pack(
  module: Program,
  context: PackContext,
  rawLimit = sizeWithoutCustomSections(module),
): Promise<Program> {
  const { settings, allowance, pool, progress, fallBack } = context;
  const { goal, effort, level, zeroFilledMemory } = settings;
  if (!uses(settings, 'pack')) return module;
  const roomIn = (draft: Program): number =>
    goal === 'raw' ? -Infinity : ROOM_IN_USE * (rawLimit - sizeWithoutCustomSections(draft)) - ROOM_MARGIN;

  const surveys = shardsOf(module, SURVEY_BYTES).map((shard) => pool.run(surveyShard, shard));
  const functions = (await Promise.all(surveys)).flat();
  const room = roomIn(module);
  const typeUses = functions.map((each) => each.typeUses);
  const types = orderTypes(module, typeUses, goal, ROOM_FOR_TYPES * room);
  const task = { functions, first: firstBodyIndex(module), bySimilarity: goal !== 'raw', growth: room - types.growth };
  const order = await pool.run(orderFunctions, task);
  const func = movesOf(module.functions.length, order);
  const globalUses = order.flatMap((at) => functions[at].globalUses);
  const moved = { type: types.moves, func, global: orderGlobals(module, globalUses, func) };
  const ordered = renumberDeclarations(module, moved);

  const plan = goal === 'raw' ? RAW_PLAN : PLANS[effort];
  const weights = context.weights ?? FITTED_WEIGHTS[goal === 'gzip' ? 'gzip' : 'brotli'];
  const shards = shardsOf(ordered, plan.shardBytes);
  const granted = grantSpareLocals(
    order.map((at) => functions[at]),
    allowance,
    level,
  );
  let done = 0;
  const bodies = shards.map(async (shard) => {
    const start = shard.first - firstBodyIndex(ordered);
    const hasSpareLocals = granted.slice(start, start + shard.bodies.length);
    const result = await pool.run(packCode, {
      ...shard,
      hasSpareLocals,
      moved,
      goal,
      plan,
      weights,
    });
    progress(++done / shards.length);
    if (result.overBudget > 0) fallBack(LOCALS_OVER_BUDGET, result.overBudget);
    return result.bodies;
  });
  const packed = withAllBodies(ordered, (await Promise.all(bodies)).flat());

  const namedCount = functions.reduce((most, each) => Math.max(most, each.namedSegments), 0);
  const cut = recutData(packed, roomIn(packed), { namedCount, maxSegments: allowance.dataSegments, zeroFilledMemory });
  const isSmall =
    effort !== 'fast' && sizeWithoutCustomSections(cut) <= MAX_BYTES_TO_TRY && uses(settings, 'keep-smaller');
  return goal !== 'raw' && isSmall ? tryOrders(cut, goal) : cut;
}
