/** Runs a corpus workload in an engine's bare shell, and answers what `node-shims.js` asks from there. */
import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { crc32, deflateSync } from 'node:zlib';
import { build } from 'esbuild';

export const CORPUS = new URL('../../fixtures/corpus/', import.meta.url);
/** A broken module can hang. */
export const TIMEOUT_MS = 120_000;

const SHIMS = fileURLToPath(new URL('node-shims.js', import.meta.url));
const fromBase64 = (text: string) => Buffer.from(text, 'base64');

const ANSWERS = {
  readFile: (url) => readFileSync(new URL(url), 'base64'),
  resolve: (path, base) => new URL(path, base).href,
  hash: (algorithm, data) => createHash(algorithm).update(fromBase64(data)).digest('base64'),
  crc32: (data) => crc32(fromBase64(data)),
  deflate: (data, options) => deflateSync(fromBase64(data), options).toString('base64'),
};

async function bundle(name: string, file: string): Promise<string> {
  const workload = new URL(`workloads/${name}.mjs`, CORPUS);
  const contents = `
    import { report } from ${JSON.stringify(SHIMS)};
    import run from ${JSON.stringify(fileURLToPath(workload))};
    report(run, ${JSON.stringify(pathToFileURL(file))});`;
  const outfile = `${file}.js`;
  await build({
    stdin: { contents, resolveDir: fileURLToPath(CORPUS) },
    outfile,
    bundle: true,
    alias: Object.fromEntries(['crypto', 'fs', 'module', 'zlib'].map((each) => [`node:${each}`, SHIMS])),
    define: { 'import.meta.url': JSON.stringify(workload) },
  });
  return outfile;
}

export async function digestInShell(shell: string, name: string, file: string): Promise<string> {
  const child = spawn(shell, [await bundle(name, file)], { stdio: ['pipe', 'pipe', 'inherit'], timeout: TIMEOUT_MS });
  await once(child, 'spawn');
  for await (const line of createInterface(child.stdout)) {
    if (!line.startsWith('["')) throw new Error(line);
    const [kind, ...args] = JSON.parse(line);
    if (kind === 'digest') return args[0];
    if (kind === 'error') throw new Error(args[0]);
    child.stdin.write(`${JSON.stringify(ANSWERS[kind](...args))}\n`);
  }
  throw new Error(`${shell} ended without a digest`);
}
