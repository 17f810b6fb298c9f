/** Whether optimized modules run as fast as the shipped ones, and as fast as wasm-opt's when both aim for speed. */
import { wasmfold, wasmOpt } from './commands.js';
import { type Entry, nodeFor } from './corpus.js';
import { type Compiler, type Count, countKernels, countWorkload } from './count-instructions.js';
import { SMALLEST_RAW } from './flags.js';
import { change, geometricMean, Table } from './table.js';

/** Larger modules take too long to compile under Valgrind. */
const MAX_CODE_BYTES = 1_000_000;
const KERNEL_MODULES = /^(c|cpp)-/;

const millions = ({ instructions }: Count): number => Math.round(instructions / 1e6);

function ratioOf(name: string, [before, after]: Count[]): number {
  if (before.result !== after.result) throw new Error(`${name} computes something else once it is optimized`);
  return after.instructions / before.instructions;
}

type Column = [heading: string, compiler: Compiler, flags: string[]];

const COLUMNS: Column[] = [
  ['Optimizing compiler', 'optimizing', []],
  ['Baseline compiler', 'baseline', []],
];
const MORE_COLUMNS: Column[] = [
  ['Baseline, `-O3`', 'baseline', ['-O3']],
  ['Optimizing, all three for raw', 'optimizing', SMALLEST_RAW],
];

export async function measureRunTime(corpus: Entry[], allColumns: boolean): Promise<Table> {
  const columns = allColumns ? [...COLUMNS, ...MORE_COLUMNS] : COLUMNS;
  const table = new Table('Module', 'Millions, as shipped', ...columns.map(([heading]) => heading));
  const rows: number[][] = [];
  for (const entry of corpus.filter((each) => each.input.code <= MAX_CODE_BYTES && nodeFor(each))) {
    const { name, path } = entry;
    const shipped = {
      optimizing: countWorkload(entry, path, 'optimizing'),
      baseline: countWorkload(entry, path, 'baseline'),
    };
    const pairs = await Promise.all(
      columns.map(([, compiler, flags]) =>
        Promise.all([shipped[compiler], countWorkload(entry, wasmfold(path, ...flags).path, compiler)]),
      ),
    );
    const ratios = pairs.map((pair) => ratioOf(name, pair));
    rows.push(ratios);
    table.row(name, millions(pairs[0][0]), ...ratios.map((ratio) => change(ratio)));
  }
  const means = columns.map((_, column) => `**${change(geometricMean(rows.map((row) => row[column])))}**`);
  if (rows.length > 0) table.row('**Mean**', '', ...means);
  return table;
}

export async function measureKernels(fresh: Entry[]): Promise<Table> {
  const table = new Table('Module', 'Kernel', 'wasm-opt', 'wasmfold', 'Ratio');
  const entries = fresh.filter(({ name }) => KERNEL_MODULES.test(name));
  const pending = entries.map((entry) =>
    Promise.all([wasmOpt(entry, '-O3'), wasmfold(entry.path, '-O3')].map(({ path }) => countKernels(entry, path))),
  );
  const ratios: number[] = [];
  for (const [at, { name }] of entries.entries()) {
    const sides = await pending[at];
    for (const kernel of Object.keys(sides[0])) {
      const pair = sides.map((counts) => counts[kernel]);
      const ratio = ratioOf(`${name} ${kernel}`, pair);
      ratios.push(ratio);
      table.row(name, `\`${kernel}\``, ...pair.map(millions), ratio.toFixed(3));
    }
  }
  if (ratios.length > 0) table.row('**Mean**', '', '', '', `**${geometricMean(ratios).toFixed(3)}**`);
  return table;
}
