/** Compares the default output's sizes with the committed ones, so that no change gives size back unnoticed. */
import { fileURLToPath } from 'node:url';
import { wasmfold } from './commands.js';
import { type Figures, figuresOf, type Workload } from './corpus.js';
import { readRecords, updateRecords } from './records.js';
import { change, Table } from './table.js';

export const RATCHET_FILE = fileURLToPath(new URL('../fixtures/ratchet.json', import.meta.url));
/** Compressed sizes move a little with any change to the code, so this share of growth is let through. */
const TOLERANCE = 0.003;

export type Sizes = Omit<Figures, 'code'>;
export type Verdict = 'holds' | 'shrank' | 'grew' | 'not recorded';

/** The raw size is only shown, since the default goal may spend raw bytes to save compressed ones. */
export function verdictOn(now: Sizes, recorded: Sizes | undefined): Verdict {
  if (!recorded) return 'not recorded';
  const ratios = [now.brotli / recorded.brotli, now.gzip / recorded.gzip];
  // Asked this way round, so that a record with a figure missing fails too.
  if (!ratios.every((ratio) => ratio <= 1 + TOLERANCE)) return 'grew';
  return ratios.some((ratio) => ratio < 1 - TOLERANCE) ? 'shrank' : 'holds';
}

/** With `update`, the sizes of these modules are recorded in `file`, whatever they are, and the check passes. */
export async function checkRatchet(
  modules: Workload[],
  file: string,
  update: boolean,
): Promise<{ table: Table; passed: boolean }> {
  const table = new Table('Module', 'Raw', 'Change', 'Gzip', 'Change', 'Brotli', 'Change', 'Verdict');
  const records = readRecords<Sizes | undefined>(file);
  const [failed, shrunk]: string[][] = [[], []];
  for (const { name, path } of modules) {
    const { raw, gzip, brotli } = await figuresOf(wasmfold(path).bytes);
    const [now, recorded] = [{ raw, gzip, brotli }, records[name]];
    const verdict = verdictOn(now, recorded);
    const cells = (['raw', 'gzip', 'brotli'] as const).flatMap((figure) => [
      now[figure],
      recorded ? change(now[figure] / recorded[figure], 2) : '',
    ]);
    table.row(name, ...cells, verdict);
    if (update) updateRecords(file, { [name]: now });
    else if (verdict !== 'holds') (verdict === 'shrank' ? shrunk : failed).push(name);
  }
  const command = (names: string[]): string => `npm run bench -- ratchet ${names.join(' ')} --update-ratchet`;
  if (update) console.log(`\nRecorded in ${file}.`);
  if (shrunk.length > 0) console.log(`\nSome modules shrank. To lock that in:\n  ${command(shrunk)}`);
  if (failed.length > 0) {
    console.log(`\nFAILED: some modules grew or are not recorded. If that is meant:\n  ${command(failed)}`);
  }
  return { table, passed: failed.length === 0 };
}
