/** `npx tsx bench/record-peer.ts [MODULE…]`: records wasm-opt's sizes in `fixtures/held-out/peer.json`. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { withFeatureFlags } from '#src/cli/wasm-opt/features.js';
import { decodeModule } from '#src/wasm/decode-module.js';
import { featuresOf } from '#src/wasm/features.js';
import { wasmOpt } from './commands.js';
import { type Entry, type Figures, figuresOf, HELD_OUT, loadHeldOut } from './corpus.js';
import { updateRecords } from './records.js';

type Peer = Pick<Entry, 'features' | 'input' | 'Oz' | 'best'>;

const RECIPES = [['-Oz'], ['-Oz', '--converge'], ['--flatten', '--rereloop', '-Oz', '-Oz']];

async function measurePeer(entry: Entry): Promise<Peer> {
  const bytes = readFileSync(entry.path);
  // As for the corpus, wasm-opt keeps the features that it has by default, even where the module does not use them.
  const features = withFeatureFlags([], featuresOf(decodeModule(bytes))).filter((flag) => flag.startsWith('--enable-'));
  const outputs = RECIPES.map((flags) => readFileSync(wasmOpt({ ...entry, features }, ...flags).path));
  const all = await Promise.all([bytes, ...outputs].map(figuresOf));
  const least = (figure: keyof Figures): number => Math.min(...all.map((figures) => figures[figure]));
  const best = { code: least('code'), raw: least('raw'), gzip: least('gzip'), brotli: least('brotli') };
  return { features, input: all[0], Oz: all[1], best };
}

const entries = loadHeldOut();
const names = entries.map(({ name }) => name);
const chosen = process.argv.slice(2);
if (!chosen.every((name) => names.includes(name))) {
  console.error(`usage: npx tsx bench/record-peer.ts [MODULE…]\nmodules: ${names.join(' ')}`);
  process.exit(2);
}
for (const entry of entries.filter(({ name }) => chosen.length === 0 || chosen.includes(name))) {
  const peer = await measurePeer(entry);
  console.log(`${entry.name}: ${JSON.stringify(peer)}`);
  updateRecords(join(HELD_OUT, 'peer.json'), { [entry.name]: peer });
}
