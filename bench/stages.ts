/** What each part contributes, found by switching it off. */
import { readFileSync } from 'node:fs';
import { optimizeWith } from '#src/optimize.js';
import type { InternalOptions, Part } from '#src/options.js';
import { wasmfold, wasmOpt } from './commands.js';
import { codeSize, type Entry, figuresOf } from './corpus.js';
import { change, geometricMean, Table } from './table.js';

const PARTS: [Part, string][] = [
  ['binaryen', "Binaryen's passes"],
  ['ssa', 'Lifting and lowering, with the folds and SSA passes'],
  ['folds', 'The folds'],
  ['passes', 'The SSA passes'],
  ['polish', 'Polishing stack code'],
  ['pack', 'Packing'],
];

async function optimized(path: string, options: InternalOptions): Promise<Uint8Array> {
  return (await optimizeWith(readFileSync(path), { fallbacks: false, ...options })).bytes;
}

export async function measureStages(corpus: Entry[]): Promise<Table> {
  const table = new Table('Switched off', 'Brotli', 'Gzip', 'Code');
  const entries = corpus.filter(({ best }) => best);
  const whole = await Promise.all(entries.map(({ path }) => figuresOf(wasmfold(path).bytes)));
  for (const [part, label] of PARTS) {
    const ratios: Record<'brotli' | 'gzip' | 'code', number[]> = { brotli: [], gzip: [], code: [] };
    for (const [at, { path }] of entries.entries()) {
      const without = await figuresOf(await optimized(path, { without: [part] }));
      for (const figure of ['brotli', 'gzip', 'code'] as const)
        ratios[figure].push(without[figure] / whole[at][figure]);
    }
    table.row(label, ...Object.values(ratios).map((list) => change(geometricMean(list))));
  }
  return table;
}

export async function measureFolds(corpus: Entry[]): Promise<Table> {
  const table = new Table('Module', 'Code without folds', 'Bytes saved', 'Change', 'Rules fired');
  for (const { name, path } of corpus) {
    const options: InternalOptions = { goal: 'raw', fallbacks: false, without: ['binaryen', 'pack'] };
    const before = codeSize(await optimized(path, { ...options, without: ['binaryen', 'pack', 'folds'] }));
    const { bytes, report } = await optimizeWith(readFileSync(path), options);
    const fired = Object.values(report.rules).reduce((sum, count) => sum + count, 0);
    table.row(name, before, before - codeSize(bytes), change(codeSize(bytes) / before, 2), fired);
  }
  return table;
}

/** Lifts and lowers wasm-opt's output with nothing else switched on, and keeps every result even if it is larger. */
export async function measureRoundTrip(corpus: Entry[]): Promise<Table> {
  const table = new Table('Round trip of the `-Oz` form', 'Code');
  const off: Part[] = ['binaryen', 'folds', 'passes', 'pack', 'keep-smaller'];
  const paths = corpus.filter(({ best }) => best).map((entry) => wasmOpt(entry, '-Oz').path);
  const rows: [string, Part[]][] = [
    ['Lifted and lowered', [...off, 'polish']],
    ['Lifted, lowered and polished', off],
  ];
  for (const [label, without] of rows) {
    const ratios: number[] = [];
    for (const path of paths)
      ratios.push(codeSize(await optimized(path, { goal: 'raw', without })) / codeSize(readFileSync(path)));
    table.row(label, change(geometricMean(ratios), 2));
  }
  return table;
}
