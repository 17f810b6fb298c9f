/**
 * `npm run fit -- GOAL [STEPS]`: fits the weights of packing to the real compressor, and rewrites
 * `src/pack/fitted-weights.ts`. One size is too noisy to judge one weight by, so each step moves all of them at once
 * and follows the slope between two opposite trials (Spall's SPSA).
 */
import { execSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { optimizeWith } from '#src/optimize.js';
import { settingsFrom } from '#src/options.js';
import { FITTED_WEIGHTS } from '#src/pack/fitted-weights.js';
import { pack } from '#src/pack/pack.js';
import type { Weights } from '#src/pack/weights.js';
import { type Program, programOf } from '#src/program/program.js';
import { Pool } from '#src/runtime/pool.js';
import { sizeUnder } from '#src/support/compress.js';
import { decodeModule } from '#src/wasm/decode-module.js';
import { encodeModule } from '#src/wasm/encode-module.js';
import { UNLIMITED } from '#src/wasm/host-limits.js';
import { Random } from '../test/fuzz/random.js';
import { loadCorpus, loadFresh } from './corpus.js';
import { geometricMean } from './table.js';

/** Of the corpus and the fresh modules. The rest of them, and the held-out set, show whether the fit holds. */
const TRAINING = ['mappings', 'lodepng', 'png', 'mozjpeg-dec', 'c-O2', 'rust-O3'];
/** A trial scales each weight by about this share, and a step by `RATE` times the share that the size changed. */
const TRIAL = 0.2;
const RATE = 22;

const [goal, steps = '40'] = process.argv.slice(2);
if (goal !== 'brotli' && goal !== 'gzip') {
  console.error('usage: npm run fit -- brotli|gzip [STEPS]');
  process.exit(2);
}
const settings = settingsFrom({ goal });

const programs: Program[] = [];
for (const { path } of [...loadCorpus(), ...loadFresh()].filter(({ name }) => TRAINING.includes(name))) {
  const { bytes } = await optimizeWith(readFileSync(path), { goal, strip: true, without: ['pack', 'keep-smaller'] });
  programs.push({ ...programOf(decodeModule(bytes), bytes), data: [] });
}

/** Each number of the weights in turn, times the exponential of its exponent. */
function scaled(exponents: readonly number[]): Weights {
  let next = 0;
  return JSON.parse(JSON.stringify(FITTED_WEIGHTS[goal as 'gzip']), (_, value) =>
    typeof value === 'number' ? Number((value * Math.exp(exponents[next++])).toPrecision(3)) : value,
  );
}

async function sizeWith(exponents: readonly number[]): Promise<number> {
  const context = {
    settings,
    allowance: UNLIMITED,
    weights: scaled(exponents),
    pool: new Pool(),
    progress() {},
    fallBack() {},
  };
  const sizes: number[] = [];
  for (const program of programs)
    sizes.push(await sizeUnder(settings.goal, encodeModule(await pack(program, context, Infinity))));
  return geometricMean(sizes);
}

const random = new Random(1);
const start = (JSON.stringify(FITTED_WEIGHTS[goal]).match(/[\d.]+/g) ?? []).map(() => 0);
let exponents = start;
for (let step = 1; step <= Number(steps); step++) {
  const signs = exponents.map(() => random.pick([-1, 1]));
  const moved = (by: number): number[] => exponents.map((exponent, at) => exponent + by * signs[at]);
  const [up, down] = [await sizeWith(moved(TRIAL)), await sizeWith(moved(-TRIAL))];
  exponents = moved(RATE * Math.log(down / up));
  console.log(`step ${step}: ${Math.round(Math.sqrt(up * down))} bytes`);
}

const [before, after] = [await sizeWith(start), await sizeWith(exponents)];
console.log(`${Math.round(before)} → ${Math.round(after)} bytes`);
if (after < before) {
  const file = new URL('../src/pack/fitted-weights.ts', import.meta.url);
  const weights = JSON.stringify({ ...FITTED_WEIGHTS, [goal]: scaled(exponents) });
  writeFileSync(file, readFileSync(file, 'utf8').replace(/ = \{.*/s, ` = ${weights};\n`));
  execSync('biome format --write src/pack/fitted-weights.ts');
}
