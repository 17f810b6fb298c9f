/** Real Dart and Emscripten builds by the recipes of docs/cli.md, beside the same builds with their own wasm-opt. */

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { sizesOf } from '#src/support/compress.js';
import { decodeModule } from '#src/wasm/decode-module.js';
import { MAIN } from '../support/cli.js';
import { fixture } from '../support/fixtures.js';
import { run, runWith } from '../support/installs.js';
import { sectionNames } from '../support/modules.js';
import { folderWith } from '../support/scratch.js';

const node = process.execPath;

/** `build` makes `app.wasm`, with the stand-in or without, and `start` runs it. Ours must print the same and be smaller. */
async function compare(t, files, build: (root: string, standsIn: boolean) => unknown, start: string) {
  const results = [];
  for (const standsIn of [false, true]) {
    const root = folderWith(files);
    build(root, standsIn);
    const bytes = readFileSync(join(root, 'app.wasm'));
    results.push({ root, bytes, printed: run(root, node, start), size: (await sizesOf(bytes)).brotli });
  }
  const [theirs, ours] = results;
  t.diagnostic(`brotli: ${theirs.size} → ${ours.size}`);
  assert.notEqual(theirs.printed, '');
  assert.equal(ours.printed, theirs.printed);
  assert.ok(ours.size < theirs.size);
  return { root: ours.root, sections: sectionNames(decodeModule(ours.bytes)) };
}

test('dart compile wasm -O2', async (t) => {
  const files = {
    'app.dart': fixture('fresh/src/app.dart'),
    'start.mjs': `import { readFileSync } from 'node:fs';
      import { compile } from './app.mjs';
      (await (await compile(readFileSync('app.wasm'))).instantiate({})).invokeMain();`,
  };
  const build = (root, standsIn) => {
    if (standsIn) run(root, node, MAIN, 'stand-in');
    const choice = standsIn ? [`-E--wasm-opt=${root}/.tools/wasm-opt`] : [];
    run(root, 'dart', 'compile', 'wasm', '-O2', ...choice, 'app.dart', '-o', 'app.wasm');
  };
  const { sections } = await compare(t, files, build, 'start.mjs');
  assert.ok(sections.includes('sourceMappingURL'));
});

/** Each set of flags, and a section that the module must then have. */
const EMSCRIPTEN = {
  '-O2': undefined,
  '-Oz': undefined,
  '-O3 -sASYNCIFY -DPAUSES': undefined,
  '-O2 -g': '.debug_line',
  '-O2 -gsource-map': 'sourceMappingURL',
};

for (const [flags, section] of Object.entries(EMSCRIPTEN)) {
  test(`emcc ${flags}`, async (t) => {
    const build = (root, standsIn) => {
      const binaryen = join(run(root, 'em-config', 'BINARYEN_ROOT').trim(), 'bin');
      if (standsIn) run(root, node, MAIN, 'stand-in', '.tools/bin', '--binaryen', binaryen);
      const env = standsIn ? { EM_BINARYEN_ROOT: join(root, '.tools') } : {};
      runWith(env, root, 'emcc', ...flags.split(' '), 'main.c', '-o', 'app.js');
    };
    const { sections } = await compare(t, { 'main.c': fixture('toolchains/main.c') }, build, 'app.js');
    if (section) assert.ok(sections.includes(section), `${sections}`);
  });
}
