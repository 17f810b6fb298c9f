/** Makes the choices that the format leaves free, for the goal. `docs/pack.md` has the method. */
import { uses } from '../options.js';
import { type Program, withAllBodies } from '../program/program.js';
import { renumber, renumberDeclarations } from '../program/renumber.js';
import { LOCALS_OVER_BUDGET } from '../stack/flow/webs.js';
import { type AsyncPass, Driver, type Inspector, mergeLog } from '../support/driver.js';
import { sizeWithoutCustomSections } from '../wasm/encode-module.js';
import { firstBodyIndex } from '../wasm/module.js';
import { printModule } from '../wasm/print-module.js';
import { validateModule } from '../wasm/validate/validate-module.js';
import { chooseCut } from './choose-cut.js';
import { chooseFunctionOrder, chooseGlobalOrder, chooseTypeOrder } from './choose-orders.js';
import { FITTED_WEIGHTS } from './fitted-weights.js';
import { grantSpareLocals } from './locals/spare-locals.js';
import { CODE_PASS_NAMES, packCode } from './pack-code.js';
import type { PackContext, Packing } from './packing.js';
import { planFor } from './plans.js';
import { shardsOf } from './shards.js';
import { surveyShard } from './survey.js';
import { tryOrders } from './try-orders.js';

const SURVEY_BYTES = 256_000;

const PASSES: readonly AsyncPass<Packing>[] = [
  { name: 'order-types', run: chooseTypeOrder },
  { name: 'order-functions', run: chooseFunctionOrder },
  { name: 'order-globals', run: chooseGlobalOrder },
  { name: 'pack-code', run: packShards },
  { name: 'cut-data', run: chooseCut },
  { name: 'try-orders', run: tryOrders },
];

export const PACK_PASS_NAMES = [...PASSES.map(({ name }) => name), ...CODE_PASS_NAMES];

/** The program with all the indices that have been chosen. */
function resultOf({ program, moved }: Packing): Program {
  return Object.keys(moved).length > 0 ? renumber(program, moved) : program;
}

const INSPECTOR: Inspector<Packing> = {
  print: (unit) => printModule(resultOf(unit)),
  verify: (unit) => validateModule(resultOf(unit)),
};

/** Gives the bodies their new indices and makes the choices within them, one shard to a task. */
async function packShards(unit: Packing): Promise<boolean> {
  const { program, functions, order, moved, settings, pool, report = {} } = unit;
  const plan = planFor(
    settings,
    functions.reduce((sum, { size }) => sum + size, 0),
  );
  const weights = unit.weights ?? FITTED_WEIGHTS[settings.goal === 'gzip' ? 'gzip' : 'brotli'];
  const granted = grantSpareLocals(unit);
  const ordered = renumberDeclarations(program, moved);
  const shards = shardsOf(ordered, plan.shardBytes);
  let done = 0;
  const results = await Promise.all(
    shards.map(async (shard) => {
      const start = shard.first - firstBodyIndex(ordered);
      const spares = order.slice(start, start + shard.bodies.length).map((at) => granted[at]);
      const result = await pool.run(packCode, { ...shard, spares, moved, settings, plan, weights });
      unit.progress(++done / shards.length);
      return result;
    }),
  );
  for (const result of results) {
    mergeLog(report, result);
    if (result.overBudget > 0) unit.fallBack(LOCALS_OVER_BUDGET, result.overBudget);
  }
  unit.program = withAllBodies(
    ordered,
    results.flatMap(({ bodies }) => bodies),
  );
  unit.moved = {};
  unit.indexGrowth = 0;
  return true;
}

/** Raw bytes may be spent to save compressed ones, while the known sections stay within `rawLimit`. */
export async function pack(
  program: Program,
  context: PackContext,
  rawLimit = sizeWithoutCustomSections(program),
): Promise<Program> {
  const { settings, pool, report } = context;
  if (!uses(settings, 'pack')) return program;
  const surveys = shardsOf(program, SURVEY_BYTES).map((shard) => pool.run(surveyShard, shard));
  const functions = (await Promise.all(surveys)).flat();
  const unit = { ...context, program, rawLimit, functions, order: [...functions.keys()], moved: {}, indexGrowth: 0 };
  await new Driver(settings, report).runAsync(PASSES, unit, INSPECTOR);
  return resultOf(unit);
}
