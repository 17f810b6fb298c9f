/** Sizes beside wasm-opt's, with every workload's digest checked. */
import { wasmfold } from './commands.js';
import { codeSize, digestOf, type Entry, type Figures, figuresOf } from './corpus.js';
import { change, geometricMean, Table } from './table.js';

export interface SizeResult {
  entry: Entry;
  /** With default flags, except for `code`, which is under `--goal raw`. */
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

async function addRow(table: Table, label: string, entry: Entry): Promise<SizeResult> {
  const { input, Oz, best } = entry;
  const run = wasmfold(entry.path);
  const raw = best && wasmfold(entry.path, '--goal', 'raw');
  const runs = raw ? [run, raw] : [run];
  const ours = { ...(await figuresOf(run.bytes)), code: codeSize((raw ?? run).bytes) };
  const against = (figure: keyof Figures): string => change(ours[figure] / peerSize(entry, figure));
  const { liftedBytes, totalBytes } = run.report.functions;
  table.row(
    label,
    ...[input.brotli, Oz.brotli, best?.brotli ?? '', ours.brotli],
    ...[against('brotli'), against('gzip'), raw ? against('code') : ''],
    `${((100 * liftedBytes) / totalBytes).toFixed(1)}%`,
    run.report.fallbacks.reduce((sum, { count }) => sum + count, 0),
    checkDigests(
      entry,
      runs.map(({ path }) => path),
    ),
  );
  for (const { stage, reason } of runs.flatMap(({ report }) => report.fallbacks)) {
    console.error(`${entry.name} fell back in ${stage}: ${reason}`);
  }
  return { entry, ours };
}

/** `results` are those of the corpus. */
export async function measureSizes(corpus: Entry[], fresh: Entry[]): Promise<{ table: Table; results: SizeResult[] }> {
  const table = new Table(
    ...['Module', 'Input', '`-Oz`', 'Best', 'wasmfold'],
    ...['Brotli', 'Gzip', 'Code', 'Lifted', 'Fall-backs', 'Digest'],
  );
  const results: SizeResult[] = [];
  for (const entry of corpus) results.push(await addRow(table, entry.name, entry));
  const means = (['brotli', 'gzip', 'code'] as const).map((figure) => `**${change(meanRatio(results, figure))}**`);
  if (corpus.some(({ best }) => best)) table.row('**Mean against best**', '', '', '', '', ...means, '', '', '');
  for (const entry of fresh) await addRow(table, `fresh ${entry.name}`, entry);
  return { table, results };
}
