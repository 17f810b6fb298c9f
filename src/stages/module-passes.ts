/** Binaryen's passes over the whole module: inlining, dead functions, unused parameters and the like. */
import { type PassJob, runPasses } from '../../lowering/binaryen/run-passes.js';
import { incompatibility } from '../check/check-output.js';
import { InputError, messageOf } from '../errors.js';
import { decodeModule } from '../wasm/decode-module.js';
import { encodeModule } from '../wasm/encode-module.js';
import type { Module } from '../wasm/module.js';
import { whyNotForBinaryen } from './binaryen-limits.js';
import { markDuplicateNames, unmarkDuplicateNames } from './binaryen-names.js';
import { addFallback, type Context } from './context.js';

const RUN_PASSES = new URL('../../lowering/binaryen/run-passes.js', import.meta.url).href;

/** Binaryen moves and rewrites custom sections, so it sees only the names. */
async function throughBinaryen(
  module: Module,
  context: Context,
  job: Pick<PassJob, 'passes' | 'functions' | 'skipped'>,
): Promise<Module> {
  const { pool, settings, features } = context;
  const bytes = encodeModule({
    ...module,
    customSections: markDuplicateNames(module).customSections.filter(({ name }) => name === 'name'),
  });
  const result = decodeModule(
    await pool.run(RUN_PASSES, runPasses, { bytes, features: [...features], settings, ...job }),
  );
  const names = unmarkDuplicateNames(result).customSections.find(({ name }) => name === 'name');
  const customSections = module.customSections.flatMap((section) => {
    if (section.name !== 'name') return [section];
    return names ? [{ ...section, bytes: names.bytes }] : [];
  });
  return { ...result, customSections };
}

export function runRequestedPasses(module: Module, context: Context): Promise<Module> {
  const passes = context.settings.firstPasses;
  return throughBinaryen(module, context, { passes, functions: [], skipped: [] }).catch((error) => {
    throw new InputError(`could not run --${passes.join(' --')}: ${messageOf(error)}`);
  });
}

export async function runModulePasses(module: Module, context: Context): Promise<Module> {
  const goOnWithout = (reason: string): Module => {
    addFallback(context.report.fallbacks, { stage: 'binaryen', reason, count: 1 });
    return module;
  };
  const obstacle = whyNotForBinaryen(module);
  if (obstacle) return goOnWithout(obstacle);
  const passes =
    process.env.MP ??
    'duplicate-function-elimination,remove-unused-module-elements,memory-packing,once-reduction,dae,inlining,duplicate-function-elimination,duplicate-import-elimination,simplify-globals,remove-unused-module-elements,directize';
  const result = await throughBinaryen(module, context, { passes: passes.split(',').filter((p) => !process.env.NP?.split(',').includes(p)).concat(process.env.XP?.split(',') ?? []), functions: [], skipped: [] });
  // Binaryen has one flag for GC and typed function references, and regroups the types of tags.
  const change = incompatibility({ module, features: context.features }, result);
  return change ? goOnWithout(`its result would not do: ${change}`) : result;
}
