/** File operations that the command, the cache and the bundler plugins share. */
import { chmodSync, mkdirSync, realpathSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** Writes beside the file and renames, so that the file is always whole, old or new. Links and permissions are kept. */
export function replaceFile(path: string, content: Uint8Array | string, mode?: number): void {
  const target = mode === undefined ? path : realpathSync(path);
  const temporary = join(dirname(target), `.wasmfold-${process.pid}-${Math.random().toString(36).slice(2)}.tmp`);
  mkdirSync(dirname(target), { recursive: true });
  try {
    writeFileSync(temporary, content, { flag: 'wx', flush: true });
    if (mode !== undefined) chmodSync(temporary, mode);
    renameSync(temporary, target);
  } catch (error) {
    rmSync(temporary, { force: true });
    throw error;
  }
}
