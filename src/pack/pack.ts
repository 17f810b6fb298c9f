/** The last stage: makes the choices that the format leaves free, for the goal. `docs/pack.md` has the method. */
import type { Settings } from '../options.js';
import type { Pool } from '../pool.js';
import { encodeModule } from '../wasm/encode-module.js';
import { firstBodyIndex, type Module } from '../wasm/module.js';
import { recutData } from './data-segments.js';
import { orderFunctions } from './order-functions.js';
import { packCode } from './pack-code.js';
import { renumberingOf, renumberModule } from './renumber.js';
import { shardsOf } from './shards.js';
import { surveyShard } from './survey.js';
import { T } from './tune.js';

const SHARD_BYTES = T.shard ?? 700_000;
const SWEEPS = { fast: 1, normal: 6, max: 20 };
/** Lengths are variable-width numbers, so sums of parts can be this far out. */
const SIZE_MARGIN = 16;

const urlOf = (file: string): string => new URL(file, import.meta.url).href;

/** `rawLimit` is the size of file up to which raw bytes may be spent to save compressed ones. */
export async function pack(
  module: Module,
  settings: Settings,
  pool: Pool,
  onProgress: (fraction: number) => void,
  rawLimit = encodeModule(module).length,
): Promise<Module> {
  const compressed = settings.goal !== 'raw';
  const surveys = shardsOf(module, SHARD_BYTES).map((shard) => pool.run(urlOf('./survey.js'), surveyShard, shard));
  const functions = (await Promise.all(surveys)).flat();
  const task = { functions, first: firstBodyIndex(module), bySimilarity: compressed };
  const order =
    T.order === 0 ? [...functions.keys()] : await pool.run(urlOf('./order-functions.js'), orderFunctions, task);
  const moved = renumberingOf(module, order);
  const ordered = renumberModule(module, moved);

  const shards = shardsOf(ordered, SHARD_BYTES);
  const sweeps = compressed ? (T.n ?? SWEEPS[settings.effort]) : 0;
  let done = 0;
  const bodies = shards.map(async (shard) => {
    const result = await pool.run(urlOf('./pack-code.js'), packCode, { ...shard, moved, sweeps });
    onProgress(++done / shards.length);
    return result;
  });
  const packed = { ...ordered, bodies: (await Promise.all(bodies)).flat() };
  if (functions.some((each) => each.usesDataSegments) || T.data === 0) return packed;
  return recutData(packed, compressed ? rawLimit - encodeModule(packed).length - SIZE_MARGIN : -Infinity);
}
