/** Binaryen's passes over the whole module: inlining, dead functions, unused parameters and the like. */
import { type PassJob, runPasses } from '../../lowering/binaryen/run-passes.js';
import { incompatibility } from '../check/check-output.js';
import { InputError, messageOf } from '../errors.js';
import { whyUnliftable } from '../lift/liftable.js';
import { decodeBody } from '../wasm/decode-code.js';
import { decodeModule } from '../wasm/decode-module.js';
import { encodeModule } from '../wasm/encode-module.js';
import { firstBodyIndex, functionType, importCount, type Module } from '../wasm/module.js';
import { O } from '../wasm/ops.js';
import { whyNotForBinaryen } from './binaryen-limits.js';
import { markDuplicateNames, unmarkDuplicateNames } from './binaryen-names.js';
import { addFallback, type Context } from './context.js';

const RUN_PASSES = new URL('../../lowering/binaryen/run-passes.js', import.meta.url).href;

/**
 * The module-wide part of Binaryen's pipeline. Its function passes save nothing after ours, and take most of its time.
 * `merge-similar-functions` is left out since it adds calls.
 */
const MODULE_PASSES = [
  'duplicate-function-elimination',
  'remove-unused-module-elements',
  'memory-packing',
  'once-reduction',
  'dae',
  'inlining',
  'duplicate-function-elimination',
  'duplicate-import-elimination',
  'simplify-globals',
  'remove-unused-module-elements',
  'directize',
];
const NOT_AT_O1 = ['once-reduction', 'dae', 'inlining'];

/** The budget for Binaryen's function passes, in bytes of a body. Their time grows much faster than its size. */
const MAX_BYTES_FOR_ANY_PASS = 100_000;
const MAX_BYTES_FOR_SLOW_PASSES = 20_000;
const SLOW_PASSES = ['ssa-nomerge', 'merge-locals', 'precompute-propagate'];

/** The size in Binaryen's nodes up to which a function with one caller is inlined. */
export const Inline = { all: -1, small: 60 } as const;

/** Binaryen moves and rewrites custom sections, so it sees only the names. */
async function throughBinaryen(
  module: Module,
  context: Context,
  job: Pick<PassJob, 'passes' | 'oneCallerLimit' | 'functions'>,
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
  return throughBinaryen(module, context, { passes }).catch((error) => {
    throw new InputError(`could not run --${passes.join(' --')}: ${messageOf(error)}`);
  });
}

/** The functions that our SSA cannot take get Binaryen's function passes instead. */
function unliftedFunctions(module: Module): NonNullable<PassJob['functions']> {
  const tagsMayAlias = importCount(module, 'tag') > 1;
  return module.bodies.flatMap((bytes, at) => {
    const index = firstBodyIndex(module) + at;
    if (bytes.length > MAX_BYTES_FOR_ANY_PASS) return [];
    const body = decodeBody(bytes);
    if (!whyUnliftable(body, functionType(module, index), module)) return [];
    const skipped = bytes.length > MAX_BYTES_FOR_SLOW_PASSES ? [...SLOW_PASSES] : [];
    // It turns abs(x * x) into x * x, which can leave the sign bit of a NaN set.
    if (body.code.some(({ op }) => op.name === 'f32.abs' || op.name === 'f64.abs'))
      skipped.push('optimize-instructions');
    // It turns a throw into a branch to its handler, as if two imports could not be the same tag.
    if (tagsMayAlias && body.code.some(({ op }) => op === O.tryTable)) skipped.push('remove-unused-brs');
    return [{ index, skipped }];
  });
}

export async function runModulePasses(module: Module, context: Context, oneCallerLimit: number): Promise<Module> {
  const goOnWithout = (reason: string): Module => {
    addFallback(context.report.fallbacks, { stage: 'binaryen', reason, count: 1 });
    return module;
  };
  const obstacle = whyNotForBinaryen(module);
  if (obstacle) return goOnWithout(obstacle);
  const passes = MODULE_PASSES.filter((pass) => context.settings.level !== 'O1' || !NOT_AT_O1.includes(pass));
  let result = await throughBinaryen(module, context, { passes, oneCallerLimit });
  const functions = unliftedFunctions(result);
  if (functions.length > 0) result = await throughBinaryen(result, context, { functions });
  // Binaryen has one flag for GC and typed function references, and regroups the types of tags.
  const change = incompatibility({ module, features: context.features }, result);
  return change ? goOnWithout(`its result would not do: ${change}`) : result;
}
