/** `npm run bench -- [PART…] [MODULE…] [--write]`. `docs/benchmarks.md` explains the parts. */
import { readFileSync, writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { drawChart } from './chart.js';
import { type Entry, loadCorpus, loadFresh } from './corpus.js';
import { measureDeltas } from './deltas.js';
import { measureFlags } from './flags.js';
import { measureRestoring } from './restore.js';
import { measureKernels, measureRunTime } from './run-time.js';
import { measureScaling } from './scaling.js';
import { meanRatio, measureSizes, type SizeResult } from './sizes.js';
import { measureOverheads, measureSpeed, type Ratios } from './speed.js';
import { measureFolds, measureRoundTrip, measureStages } from './stages.js';
import type { Table } from './table.js';
import { measureVerified } from './verified.js';

const { values, positionals } = parseArgs({ options: { write: { type: 'boolean' } }, allowPositionals: true });

/** Replaces what stands between `<!-- name -->` and `<!-- /name -->`. */
function writeRegion(file: string, name: string, lines: string[]): void {
  const url = new URL(`../${file}`, import.meta.url);
  const region = new RegExp(`(?<=<!-- ${name} -->\n)[^]*(?=<!-- /${name} -->)`);
  writeFileSync(url, readFileSync(url, 'utf8').replace(region, `${lines.join('\n')}\n`));
}

function writeHeadline(results: SizeResult[]): void {
  const [brotli, gzip, code] = (['brotli', 'gzip', 'code'] as const).map((figure) =>
    (100 * (1 - meanRatio(results, figure))).toFixed(1),
  );
  const count = results.filter(({ entry }) => entry.best).length;
  writeRegion('README.md', 'headline', [
    `On ${count} modules as npm ships them, the output is **${brotli}% smaller after brotli** and ${gzip}% smaller after gzip than`,
    `the best of three wasm-opt recipes. With \`--goal raw\`, the code section is ${code}% smaller.`,
  ]);
  writeFileSync(new URL('../docs/chart.svg', import.meta.url), drawChart(results));
}

function writeTimes({ normal, fast, native }: Ratios): void {
  writeRegion('README.md', 'times', [
    `On two cores, a run takes **${normal.toFixed(1)} times as long as npm's \`wasm-opt -Oz\`, and ${native.toFixed(1)} times as long as a native build**.`,
    `\`--effort fast\` takes ${fast.toFixed(1)} of npm's time. Results are cached.`,
  ]);
}

const PARTS: Record<string, (corpus: Entry[], fresh: Entry[]) => Table | Promise<Table>> = {
  // First, so that its runs are made beside wasm-opt's and not taken from another part.
  async speed(corpus: Entry[]): Promise<Table> {
    const { table, means } = await measureSpeed(corpus);
    if (values.write && !Number.isNaN(means.native)) writeTimes(means);
    return table;
  },
  async sizes(corpus: Entry[], fresh: Entry[]): Promise<Table> {
    const { table, results } = await measureSizes(corpus, fresh);
    if (values.write) writeHeadline(results);
    return table;
  },
  verified: measureVerified,
  flags: measureFlags,
  restoring: measureRestoring,
  deltas: measureDeltas,
  overheads: measureOverheads,
  scaling: measureScaling,
  'run-time': measureRunTime,
  kernels: (_, fresh) => measureKernels(fresh),
  folds: measureFolds,
  'round-trip': measureRoundTrip,
  stages: measureStages,
};

const [corpus, fresh] = [loadCorpus(), loadFresh()];
const names = [...corpus, ...fresh].map(({ name }) => name);
const parts = positionals.filter((word) => Object.hasOwn(PARTS, word));
const chosen = names.filter((name) => positionals.includes(name));
const isChosen = ({ name }: Entry): boolean => chosen.length === 0 || chosen.includes(name);
if (parts.length + chosen.length < new Set(positionals).size || (values.write && chosen.length > 0)) {
  console.error('usage: npm run bench -- [PART…] [MODULE… | --write]');
  console.error(`parts: ${Object.keys(PARTS).join(' ')}\nmodules: ${names.join(' ')}`);
  process.exit(2);
}
for (const part of parts.length > 0 ? parts : Object.keys(PARTS)) {
  console.log(`\n## ${part}\n`);
  const table = await PARTS[part](corpus.filter(isChosen), fresh.filter(isChosen));
  if (values.write) writeRegion('docs/benchmarks.md', part, table.lines);
}
