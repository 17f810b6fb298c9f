/** Binaryen's passes over the whole module: inlining, dead functions, unused parameters and the like. */
import { MAX_DEPTH, treeDepth } from '../../lowering/binaryen/depth.js';
import { type PassJob, runPasses } from '../../lowering/binaryen/run-passes.js';
import { decodeBody } from '../wasm/decode-code.js';
import { decodeModule } from '../wasm/decode-module.js';
import { encodeModule } from '../wasm/encode-module.js';
import type { Module } from '../wasm/module.js';
import { addFallback, type Context } from './context.js';

const RUN_PASSES = new URL('../../lowering/binaryen/run-passes.js', import.meta.url).href;

/** Binaryen moves and rewrites custom sections, so it sees only the names. */
async function throughBinaryen(
  module: Module,
  context: Context,
  job: Pick<PassJob, 'passes' | 'only'>,
): Promise<Module> {
  const { pool, settings, features } = context;
  const bytes = encodeModule({
    ...module,
    customSections: module.customSections.filter(({ name }) => name === 'name'),
  });
  const result = decodeModule(
    await pool.run(RUN_PASSES, runPasses, { bytes, features: [...features], settings, ...job }),
  );
  const names = result.customSections.find(({ name }) => name === 'name');
  const customSections = module.customSections.flatMap((section) => {
    if (section.name !== 'name') return [section];
    return names ? [{ ...section, bytes: names.bytes }] : [];
  });
  return { ...result, customSections };
}

function isTooDeep(module: Module): boolean {
  return module.bodies.some((bytes) => bytes.length > MAX_DEPTH && treeDepth(decodeBody(bytes), module) > MAX_DEPTH);
}

export function runRequestedPasses(module: Module, context: Context): Promise<Module> {
  return throughBinaryen(module, context, { passes: context.settings.firstPasses });
}

export async function runModulePasses(module: Module, context: Context): Promise<Module> {
  if (isTooDeep(module)) {
    addFallback(context.report.fallbacks, { stage: 'binaryen', reason: 'a function nests too deeply', count: 1 });
    return module;
  }
  const passes =
    process.env.MP ??
    'duplicate-function-elimination,remove-unused-module-elements,memory-packing,once-reduction,dae,inlining,duplicate-function-elimination,duplicate-import-elimination,simplify-globals,remove-unused-module-elements,directize';
  return throughBinaryen(module, context, { passes: passes.split(',') });
}
