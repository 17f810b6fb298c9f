/** What the other goals and the flags for size give, with every workload's digest checked. */
import { wasmfold } from './commands.js';
import { type Entry, type Figures, figuresOf } from './corpus.js';
import { checkDigests, peerSize } from './sizes.js';
import { change, geometricMean, Table } from './table.js';

export const SMALLEST_RAW = ['--goal', 'raw', '--outline', '--compress-data'];

const COLUMNS: [heading: string, flags: string[], figure: keyof Figures][] = [
  ['`--goal gzip`: gzip', ['--goal', 'gzip'], 'gzip'],
  ['`--compress-data`: brotli', ['--compress-data'], 'brotli'],
  ['All three for raw: code', SMALLEST_RAW, 'code'],
  ['File', SMALLEST_RAW, 'raw'],
];

export async function measureFlags(corpus: Entry[]): Promise<Table> {
  const table = new Table('Module', ...COLUMNS.map(([heading]) => heading), 'Digests');
  const rows: number[][] = [];
  for (const entry of corpus) {
    const columns = COLUMNS.map(([, flags, figure]) => ({
      figure,
      run: figure === 'gzip' && !entry.best ? undefined : wasmfold(entry.path, ...flags),
    }));
    const ratios = await Promise.all(
      columns.map(async ({ figure, run }) =>
        run ? (await figuresOf(run.bytes))[figure] / peerSize(entry, figure) : Number.NaN,
      ),
    );
    if (entry.best) rows.push(ratios);
    const paths = new Set(columns.flatMap(({ run }) => run?.path ?? []));
    table.row(entry.name, ...ratios.map((ratio) => (ratio ? change(ratio) : '')), checkDigests(entry, [...paths]));
  }
  const means = COLUMNS.map((_, column) => `**${change(geometricMean(rows.map((row) => row[column])))}**`);
  if (rows.length > 0) table.row('**Mean against best**', ...means, '');
  return table;
}
