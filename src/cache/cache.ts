/**
 * Keeps results on disk, one file each, named by a hash of everything that decides the result.
 *
 * A hit has to cost little more than starting Node, so the optimizer is imported only on a miss and files are read
 * synchronously. There are no locks: an entry appears by a rename, and one that fails its checksum is a miss.
 */
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, rmSync, statSync, utimesSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { debugRequestFrom, type InternalOptions, settingsFrom } from '../options.js';
import type { OptimizeResult } from '../result.js';
import { messageOf } from '../support/errors.js';
import { replaceFile } from '../support/files.js';
import { readManifest } from '../support/manifest.js';

const MAX_CACHE_BYTES = 512 * 1024 * 1024;
const HASH_LENGTH = 64;
/** The code in these has no say in a result. */
const CALLER_FOLDERS: readonly string[] = ['bundlers', 'cli', 'report'];
/** Entries, and the temporary files of killed runs. Nothing else in the folder is ours to delete. */
const OWN_FILE = /^([0-9a-f]{64}\.wasmfold|\.wasmfold-.*\.tmp)$/;

export async function optimizeCached(
  input: Uint8Array,
  options: InternalOptions = {},
): Promise<OptimizeResult & { cached: boolean }> {
  options.signal?.throwIfAborted();
  // Times belong to one run.
  if (options.timings) return { ...(await optimizeAfresh(input, options)), cached: false };
  const folder = cacheFolder();
  const request = JSON.stringify([settingsFrom(options), debugRequestFrom(options)]);
  const path = join(folder, `${hash(versionHash(), request, input)}.wasmfold`);
  const hit = readEntry(path);
  // A run whose sizes nobody read has left them at 0.
  if (hit && (hit.report.after.brotli > 0 || options.needsSizes === false)) return { ...hit, cached: true };

  const result = hit ? await withSizes(hit, input, options) : await optimizeAfresh(input, options);
  // Such a result may follow from this machine, and not from the input and the options.
  if (result.report.fallbacks.some(({ fault }) => fault)) return { ...result, cached: false };
  try {
    writeEntry(path, result);
    evictOldest(folder);
  } catch (error) {
    result.report.warnings.push(`could not write to the cache (${messageOf(error)}); WASMFOLD_CACHE_DIR moves it`);
  }
  return { ...result, cached: hit !== undefined };
}

async function withSizes(result: OptimizeResult, input: Uint8Array, options: InternalOptions): Promise<OptimizeResult> {
  const { sizesOf } = await import('../support/compress.js');
  const [before, after] = await Promise.all([options.beforeWasmOpt ?? sizesOf(input), sizesOf(result.bytes)]);
  return { ...result, report: { ...result.report, before, after } };
}

async function optimizeAfresh(input: Uint8Array, options: InternalOptions): Promise<OptimizeResult> {
  const { optimizeWith } = await import('../optimize.js');
  return optimizeWith(input, options);
}

function cacheFolder(): string {
  const { WASMFOLD_CACHE_DIR, XDG_CACHE_HOME } = process.env;
  return WASMFOLD_CACHE_DIR || join(XDG_CACHE_HOME || join(homedir(), '.cache'), 'wasmfold');
}

export function hash(...parts: (string | Uint8Array)[]): string {
  const sha = createHash('sha256');
  for (const part of parts) sha.update(part);
  return sha.digest('hex');
}

/** Covers our code as well as its version number, which installs from git share, and the compressors that steer it. */
function versionHash(): string {
  const dist = fileURLToPath(new URL('../..', import.meta.url));
  const files = [JSON.stringify(readManifest())];
  // A recursive listing and reading into buffers take three times as long, which a hit cannot spare.
  const folders = [dist];
  for (const folder of folders) {
    for (const name of readdirSync(folder).sort()) {
      if (name.endsWith('.js')) files.push(readFileSync(folder + name, 'utf8'));
      else if (!name.includes('.') && !CALLER_FOLDERS.includes(name)) folders.push(`${folder}${name}/`);
    }
  }
  return hash(`${process.versions.brotli} ${process.versions.zlib}`, ...files);
}

/** An entry is a checksum of the rest, the report and the maps as one line of JSON, and the module. */
function writeEntry(path: string, { bytes, ...rest }: OptimizeResult): void {
  const line = `${JSON.stringify(rest)}\n`;
  replaceFile(path, Buffer.concat([Buffer.from(hash(line, bytes) + line), bytes]));
}

function readEntry(path: string): OptimizeResult | undefined {
  let entry: Buffer;
  try {
    entry = readFileSync(path);
  } catch {
    return undefined;
  }
  if (entry.toString('latin1', 0, HASH_LENGTH) !== hash(entry.subarray(HASH_LENGTH))) return undefined;
  markUsed(path);
  const moduleStart = entry.indexOf('\n') + 1;
  return {
    bytes: new Uint8Array(entry.subarray(moduleStart)),
    ...JSON.parse(entry.toString('utf8', HASH_LENGTH, moduleStart)),
  };
}

function markUsed(path: string): void {
  try {
    utimesSync(path, new Date(), new Date());
  } catch {
    // A read-only cache still gives hits.
  }
}

function evictOldest(folder: string): void {
  const files = readdirSync(folder)
    .filter((name) => OWN_FILE.test(name))
    .flatMap((name) => {
      const path = join(folder, name);
      // Another build may have removed it since the listing.
      const stats = statSync(path, { throwIfNoEntry: false });
      return stats ? [{ path, size: stats.size, used: stats.mtimeMs }] : [];
    });
  let total = 0;
  for (const { path, size } of files.sort((a, b) => b.used - a.used)) {
    total += size;
    if (total > MAX_CACHE_BYTES) rmSync(path, { force: true });
  }
}
