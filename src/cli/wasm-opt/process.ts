/** Starts the real wasm-opt: the Node script that the `binaryen` package ships, unless `WASMFOLD_WASM_OPT` names another. */
import { type SpawnSyncReturns, type StdioOptions, spawnSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { stripVTControlCharacters } from 'node:util';
import { InputError } from '../../support/errors.js';

const MAX_MESSAGE_LENGTH = 300;

function start(args: readonly string[], stdio: StdioOptions): SpawnSyncReturns<string> {
  // Should it name a stand-in, that one must not call itself in turn.
  const { WASMFOLD_WASM_OPT: chosen, ...env } = process.env;
  const [file, ...first] = chosen
    ? [chosen]
    : [process.execPath, createRequire(import.meta.url).resolve('binaryen/bin/wasm-opt')];
  const result = spawnSync(file, [...first, ...args], { stdio, env, encoding: 'utf8', maxBuffer: Infinity });
  if (result.error) throw new InputError(`cannot start ${file} (${(result.error as NodeJS.ErrnoException).code})`);
  return result;
}

/** Lets it have the command line and the standard streams, and gives its exit status. */
export function handOver(args: readonly string[]): number {
  return start(args, 'inherit').status ?? 1;
}

/** Undefined for the one that ships with us, whose version needs no process. */
export function versionOfChosenWasmOpt(): string | undefined {
  return process.env.WASMFOLD_WASM_OPT ? /version (\d+)/.exec(start(['--version'], 'pipe').stdout)?.[1] : undefined;
}

let knownFlags: Set<string> | undefined;

/** Each spelling that its help lists. */
export function flagsOfWasmOpt(): ReadonlySet<string> {
  knownFlags ??= new Set(
    stripVTControlCharacters(start(['--help'], 'pipe').stdout).match(/(?<=^ {2,8}(--[\w-]+,)?)-[\w-]+/gm),
  );
  return knownFlags;
}

export function isKnownToWasmOpt(flag: string): boolean {
  return flagsOfWasmOpt().has(flag);
}

/** Gives the lines of its standard error. If it fails, the one that tells the cause becomes the error. */
export function runWasmOpt(args: readonly string[], stdout: NodeJS.WriteStream & { fd: number }): string[] {
  const { status, signal, stderr } = start(args, ['ignore', stdout.fd, 'pipe']);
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
