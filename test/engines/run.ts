/**
 * `npm run test:engines` checks that corpus workloads give one digest, before and after optimizing, on three engines.
 * It needs the corpus installed, and two shells. On Debian 12:
 *
 *   apt-get install libmozjs-102-dev libjavascriptcoregtk-4.0-bin
 *
 * `SPIDERMONKEY` and `JAVASCRIPTCORE` name other shells, and `MODULES` other workloads.
 */
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { optimizeWith } from '#src/optimize.js';
import { CORPUS, digestInShell, TIMEOUT_MS } from './shell.js';

/** AssemblyScript with SIMD, Rust, and C++ through Emscripten. */
const WORKLOADS = process.env.MODULES?.split(' ') ?? ['as-sha256', 'png', 'mozjpeg-dec'];

const FORMS = {
  default: {},
  filtered: { compressData: true },
  raw: { goal: 'raw', outline: true, compressData: true },
};

function digestOnNode(name: string, file: string): string {
  const runner = fileURLToPath(new URL('run.mjs', CORPUS));
  const printed = execFileSync(process.execPath, [runner, name, file], { stdio: 'pipe', timeout: TIMEOUT_MS });
  return JSON.parse(printed).digest;
}

const ENGINES = {
  V8: digestOnNode,
  SpiderMonkey: (name, file) => digestInShell(process.env.SPIDERMONKEY ?? 'js102', name, file),
  JavaScriptCore: (name, file) => digestInShell(process.env.JAVASCRIPTCORE ?? 'jsc', name, file),
};

const corpus = JSON.parse(readFileSync(new URL('corpus.json', CORPUS)));
const folder = mkdtempSync(join(tmpdir(), 'wasmfold-engines-'));
after(() => rmSync(folder, { recursive: true }));

for (const name of WORKLOADS) {
  test(name, async (context) => {
    const entry = corpus.find((each) => each.name === name);
    const input = readFileSync(new URL(`node_modules/${entry.package}/${entry.file}`, CORPUS));
    const files = { shipped: join(folder, `${name}.wasm`) };
    writeFileSync(files.shipped, input);
    for (const [form, options] of Object.entries(FORMS)) {
      const { bytes } = await optimizeWith(input, { fallbacks: false, ...options });
      assert.ok(bytes.length < input.length, 'the module was left as it was, so there is nothing to compare');
      files[form] = join(folder, `${name}.${form}.wasm`);
      writeFileSync(files[form], bytes);
    }
    const expected = digestOnNode(name, files.shipped);
    for (const [engine, digestOf] of Object.entries(ENGINES)) {
      await context.test(engine, async () => {
        for (const [form, file] of Object.entries(files)) assert.equal(await digestOf(name, file), expected, form);
      });
    }
  });
}
