/** Finding, reading and writing files. `-` is standard input or output. */
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { InputError } from '../errors.js';
import { LIMITS } from '../wasm/limits.js';
import { concerning } from './terminal.js';

export const STANDARD_STREAM = '-';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

export function inputName(path: string): string {
  return path === STANDARD_STREAM ? 'standard input' : path;
}

export function isFolder(path: string): boolean {
  return path !== STANDARD_STREAM && existsSync(path) && statSync(path).isDirectory();
}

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

export function requireWasmFilesIn(folder: string): string[] {
  const found = wasmFilesIn(folder);
  if (found.length === 0) throw new InputError(`${folder}: the folder has no .wasm file`);
  return found;
}

export async function readInput(path: string): Promise<Uint8Array> {
  if (path === STANDARD_STREAM) return (await import('node:stream/consumers')).buffer(process.stdin);
  if (statSync(path).size > LIMITS.fileBytes) {
    throw new InputError(`the file is larger than the limit of ${LIMITS.fileBytes} bytes`);
  }
  return readFileSync(path);
}

/** Holds back Ctrl-C until `action` is over. At other times no handler is set, so it stops a busy process at once. */
async function uninterrupted(action: () => void): Promise<void> {
  const resend = (signal: NodeJS.Signals): boolean => process.kill(process.pid, signal);
  for (const signal of STOP_SIGNALS) process.once(signal, resend);
  try {
    action();
  } finally {
    // A held signal arrives when the event loop next polls, which it is sure to do between two immediates.
    await setImmediate();
    await setImmediate();
    for (const signal of STOP_SIGNALS) process.off(signal, resend);
  }
}

/** Writes beside the file and renames, so that the file is always whole, old or new. Links and permissions are kept. */
function replaceFile(path: string, content: Uint8Array | string, mode: number | undefined): void {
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

export async function writeOutput(path: string, content: Uint8Array | string): Promise<void> {
  if (path === STANDARD_STREAM) return void process.stdout.write(content);
  await concerning(`cannot write ${path}`, () => {
    const existing = statSync(path, { throwIfNoEntry: false });
    // A rename would replace a device or a pipe, such as /dev/null, with a file.
    if (existing && !existing.isFile()) return writeFileSync(path, content);
    return uninterrupted(() => replaceFile(path, content, existing?.mode));
  });
}
