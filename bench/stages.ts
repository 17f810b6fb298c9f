/** What each part contributes, found by switching it off. */
import { readFileSync } from 'node:fs';
import { type InternalOptions, type Part, settingsFrom } from '#src/options.js';
import { optimizeFile } from '#src/pipeline/optimize-file.js';
import type { OptimizeResult } from '#src/result.js';
import { wasmOpt } from './commands.js';
import { codeSize, type Entry, type Figures, figuresOf } from './corpus.js';
import { change, geometricMean, Table } from './table.js';

const PARTS: [Part, string][] = [
  ['module', 'The module passes'],
  ['ssa', 'Lifting and lowering, with the folds and SSA passes'],
  ['folds', 'The folds'],
  ['passes', 'The SSA passes'],
  ['stack', 'The passes on stack code'],
  ['pack', 'Packing'],
];

const MAX_BYTES_FOR_STAGES = 300_000;

/** On this thread, and without the compressed sizes of the report. */
function optimize(path: string, options: InternalOptions): Promise<OptimizeResult> {
  const settings = settingsFrom({ fallbacks: false, ...options });
  return optimizeFile({ input: readFileSync(path), settings, debug: {}, needsSizes: false }, () => {});
}

export async function measureStages(corpus: Entry[]): Promise<Table> {
  const table = new Table('Switched off', 'Brotli', 'Gzip', 'Code');
  const entries = corpus.filter(({ best, input }) => best && input.raw < MAX_BYTES_FOR_STAGES);
  const figuresWithout = (...without: Part[]): Promise<Figures[]> =>
    Promise.all(entries.map(async ({ path }) => figuresOf((await optimize(path, { without })).bytes)));
  const whole = await figuresWithout();
  for (const [part, label] of PARTS) {
    const figures = await figuresWithout(part);
    const changeIn = (figure: keyof Figures): string =>
      change(geometricMean(figures.map((each, at) => each[figure] / whole[at][figure])));
    table.row(label, changeIn('brotli'), changeIn('gzip'), changeIn('code'));
  }
  return table;
}

export async function measureFolds(corpus: Entry[]): Promise<Table> {
  const table = new Table('Module', 'Code without folds', 'Bytes saved', 'Change', 'Rules fired');
  for (const { name, path } of corpus) {
    const before = codeSize((await optimize(path, { goal: 'raw', without: ['module', 'pack', 'folds'] })).bytes);
    const { bytes, report } = await optimize(path, { goal: 'raw', without: ['module', 'pack'] });
    const fired = Object.values(report.rules).reduce((sum, count) => sum + count, 0);
    table.row(name, before, before - codeSize(bytes), change(codeSize(bytes) / before, 2), fired);
  }
  return table;
}

/** Lifts and lowers wasm-opt's output with nothing else switched on, and keeps every result even if it is larger. */
export async function measureRoundTrip(corpus: Entry[]): Promise<Table> {
  const table = new Table('Round trip of the `-Oz` form', 'Code');
  const off: Part[] = ['module', 'folds', 'passes', 'pack', 'keep-smaller'];
  const paths = corpus.filter(({ best }) => best).map((entry) => wasmOpt(entry, '-Oz').path);
  const rows: [string, Part[]][] = [
    ['Lifted and lowered', [...off, 'stack']],
    ['With the passes on stack code too', off],
  ];
  for (const [label, without] of rows) {
    const ratioOf = async (path: string): Promise<number> =>
      codeSize((await optimize(path, { goal: 'raw', without })).bytes) / codeSize(readFileSync(path));
    table.row(label, change(geometricMean(await Promise.all(paths.map(ratioOf))), 2));
  }
  return table;
}
