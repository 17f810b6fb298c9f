/**
 * Chooses how much of Binaryen's module passes to take. Inlining always saves raw bytes, but it can cost compressed
 * ones, so where the recipes differ each is carried through a quick pack and the real compressor decides.
 */
import { sizeUnder } from '../compress.js';
import { addFallback, type Context, uses } from './context.js';
import { advance, type Draft, type Stage } from './drafts.js';
import { optimizeFunctions } from './functions.js';
import { Inline, runModulePasses } from './module-passes.js';

/** Recipes that leave about as many functions as the first will come out about the same. */
const MIN_SHARE_OF_FUNCTIONS_TO_TRY = 0.02;
const MAX_BYTES_TO_TRY = 4_000_000;

function inlining(limit: number): Stage {
  return (module, context) => runModulePasses(module, context, limit);
}

/** The drafts that are worth carrying on with, the likeliest first. */
async function afterModulePasses(start: Draft, context: Context): Promise<Draft[]> {
  const { settings } = context;
  if (settings.effort === 'fast' || !uses(settings, 'binaryen')) return [start];
  const run = (limit: number): Promise<Draft> => advance(start, 'binaryen', inlining(limit), context);
  if (settings.goal === 'raw') return [await run(Inline.all)];
  if (settings.effort === 'max') return [...(await Promise.all([run(Inline.all), run(Inline.small)])), start];
  if (start.bytes.length > MAX_BYTES_TO_TRY) return [await run(Inline.small)];
  const all = await run(Inline.all);
  const differ = (a: Draft, b: Draft): boolean =>
    a.module.bodies.length - b.module.bodies.length > MIN_SHARE_OF_FUNCTIONS_TO_TRY * a.module.bodies.length;
  if (!differ(start, all)) return [all];
  const small = await run(Inline.small);
  return differ(small, all) ? [all, small] : [small];
}

/** Our passes leave functions smaller and more alike, which gives the module passes more to inline and to merge. */
async function secondRound(first: Draft, limit: number, context: Context): Promise<Draft> {
  const inlined = await advance(first, 'binaryen', inlining(limit), context);
  const second = await advance(inlined, 'functions', optimizeFunctions, { ...context, progress: () => {} });
  second.report.functions = first.report.functions;
  return second.bytes.length < first.bytes.length ? second : first;
}

async function afterFunctions(candidate: Draft, start: Draft, context: Context): Promise<Draft> {
  const { effort, goal } = context.settings;
  const draft = await advance(candidate, 'functions', optimizeFunctions, context);
  if (candidate === start) return draft;
  if (draft.bytes.length <= start.bytes.length || !uses(context.settings, 'keep-smaller')) {
    return effort === 'max' ? secondRound(draft, goal === 'raw' ? Inline.all : Inline.small, context) : draft;
  }
  const without = await advance(start, 'functions', optimizeFunctions, { ...context, progress: () => {} });
  if (without.bytes.length >= draft.bytes.length) return draft;
  addFallback(without.report.fallbacks, { stage: 'binaryen', reason: 'it made the module larger', count: 1 });
  return without;
}

/** Binaryen's module passes, and then ours on each function. `packQuickly` is only used to compare recipes. */
export async function optimizeByBestRecipe(start: Draft, context: Context, packQuickly: Stage): Promise<Draft> {
  const { settings } = context;
  const candidates = await afterModulePasses(start, context);
  const tried: { draft: Draft; size: Promise<number> }[] = [];
  for (const [at, candidate] of candidates.entries()) {
    const progress = (fraction: number): void => context.progress((at + fraction) / candidates.length);
    const draft = await afterFunctions(candidate, start, { ...context, progress });
    if (candidates.length === 1) return draft;
    const packed = advance(draft, 'pack', packQuickly, { ...context, progress: () => {} });
    tried.push({ draft, size: packed.then(({ bytes }) => sizeUnder(settings.goal, bytes)) });
  }
  const sizes = await Promise.all(tried.map(({ size }) => size));
  return tried[sizes.indexOf(Math.min(...sizes))].draft;
}
