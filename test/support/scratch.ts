/** Throwaway folders, which go when the process ends. Importing this file moves wasmfold's cache into one. */
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

export type Files = Record<string, string | Uint8Array>;

// The space is there because users' paths have them.
const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'wasmfold test-')));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));
process.env.WASMFOLD_CACHE_DIR = join(scratch, 'cache');

/** A new folder that holds the given files. */
export function folderWith(files: Files = {}): string {
  const folder = mkdtempSync(join(scratch, 'case-'));
  writeFiles(folder, files);
  return folder;
}

export function writeFiles(folder: string, files: Files): void {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
}
