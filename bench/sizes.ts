/** Sizes beside wasm-opt's, with every workload's digest checked. */
import { type Run, wasmfold } from './commands.js';
import { codeSize, digestOf, type Entry, type Figures, figuresOf } from './corpus.js';
import { change, geometricMean, Table } from './table.js';

export interface SizeResult {
  entry: Entry;
  /** With default flags, except for the `code` of a corpus module with a `best`, which is under `--goal raw`. */
  ours: Figures;
}

/** wasm-opt's best recorded size, or where there is none, the smaller of the input's and `-Oz`'s. */
export function peerSize({ best, input, Oz }: Entry, figure: keyof Figures): number {
  return best?.[figure] ?? Math.min(input[figure], Oz[figure]);
}

export function checkDigests(entry: Entry, paths: string[]): string {
  const expected = digestOf(entry, entry.path);
  if (!expected) return `needs Node ${entry.minNode}`;
  if (paths.every((path) => digestOf(entry, path) === expected)) return 'same';
  process.exitCode = 1;
  return '**DIFFERS**';
}

/** Against `best`, over the modules that have it. */
export function meanRatio(results: SizeResult[], figure: keyof Figures): number {
  return geometricMean(results.flatMap(({ entry, ours }) => (entry.best ? [ours[figure] / entry.best[figure]] : [])));
}

const percent = (share: number): string => `${(100 * share).toFixed(1)}%`;

const SIZE_HEADINGS = ['Input', '`-Oz`', 'Best', 'wasmfold', 'Brotli', 'Gzip'];
const RUN_HEADINGS = ['Lifted', 'Fall-backs', 'Digest'];

function sizeCells({ entry, ours }: SizeResult): (string | number)[] {
  const changes = (['brotli', 'gzip'] as const).map((figure) => change(ours[figure] / peerSize(entry, figure)));
  return [entry.input.brotli, entry.Oz.brotli, entry.best?.brotli ?? '', ours.brotli, ...changes];
}

/** The first run is the one with default flags. */
function runCells(entry: Entry, runs: Run[]): (string | number)[] {
  for (const { stage, reason } of runs.flatMap(({ report }) => report.fallbacks)) {
    console.error(`${entry.name} fell back in ${stage}: ${reason}`);
  }
  const { functions, fallbacks } = runs[0].report;
  const paths = runs.map(({ path }) => path);
  return [
    percent(functions.liftedBytes / functions.totalBytes),
    fallbacks.reduce((sum, { count }) => sum + count, 0),
    checkDigests(entry, paths),
  ];
}

function addMeans(table: Table, results: SizeResult[], figures: (keyof Figures)[], blanks: number): void {
  if (!results.some(({ entry }) => entry.best)) return;
  const means = figures.map((figure) => `**${change(meanRatio(results, figure))}**`);
  table.row('**Mean against best**', '', '', '', '', ...means, ...Array(blanks).fill(''));
}

async function addRow(table: Table, label: string, entry: Entry): Promise<SizeResult> {
  const run = wasmfold(entry.path);
  const raw = entry.best && wasmfold(entry.path, '--goal', 'raw');
  const ours = { ...(await figuresOf(run.bytes)), code: codeSize((raw ?? run).bytes) };
  const code = raw ? change(ours.code / peerSize(entry, 'code')) : '';
  table.row(label, ...sizeCells({ entry, ours }), code, ...runCells(entry, raw ? [run, raw] : [run]));
  return { entry, ours };
}

/** `results` are those of the corpus. */
export async function measureSizes(corpus: Entry[], fresh: Entry[]): Promise<{ table: Table; results: SizeResult[] }> {
  const table = new Table('Module', ...SIZE_HEADINGS, 'Code', ...RUN_HEADINGS);
  const results: SizeResult[] = [];
  for (const entry of corpus) results.push(await addRow(table, entry.name, entry));
  addMeans(table, results, ['brotli', 'gzip', 'code'], RUN_HEADINGS.length);
  for (const entry of fresh) await addRow(table, `fresh ${entry.name}`, entry);
  return { table, results };
}

/** With default flags only. */
export async function measureHeldOut(heldOut: Entry[]): Promise<{ table: Table; results: SizeResult[] }> {
  const table = new Table('Held-out module', ...SIZE_HEADINGS, 'Share of code', ...RUN_HEADINGS);
  const results: SizeResult[] = [];
  for (const entry of heldOut) {
    const run = wasmfold(entry.path);
    const result = { entry, ours: await figuresOf(run.bytes) };
    table.row(entry.name, ...sizeCells(result), percent(entry.input.code / entry.input.raw), ...runCells(entry, [run]));
    results.push(result);
  }
  addMeans(table, results, ['brotli', 'gzip'], 1 + RUN_HEADINGS.length);
  return { table, results };
}
