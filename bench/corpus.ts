/** The corpus: its modules, wasm-opt's recorded sizes, and the workloads. */
import { execFileSync, execSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { sizesOf } from '#src/compress.js';
import { decodeModule } from '#src/wasm/decode-module.js';
import { encodeModule } from '#src/wasm/encode-module.js';
import { SectionId, splitSections } from '#src/wasm/sections.js';

const FOLDER = new URL('../fixtures/corpus/', import.meta.url);
const WORKLOAD_TIMEOUT_MS = 180_000;

export interface Figures {
  code: number;
  raw: number;
  gzip: number;
  brotli: number;
}

export interface Entry {
  name: string;
  toolchain: string;
  path: string;
  minNode?: number;
  /** The flags that wasm-opt needs for it. */
  features: string[];
  input: Figures;
  Oz: Figures;
  best?: Figures;
}

function readJson<T>(name: string): T {
  return JSON.parse(readFileSync(new URL(name, FOLDER), 'utf8'));
}

/** Smallest first. Installs the modules if they are missing. */
export function loadCorpus(): Entry[] {
  const peer = readJson<Record<string, Entry>>('peer.json');
  const entries = readJson<(Entry & { package: string; file: string })[]>('corpus.json').map((entry) => ({
    ...entry,
    ...peer[entry.name],
    path: fileURLToPath(new URL(`node_modules/${entry.package}/${entry.file}`, FOLDER)),
  }));
  if (!entries.every(({ path }) => existsSync(path))) execSync('npm install --ignore-scripts', { cwd: FOLDER });
  return entries.sort((a, b) => a.input.raw - b.input.raw);
}

export function codeSize(bytes: Uint8Array): number {
  return splitSections(bytes).find(({ id }) => id === SectionId.code)?.content.length ?? 0;
}

/** As the corpus records them: without any custom section. */
export async function figuresOf(bytes: Uint8Array): Promise<Figures> {
  return { code: codeSize(bytes), ...(await sizesOf(encodeModule({ ...decodeModule(bytes), customSections: [] }))) };
}

/** Undefined if the workload needs a newer Node than this one, and `NEWER_NODE` does not name one. */
export function runWorkload(entry: Entry, path: string): { digest: string; ms: number } | undefined {
  const node =
    Number.parseInt(process.versions.node, 10) < (entry.minNode ?? 0) ? process.env.NEWER_NODE : process.execPath;
  if (!node) return undefined;
  const runner = fileURLToPath(new URL('run.mjs', FOLDER));
  return JSON.parse(
    execFileSync(node, [runner, entry.name, path], { stdio: 'pipe', timeout: WORKLOAD_TIMEOUT_MS }).toString(),
  );
}
