/** Sizes beside wasm-opt's, with every workload's digest checked. */
import { wasmfold } from './commands.js';
import { codeSize, type Entry, type Figures, figuresOf, runWorkload } from './corpus.js';
import { change, geometricMean, Table } from './table.js';

export interface SizeResult {
  entry: Entry;
  /** With default flags, except for `code`, which is under `--goal raw`. */
  ours: Figures;
}

function checkDigests(entry: Entry, paths: string[]): string {
  const expected = runWorkload(entry, entry.path);
  if (!expected) return `needs Node ${entry.minNode}`;
  if (paths.every((path) => runWorkload(entry, path)?.digest === expected.digest)) return 'same';
  process.exitCode = 1;
  return '**DIFFERS**';
}

/** Against `best`, over the modules that have it. */
export function meanRatio(results: SizeResult[], figure: keyof Figures): number {
  return geometricMean(results.flatMap(({ entry, ours }) => (entry.best ? [ours[figure] / entry.best[figure]] : [])));
}

export async function measureSizes(corpus: Entry[]): Promise<{ table: Table; results: SizeResult[] }> {
  const table = new Table(
    'Module',
    'Shipped',
    '`-Oz`',
    'Best',
    'wasmfold',
    'Brotli',
    'Gzip',
    'Code',
    'Lifted',
    'Digest',
  );
  const results: SizeResult[] = [];
  for (const entry of corpus) {
    const { input, Oz, best } = entry;
    const run = wasmfold(entry.path);
    const raw = best && wasmfold(entry.path, '--goal', 'raw');
    const ours = { ...(await figuresOf(run.bytes)), code: codeSize((raw ?? run).bytes) };
    results.push({ entry, ours });
    const against = (figure: keyof Figures): string =>
      change(ours[figure] / (best?.[figure] ?? Math.min(input[figure], Oz[figure])));
    const { liftedBytes, totalBytes } = run.report.functions;
    table.row(
      entry.name,
      ...[input.brotli, Oz.brotli, best?.brotli ?? '', ours.brotli],
      ...[against('brotli'), against('gzip'), raw ? against('code') : ''],
      `${((100 * liftedBytes) / totalBytes).toFixed(1)}%`,
      checkDigests(entry, raw ? [run.path, raw.path] : [run.path]),
    );
    for (const { stage, reason } of [run, raw].flatMap((each) => each?.report.fallbacks ?? [])) {
      console.error(`${entry.name} fell back in ${stage}: ${reason}`);
    }
  }
  const means = (['brotli', 'gzip', 'code'] as const).map((figure) => `**${change(meanRatio(results, figure))}**`);
  if (corpus.some(({ best }) => best)) table.row('**Mean against best**', '', '', '', '', ...means, '', '');
  return { table, results };
}
