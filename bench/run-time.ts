/** Whether optimized modules run as fast as the shipped ones. */
import { wasmfold } from './commands.js';
import { type Entry, runWorkload } from './corpus.js';
import { change, geometricMean, median, Table } from './table.js';

const PAIRS = 9;

export function measureRunTime(corpus: Entry[]): Table {
  const table = new Table('Module', 'Shipped', 'wasmfold', 'Change');
  const ratios = corpus
    .filter(({ best }) => best)
    .map((entry) => {
      const paths = [entry.path, wasmfold(entry.path).path];
      // Alternating, so that a slow spell of the machine falls on both.
      const pairs = Array.from({ length: PAIRS }, () => paths.map((path) => runWorkload(entry, path)?.ms as number));
      const [before, after] = paths.map((_, side) => median(pairs.map((pair) => pair[side])));
      table.row(entry.name, `${before} ms`, `${after} ms`, change(after / before));
      return after / before;
    });
  table.row('**Mean**', '', '', `**${change(geometricMean(ratios))}**`);
  return table;
}
