/** Starts the real wasm-opt, which the `binaryen` package ships as a Node script. */
import { spawnSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { stripVTControlCharacters } from 'node:util';
import { InputError } from '../../support/errors.js';

const script = (): string => createRequire(import.meta.url).resolve('binaryen/bin/wasm-opt');
const MAX_MESSAGE_LENGTH = 300;

/** Lets it have the command line and the standard streams, and gives its exit status. */
export function handOver(args: readonly string[]): number {
  return spawnSync(process.execPath, [script(), ...args], { stdio: 'inherit' }).status ?? 1;
}

let knownFlags: Set<string> | undefined;

export function isKnownToWasmOpt(flag: string): boolean {
  if (!knownFlags) {
    const help = stripVTControlCharacters(
      spawnSync(process.execPath, [script(), '--help'], { encoding: 'utf8' }).stdout,
    );
    knownFlags = new Set(help.match(/(?<=^ {2}(--[\w-]+,)?)-[\w-]+/gm));
  }
  return knownFlags.has(flag);
}

/** Gives the lines of its standard error. If it fails, the one that tells the cause becomes the error. */
export function runWasmOpt(args: readonly string[], stdout: NodeJS.WriteStream & { fd: number }): string[] {
  const { status, signal, stderr, error } = spawnSync(process.execPath, [script(), ...args], {
    stdio: ['ignore', stdout.fd, 'pipe'],
    encoding: 'utf8',
    maxBuffer: Infinity,
  });
  if (error) throw error;
  const lines = stripVTControlCharacters(stderr)
    .split(/\r?\n/)
    .filter((line) => line.trim() !== '');
  if (status === 0) return lines;
  // When it aborts, Node prints the script's one very long line.
  const short = lines.filter((line) => line.length <= 10 * MAX_MESSAGE_LENGTH);
  const cause = short.find((line) => /fatal|error|exception|assert|unreachable/i.test(line)) ?? short[0];
  throw new InputError(
    `wasm-opt failed: ${cause?.slice(0, MAX_MESSAGE_LENGTH) ?? `it ended with ${signal ?? status}`}`,
  );
}
