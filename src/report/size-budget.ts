import { InputError } from '../support/errors.js';

const UNITS = new Map([
  ['', 1],
  ['k', 1e3],
  ['m', 1e6],
  ['g', 1e9],
  ['ki', 2 ** 10],
  ['mi', 2 ** 20],
  ['gi', 2 ** 30],
]);

/** Reads a size such as `200kB`, `1.5 MiB` or `200000` as bytes. A kB, in any case, is 1000 bytes. */
export function parseBudget(text: string | number): number {
  const [, amount, prefix] = /^(\d+(?:\.\d+)?|\.\d+)\s*([kmg]i?|)(?:b|bytes?)?$/i.exec(String(text).trim()) ?? [];
  const unit = UNITS.get(prefix?.toLowerCase());
  if (unit === undefined) {
    throw new InputError(`budget must be a size such as 200kB, 1.5MiB or 200000, not ${JSON.stringify(String(text))}`);
  }
  return Math.round(Number(amount) * unit);
}
