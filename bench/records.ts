/** Committed JSON files with one line for each module, so that a diff shows which modules changed. */
import { readFileSync, writeFileSync } from 'node:fs';

export function readRecords<T>(file: string): Record<string, T> {
  return JSON.parse(readFileSync(file, 'utf8'));
}

/** Leaves the records of other modules as they are. */
export function updateRecords<T>(file: string, changed: Record<string, T>): void {
  const records = { ...readRecords<T>(file), ...changed };
  const names = Object.keys(records).sort();
  const lines = names.map((name) => `  ${JSON.stringify(name)}: ${JSON.stringify(records[name])}`);
  writeFileSync(file, `{\n${lines.join(',\n')}\n}\n`);
}
