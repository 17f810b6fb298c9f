/** Wall time beside wasm-opt's. */
import { fileURLToPath } from 'node:url';
import { nativeSeconds, scratchFile, timeNode, WASMFOLD, wasmfold, wasmOpt } from './commands.js';
import { type Entry, figuresOf } from './corpus.js';
import { change, geometricMean, median, seconds, Table } from './table.js';

const TIMED_BYTES = { least: 150_000, most: 2_500_000 };
const LEAST_FRESH_BYTES = 100_000;
const STARTUP_RUNS = 21;
const LIBRARY_RUNS = 5;

const secondsPerMegabyte = (entry: Entry): number => wasmfold(entry.path).seconds / (entry.input.code / 1e6);
const isTimed = ({ input }: Entry): boolean => input.raw >= TIMED_BYTES.least && input.raw <= TIMED_BYTES.most;

/** Our times over wasm-opt's, and the size that `fast` reaches. */
export interface Ratios {
  normal: number;
  fast: number;
  fastSize: number;
  /** NaN without a native wasm-opt. */
  native: number;
}

/** The means are those of the corpus. */
export async function measureSpeed(corpus: Entry[], fresh: Entry[]): Promise<{ table: Table; means: Ratios }> {
  const table = new Table(
    ...['Module', 'npm `-Oz`', 'Native `-Oz`', 'Default', '`fast`'],
    ...['Default ÷ npm', '`fast` ÷ npm', 'Default ÷ native', 'Brotli of `fast` against `-Oz`'],
  );
  const cells = ({ normal, fast, native, fastSize }: Ratios): string[] => [
    ...[normal, fast, native].map((ratio) => (Number.isNaN(ratio) ? '' : ratio.toFixed(2))),
    change(fastSize),
  ];
  const addRows = async (entries: Entry[], label: string): Promise<Ratios> => {
    const rows: Ratios[] = [];
    for (const entry of entries) {
      const [npm, native] = [wasmOpt(entry, '-Oz').seconds, nativeSeconds(entry)];
      const [normal, fast] = [wasmfold(entry.path), wasmfold(entry.path, '--effort', 'fast')];
      const ratios = {
        normal: normal.seconds / npm,
        fast: fast.seconds / npm,
        native: normal.seconds / native,
        fastSize: (await figuresOf(fast.bytes)).brotli / entry.Oz.brotli,
      };
      rows.push(ratios);
      const times = [npm, native, normal.seconds, fast.seconds].map((each) =>
        Number.isNaN(each) ? '' : seconds(each),
      );
      table.row(entry.name, ...times, ...cells(ratios));
    }
    const mean = (field: keyof Ratios): number => geometricMean(rows.map((row) => row[field]).filter(Number.isFinite));
    const means = { normal: mean('normal'), fast: mean('fast'), native: mean('native'), fastSize: mean('fastSize') };
    if (rows.length > 0)
      table.row(`**${label}**`, '', '', '', '', ...cells(means).map((cell) => cell && `**${cell}**`));
    return means;
  };
  const means = await addRows(corpus.filter(isTimed), 'Mean');
  await addRows(
    fresh.filter(({ input }) => input.raw >= LEAST_FRESH_BYTES),
    'Mean, fresh from the compiler',
  );
  return { table, means };
}

function startupRatio(args: string[]): string {
  const pairs = Array.from({ length: STARTUP_RUNS }, () => [
    timeNode(['-e', '0']).seconds,
    timeNode([WASMFOLD, ...args]).seconds,
  ]);
  return `${(median(pairs.map(([, ours]) => ours)) / median(pairs.map(([bare]) => bare))).toFixed(1)}×`;
}

function libraryRatio(path: string): string {
  const call = `import { optimize } from '${import.meta.resolve('wasmfold')}';
    await optimize(process.getBuiltinModule('fs').readFileSync(process.argv[1]));`;
  const ratios = Array.from({ length: LIBRARY_RUNS }, () => {
    const command = timeNode([WASMFOLD, path, '-o', scratchFile('command.wasm'), '--no-cache']);
    return timeNode(['--input-type=module', '-e', call, path]).seconds / command.seconds;
  });
  return median(ratios).toFixed(2);
}

/** The time of `optimize()` on `second` straight after `first`, over its time in a process that has done nothing yet. */
function secondModuleRatio(first: string, second: string): string {
  const calls = `import { optimize } from '${import.meta.resolve('wasmfold')}';
    let start;
    for (const path of process.argv.slice(1)) {
      start = performance.now();
      await optimize(process.getBuiltinModule('fs').readFileSync(path));
    }
    console.log(performance.now() - start);`;
  const timeOfLast = (...paths: string[]): number =>
    Number(timeNode(['--input-type=module', '-e', calls, ...paths]).stdout);
  return median(Array.from({ length: LIBRARY_RUNS }, () => timeOfLast(first, second) / timeOfLast(second))).toFixed(2);
}

function decodesOf(path: string): string {
  const script = fileURLToPath(new URL('count-decodes.ts', import.meta.url));
  return Number(timeNode(['--import', 'tsx', script, path]).stdout).toFixed(1);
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
  for (const { name, path } of new Set([corpus.findLast(isTimed) ?? largest, largest]))
    table.row(`${name}: peak memory`, `${Math.round(wasmfold(path).peakBytes / 1e6).toLocaleString('en-US')} MB`);

  const nearest = (bytes: number): Entry =>
    corpus.reduce((a, b) => (Math.abs(a.input.raw - bytes) <= Math.abs(b.input.raw - bytes) ? a : b));
  const cached = nearest(1e6);
  const hit = [cached.path, '-o', scratchFile('cached.wasm'), '--effort', 'fast'];
  timeNode([WASMFOLD, ...hit]);
  table.row('`--help` ÷ `node -e 0`', startupRatio(['--help']));
  table.row(`A cache hit on ${cached.name} ÷ \`node -e 0\``, startupRatio(hit));

  const { name, path } = nearest(2e5);
  const same = Buffer.compare(wasmfold(path, '--jobs', '1').bytes, wasmfold(path, '--jobs', '4').bytes) === 0;
  table.row(`${name}: \`optimize()\` ÷ the command`, libraryRatio(path));
  const earlier = corpus.findLast(({ input }) => input.raw < nearest(2e5).input.raw);
  if (earlier) table.row(`${name} after ${earlier.name} ÷ alone`, secondModuleRatio(earlier.path, path));
  table.row(`${name}: times that an instruction is decoded`, decodesOf(path));
  if (!same) process.exitCode = 1;
  table.row(`${name} with one worker and with four`, same ? 'same bytes' : '**DIFFERS**');
  return table;
}
