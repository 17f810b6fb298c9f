/** Runs wasmfold and wasm-opt as users do, and times them. */
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Report } from '#src/result.js';
import type { Entry } from './corpus.js';

export const WASMFOLD = fileURLToPath(new URL('../dist/src/cli/main.js', import.meta.url));
const WASM_OPT = fileURLToPath(new URL('../node_modules/binaryen/bin/wasm-opt', import.meta.url));
const WASM_AS = fileURLToPath(new URL('../node_modules/binaryen/bin/wasm-as', import.meta.url));
const PRINT_USAGE =
  'data:text/javascript,process.on("exit",()=>console.error(JSON.stringify(process.resourceUsage())))';

const scratch = mkdtempSync(join(tmpdir(), 'wasmfold-bench-'));
process.on('exit', () => rmSync(scratch, { recursive: true }));

export function scratchFile(name: string): string {
  return join(scratch, name);
}

/** Node reads extra certificates at every start, which would flatter the start-up ratios. */
export const ENVIRONMENT = { ...process.env, NODE_EXTRA_CA_CERTS: undefined, WASMFOLD_CACHE_DIR: scratchFile('cache') };

function time(command: string, args: string[]): { seconds: number; stdout: string; stderr: string } {
  const start = performance.now();
  const { status, stdout, stderr, error } = spawnSync(command, args, { env: ENVIRONMENT, encoding: 'utf8' });
  if (status !== 0) throw new Error(`${command} ${args.join(' ')} failed:\n${error?.message ?? stderr}`);
  return { seconds: (performance.now() - start) / 1000, stdout, stderr };
}

export const timeNode = (args: string[]): ReturnType<typeof time> => time(process.execPath, args);

/** The time of `-Oz` by the program that `NATIVE_WASM_OPT` names. NaN without one, or if it refuses the module. */
export function nativeSeconds({ name, path, features }: Entry): number {
  const command = process.env.NATIVE_WASM_OPT;
  if (!command) return Number.NaN;
  // An older build has some features as parts of others.
  const { stdout: help } = time(command, ['--help']);
  const known = features.filter((flag) => help.includes(flag));
  try {
    return time(command, [path, ...known, '-Oz', '-o', scratchFile('native.wasm')]).seconds;
  } catch {
    console.error(`The native wasm-opt fails on ${name}.`);
    return Number.NaN;
  }
}

export interface Run {
  path: string;
  bytes: Uint8Array;
  report: Report;
  seconds: number;
  cpuSeconds: number;
  peakBytes: number;
}

const runs = new Map<string, Run>();

/** Each distinct command runs once, with the cache off, and all parts of the benchmark share the result. */
export function wasmfold(input: string, ...flags: string[]): Run {
  const key = [input, ...flags].join(' ');
  if (!runs.has(key)) {
    const path = scratchFile(`${runs.size}.wasm`);
    const command = [WASMFOLD, input, '-o', path, '--no-cache', '--json', ...flags];
    const { seconds, stdout, stderr } = timeNode(['--import', PRINT_USAGE, ...command]);
    const usage: NodeJS.ResourceUsage = JSON.parse(stderr.slice(stderr.lastIndexOf('{')));
    const [peakBytes, cpuSeconds] = [1024 * usage.maxRSS, (usage.userCPUTime + usage.systemCPUTime) / 1e6];
    runs.set(key, { path, bytes: readFileSync(path), report: JSON.parse(stdout), seconds, cpuSeconds, peakBytes });
  }
  return runs.get(key) as Run;
}

/** Gives the path of the binary for a file in the text format. */
export function assemble(text: string): string {
  const path = scratchFile(`${basename(text, '.wat')}.wasm`);
  timeNode([WASM_AS, text, '-o', path]);
  return path;
}

const peerRuns = new Map<string, number>();

export function wasmOpt(entry: Entry, ...flags: string[]): { path: string; seconds: number } {
  const path = scratchFile(`${entry.name}${flags.join('')}.wasm`);
  const seconds =
    peerRuns.get(path) ?? timeNode([WASM_OPT, entry.path, ...entry.features, ...flags, '-o', path]).seconds;
  peerRuns.set(path, seconds);
  return { path, seconds };
}
