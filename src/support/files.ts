/** File operations that the command, the cache and the bundler plugins share. */
import { chmodSync, mkdirSync, readdirSync, realpathSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** The `.wasm` files at any depth, as sorted paths relative to the folder. Links to folders are not followed. */
export function wasmFilesIn(folder: string): string[] {
  const found: string[] = [];
  const prefixes = [''];
  for (const prefix of prefixes) {
    for (const entry of readdirSync(join(folder, prefix), { withFileTypes: true })) {
      const path = prefix + entry.name;
      // macOS leaves a `._name` file of attributes beside each file on a foreign disk.
      if (entry.name === 'node_modules' || entry.name.startsWith('._')) continue;
      if (entry.isDirectory()) prefixes.push(`${path}/`);
      else if (/\.wasm$/i.test(path)) found.push(path);
    }
  }
  return found.sort();
}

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
