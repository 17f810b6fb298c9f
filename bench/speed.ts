/** Wall time beside wasm-opt's. */
import { scratchFile, timeNode, WASMFOLD, wasmfold, wasmOpt } from './commands.js';
import { type Entry, figuresOf } from './corpus.js';
import { change, geometricMean, median, Table } from './table.js';

const TIMED_BYTES = { least: 150_000, most: 2_500_000 };
const STARTUP_RUNS = 21;

const seconds = (value: number): string => `${value.toFixed(1)} s`;
const secondsPerMegabyte = (entry: Entry): number => wasmfold(entry.path).seconds / (entry.input.code / 1e6);

export async function measureSpeed(corpus: Entry[]): Promise<Table> {
  const table = new Table(
    ...['Module', '`-Oz`', 'Default', '`fast`'],
    ...['Default ÷ `-Oz`', '`fast` ÷ `-Oz`', 'Brotli of `fast` against `-Oz`'],
  );
  const rows: number[][] = [];
  for (const entry of corpus.filter(({ input }) => input.raw >= TIMED_BYTES.least && input.raw <= TIMED_BYTES.most)) {
    const fast = wasmfold(entry.path, '--effort', 'fast');
    const runs = [wasmOpt(entry, '-Oz'), wasmfold(entry.path), fast];
    const times = runs.map((run) => run.seconds);
    const ratios = [times[1] / times[0], times[2] / times[0], (await figuresOf(fast.bytes)).brotli / entry.Oz.brotli];
    rows.push(ratios);
    table.row(entry.name, ...times.map(seconds), ratios[0].toFixed(2), ratios[1].toFixed(2), change(ratios[2]));
  }
  if (rows.length === 0) return table;
  const [normal, fast, size] = rows[0].map((_, column) => geometricMean(rows.map((row) => row[column])));
  table.row('**Mean**', '', '', '', `**${normal.toFixed(2)}**`, `**${fast.toFixed(2)}**`, `**${change(size)}**`);
  return table;
}

function startupRatio(args: string[]): string {
  const pairs = Array.from({ length: STARTUP_RUNS }, () => [
    timeNode(['-e', '0']).seconds,
    timeNode([WASMFOLD, ...args]).seconds,
  ]);
  return `${(median(pairs.map(([, ours]) => ours)) / median(pairs.map(([bare]) => bare))).toFixed(1)}×`;
}

export function measureOverheads(corpus: Entry[]): Table {
  const table = new Table('Measure', 'Result');
  if (corpus.length === 0) return table;
  const largest = corpus[corpus.length - 1];
  const perMegabyte = median(corpus.map(secondsPerMegabyte));
  table.row('Median time per MB of code', seconds(perMegabyte));
  table.row(`${largest.name}: time`, seconds(wasmfold(largest.path).seconds));
  table.row(
    `${largest.name}: time per MB of code ÷ the median`,
    (secondsPerMegabyte(largest) / perMegabyte).toFixed(2),
  );
  table.row(`${largest.name}: peak memory`, `${(wasmfold(largest.path).peakBytes / 1e9).toFixed(1)} GB`);

  const nearest = (bytes: number): Entry =>
    corpus.reduce((a, b) => (Math.abs(a.input.raw - bytes) <= Math.abs(b.input.raw - bytes) ? a : b));
  const cached = nearest(1e6);
  const hit = [cached.path, '-o', scratchFile('cached.wasm'), '--effort', 'fast'];
  timeNode([WASMFOLD, ...hit]);
  table.row('`--help` ÷ `node -e 0`', startupRatio(['--help']));
  table.row(`A cache hit on ${cached.name} ÷ \`node -e 0\``, startupRatio(hit));

  const { name, path } = nearest(2e5);
  const same = Buffer.compare(wasmfold(path, '--jobs', '1').bytes, wasmfold(path, '--jobs', '4').bytes) === 0;
  if (!same) process.exitCode = 1;
  table.row(`${name} with one worker and with four`, same ? 'same bytes' : '**DIFFERS**');
  return table;
}
