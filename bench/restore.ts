/** How long a module takes to restore the data that `--compress-data` stored. */

import { readFileSync } from 'node:fs';
import { compressData } from '#src/data/compress-data.js';
import { GOALS, settingsFrom } from '#src/options.js';
import { programOf } from '#src/program/program.js';
import { decodeModule } from '#src/wasm/decode-module.js';
import { encodeModule } from '#src/wasm/encode-module.js';
import { UNLIMITED } from '#src/wasm/host-limits.js';
import { MODULE_HEADER } from '#src/wasm/sections.js';
import type { Entry } from './corpus.js';
import { median, Table } from './table.js';

const RUNS = 9;
const MIN_DATA_BYTES = 8000;

/** Each run compiles anew, so that it meets the baseline compiler, as the one real run does. */
function medianStart(bytes: Uint8Array): number {
  const times = Array.from({ length: RUNS }, (_, run) => {
    // Another custom section in each copy keeps V8 from using the code of the last.
    const module = new WebAssembly.Module(Uint8Array.from([...bytes, 0, 2, 1, 97 + run]));
    const start = performance.now();
    new WebAssembly.Instance(module);
    return performance.now() - start;
  });
  return median(times);
}

export async function measureRestoring(corpus: Entry[]): Promise<Table> {
  const goals = GOALS.filter((goal) => goal !== 'gzip');
  const table = new Table('Module', 'Data', ...goals.map((goal) => `For ${goal}: ms a MB`));
  for (const { name, path } of corpus.filter(({ best }) => best)) {
    const { memories, data } = decodeModule(readFileSync(path));
    const size = data.reduce((sum, { bytes }) => sum + bytes.length, 0);
    if (size < MIN_DATA_BYTES || data.some(({ offset }) => offset?.[0].op.space)) continue;
    const plain = encodeModule({ ...decodeModule(Uint8Array.from(MODULE_HEADER)), memories, data });
    const cells: string[] = [];
    for (const goal of goals) {
      const context = { settings: settingsFrom({ goal }), features: new Set([]), allowance: UNLIMITED, fallBack() {} };
      const stored = encodeModule(await compressData(programOf(decodeModule(plain), plain), context));
      cells.push((Math.max(0, medianStart(stored) - medianStart(plain)) / (size / 1e6)).toFixed(1));
    }
    table.row(name, size, ...cells);
  }
  return table;
}
