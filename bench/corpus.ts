/** The corpus, the held-out set and the fresh compiler output: their modules, wasm-opt's recorded sizes, and workloads. */
import { execFileSync, execSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { sizesOf } from '#src/support/compress.js';
import { decodeModule } from '#src/wasm/decode-module.js';
import { encodeModule } from '#src/wasm/encode-module.js';
import { SectionId, splitSections } from '#src/wasm/sections.js';

const CORPUS = fileURLToPath(new URL('../fixtures/corpus/', import.meta.url));
export const HELD_OUT = fileURLToPath(new URL('../fixtures/held-out/', import.meta.url));
const FRESH = fileURLToPath(new URL('../fixtures/fresh/', import.meta.url));
const PATTERNS = fileURLToPath(new URL('../fixtures/tiering/', import.meta.url));
/** The Node that a workload with GC needs. */
const NODE_FOR_GC = 24;
const WORKLOAD_TIMEOUT_MS = 180_000;

export interface Figures {
  code: number;
  raw: number;
  gzip: number;
  brotli: number;
}

export interface Workload {
  name: string;
  /** Where its `run.mjs` is. */
  folder: string;
  path: string;
  minNode?: number;
}

export interface Entry extends Workload {
  /** The flags that wasm-opt needs for it. */
  features: string[];
  input: Figures;
  Oz: Figures;
  best?: Figures;
}

function readJson<T>(folder: string, name: string): T {
  return JSON.parse(readFileSync(join(folder, name), 'utf8'));
}

/** The modules that a folder's `corpus.json` lists. Installs them if they are missing. */
function loadPackages(folder: string): Entry[] {
  const peer = readJson<Record<string, Entry>>(folder, 'peer.json');
  const entries = readJson<(Entry & { package: string; file: string })[]>(folder, 'corpus.json').map((entry) => ({
    ...entry,
    ...peer[entry.name],
    folder,
    path: join(folder, 'node_modules', entry.package, entry.file),
  }));
  if (!entries.every(({ path }) => existsSync(path))) execSync('npm install --ignore-scripts', { cwd: folder });
  return entries;
}

/** Smallest first. */
export function loadCorpus(): Entry[] {
  return loadPackages(CORPUS).sort((a, b) => a.input.raw - b.input.raw);
}

/** For measuring only. They show how the optimizer does on modules that it was not tuned on, so fit nothing on them. */
export function loadHeldOut(): Entry[] {
  return loadPackages(HELD_OUT);
}

export function loadFresh(): Entry[] {
  return Object.entries(readJson<Record<string, Entry>>(FRESH, 'peer.json')).map(([name, peer]) => ({
    ...peer,
    name,
    folder: FRESH,
    path: join(FRESH, `${name}.wasm`),
    minNode: peer.features.includes('--enable-gc') ? NODE_FOR_GC : undefined,
  }));
}

/** Small programs in the text format, which an optimizer can keep from tiering up. */
export function loadPatterns(): Workload[] {
  const files = readdirSync(PATTERNS).filter((file) => file.endsWith('.wat'));
  return files.map((file) => ({ name: basename(file, '.wat'), folder: PATTERNS, path: join(PATTERNS, file) }));
}

export function codeSize(bytes: Uint8Array): number {
  return splitSections(bytes).find(({ id }) => id === SectionId.code)?.content.length ?? 0;
}

/** As the corpus records them: without any custom section. */
export async function figuresOf(bytes: Uint8Array): Promise<Figures> {
  return { code: codeSize(bytes), ...(await sizesOf(encodeModule({ ...decodeModule(bytes), customSections: [] }))) };
}

/** Undefined if the workload needs a newer Node than this one, and `NEWER_NODE` does not name one. */
export function nodeFor({ minNode = 0 }: Workload): string | undefined {
  return Number.parseInt(process.versions.node, 10) < minNode ? process.env.NEWER_NODE : process.execPath;
}

/** Runs the workload on the module at `path`, in a new process with no flags. Undefined if there is no Node for it. */
export function runWorkload(workload: Workload, path: string): { digest: string; ms: number } | undefined {
  const node = nodeFor(workload);
  const args = [join(workload.folder, 'run.mjs'), workload.name, path];
  return node && JSON.parse(execFileSync(node, args, { stdio: 'pipe', timeout: WORKLOAD_TIMEOUT_MS }).toString());
}

export function digestOf(workload: Workload, path: string): string | undefined {
  return runWorkload(workload, path)?.digest;
}
