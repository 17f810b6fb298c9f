/** The size of a delta update after a small change to the input. It needs `zstd`. */
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { decodeBody } from '#src/wasm/decode-code.js';
import { decodeModule } from '#src/wasm/decode-module.js';
import { encodeBody } from '#src/wasm/encode-code.js';
import { encodeModule } from '#src/wasm/encode-module.js';
import { constInstr, plain } from '#src/wasm/instr.js';
import { op } from '#src/wasm/ops.js';
import { I32 } from '#src/wasm/types.js';
import { scratchFile, wasmfold, wasmOpt } from './commands.js';
import { type Entry, figuresOf } from './corpus.js';
import { Table } from './table.js';

const MODULE = 'webp-enc-simd';
const FLAGS = [[], ['--effort', 'fast'], ['--goal', 'raw']];

/** With one more store at the start of the function in the middle. */
function changed(entry: Entry): Entry {
  const module = decodeModule(readFileSync(entry.path));
  const middle = module.bodies.length >> 1;
  const { locals, code } = decodeBody(module.bodies[middle]);
  const store = [constInstr(I32, 8), constInstr(I32, 1), plain(op('i32.store8'))];
  const bodies = module.bodies.with(middle, encodeBody({ locals, code: [...store, ...code] }));
  const name = `${entry.name}-changed`;
  const path = scratchFile(`${name}.wasm`);
  writeFileSync(path, encodeModule({ ...module, bodies }));
  return { ...entry, name, path };
}

export async function measureDeltas(corpus: Entry[]): Promise<Table> {
  const table = new Table('Optimized by', 'Whole file, brotli', 'Delta');
  const versions = corpus.filter(({ name }) => name === MODULE).flatMap((entry) => [entry, changed(entry)]);
  if (versions.length === 0) return table;
  const addRow = async (command: string[], optimize: (entry: Entry) => { path: string }): Promise<void> => {
    const [before, after] = versions.map((entry) => optimize(entry).path);
    const delta = execFileSync('zstd', ['-19', '-q', '-c', `--patch-from=${before}`, after], { stdio: 'pipe' });
    table.row(`\`${command.join(' ')}\``, (await figuresOf(readFileSync(after))).brotli, delta.length);
  };
  await addRow(['wasm-opt', '-Oz'], (entry) => wasmOpt(entry, '-Oz'));
  for (const flags of FLAGS) await addRow(['wasmfold', ...flags], ({ path }) => wasmfold(path, ...flags));
  return table;
}
