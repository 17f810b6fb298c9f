/** Shares the module's functions out among the workers. Each is optimized alone, so the sharing never shows. */
import { mergeLog } from '../driver/driver.js';
import type { Settings } from '../options.js';
import { declarationsOf, firstBodyIndex, type Module } from '../wasm/module.js';
import { addCounts, addFallback, type Context, uses } from './context.js';
import { type Batch, optimizeBatch } from './function-batch.js';

const BATCH_TASK = new URL('./function-batch.js', import.meta.url).href;
const BATCH_BYTES = 16_000;
/** The SSA takes two thirds of a fast run's time for a tenth of its saving. Small modules have the time to spare. */
const MAX_CODE_BYTES_TO_LIFT_FAST = 64_000;

function whyNotLift({ bodies }: Module, settings: Settings): string | undefined {
  if (!uses(settings, 'ssa')) return 'switched off';
  const codeBytes = bodies.reduce((sum, { length }) => sum + length, 0);
  return settings.effort === 'fast' && codeBytes > MAX_CODE_BYTES_TO_LIFT_FAST ? 'fast effort' : undefined;
}

/** Largest first, so that no worker starts on a huge function when the others are about to finish. */
function inBatches(module: Module): Batch['functions'][] {
  const first = firstBodyIndex(module);
  // Every batch carries the declarations, so a module with many of them gets larger batches.
  const batchBytes = BATCH_BYTES + 10 * (module.functions.length + module.types.length + module.globals.length);
  const functions = module.bodies.map((bytes, at) => ({
    index: first + at,
    // A view would take the whole file along to the worker.
    bytes: new Uint8Array(bytes),
  }));
  const batches: Batch['functions'][] = [];
  let room = 0;
  for (const each of functions.sort((a, b) => b.bytes.length - a.bytes.length)) {
    if (room <= 0) {
      batches.push([]);
      room = batchBytes;
    }
    batches[batches.length - 1].push(each);
    room -= each.bytes.length;
  }
  return batches;
}

export async function optimizeFunctions(module: Module, context: Context): Promise<Module> {
  const { settings, features, pool, report } = context;
  const declarations = declarationsOf(module);
  const common = { declarations, features, settings, whyNotLifted: whyNotLift(module, settings) };
  const batches = inBatches(module);
  let done = 0;
  const results = await Promise.all(
    batches.map(async (batch) => {
      const result = await pool.run(BATCH_TASK, optimizeBatch, { ...common, functions: batch });
      context.progress(++done / batches.length);
      return result;
    }),
  );

  const bodies = [...module.bodies];
  const counts = report.functions;
  results.forEach(({ outcomes, rules, fallbacks, ...log }, batch) => {
    mergeLog(report, log);
    addCounts(report.rules, rules);
    for (const fallback of fallbacks) addFallback(report.fallbacks, fallback);
    outcomes.forEach(({ bytes, unlifted, keptEarlier }, at) => {
      const earlier = batches[batch][at];
      bodies[earlier.index - firstBodyIndex(module)] = bytes;
      counts.total++;
      counts.totalBytes += earlier.bytes.length;
      if (unlifted) addCounts(counts.unlifted, { [unlifted]: 1 });
      counts.lifted += unlifted ? 0 : 1;
      counts.liftedBytes += unlifted ? 0 : earlier.bytes.length;
      counts.keptEarlier += Number(keptEarlier);
    });
  });
  return { ...module, bodies };
}
