/** The command line of each toolchain, given to the stand-in with a module of its kind. Needs Node 24. */

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { sizesOf } from '#src/support/compress.js';
import { decodeModule } from '#src/wasm/decode-module.js';
import { featuresOf } from '#src/wasm/features.js';
import { wasmfold } from '../support/cli.js';
import { fixture, fixtureBytes, fixturePath } from '../support/fixtures.js';
import { exportsOf, sectionNames } from '../support/modules.js';
import { folderWith } from '../support/scratch.js';
import { REAL, STAND_IN } from '../support/wasm-opt.js';
import { wat } from '../support/wat.js';

const RUNNER = [process.execPath, fixturePath('fresh/run.mjs')];
const PEER = JSON.parse(fixture('fresh/peer.json'));
const FILE = 'my app.wasm';
const enable = (names) => names.replace(/\S+/g, '--enable-$&');

/** Runs the lines one after another. `@` is the module's file, which each line replaces. */
async function through(input, lines, { launcher = STAND_IN, files = {} } = {}) {
  const folder = folderWith({ [FILE]: input, ...files });
  let stdout = '';
  for (const line of lines) {
    const args = line.split(/\s+/).map((arg) => arg.replace(/(?<=^|=)@/, FILE));
    const result = await wasmfold(folder, args, { launcher });
    assert.equal(result.status, 0, result.stderr);
    assert.doesNotMatch(result.stderr, /fell back|left unchanged/);
    stdout += result.stdout;
  }
  const bytes = new Uint8Array(readFileSync(join(folder, FILE)));
  return { folder, stdout, bytes, module: decodeModule(bytes) };
}

/** The same for a module of `fixtures/fresh`, which must go on computing what it did. */
async function throughFresh(name, lines, options = {}) {
  const result = await through(fixtureBytes(`fresh/${name}.wasm`), lines, options);
  const digestOf = async (...file) => {
    const { status, stdout, stderr } = await wasmfold(result.folder, [name, ...file], { launcher: RUNNER });
    assert.equal(status, 0, stderr);
    return JSON.parse(stdout).digest;
  };
  assert.equal(await digestOf(FILE), await digestOf());
  assert.equal(result.stdout, '');
  return { ...result, sizes: await sizesOf(result.bytes) };
}

test('Dart', async (t) => {
  const line = `${enable('gc reference-types multivalue exception-handling nontrapping-float-to-int sign-ext')}
    ${enable('bulk-memory threads simd')} --no-inline=*<noInline>* --closed-world --traps-never-happen
    --type-unfinalizing -Os --type-ssa --gufa -Os --type-merging -Os --type-finalizing --minimize-rec-groups
    @ -o @ -ism @.map -osm @.map -osu app.wasm.map`;
  const map = fixtureBytes('fresh/dart.wasm.map');
  const { folder, sizes } = await throughFresh('dart', [line], { files: { [`${FILE}.map`]: map } });
  const share = sizes.brotli / PEER.dart.recipe.brotli;
  t.diagnostic(`${sizes.brotli} bytes in brotli, ${share.toFixed(3)} of wasm-opt's`);
  assert.ok(share <= 0.94, `${share}`);
  const [before, after] = [map, readFileSync(join(folder, `${FILE}.map`))].map((text) => JSON.parse(text));
  assert.ok(after.sources.length > before.sources.length / 2 && after.mappings.length > before.mappings.length / 10);
});

test('Kotlin', async () => {
  const input = await wat(fixture('toolchains/classes.wat'));
  const line = `${enable('gc reference-types exception-handling bulk-memory nontrapping-float-to-int')} --closed-world
    --inline-functions-with-loops --traps-never-happen --fast-math -O3 -O3 --gufa -O3 -O3 -Oz @ -o @`;
  const { bytes } = await through(input, [line]);
  const totals = (module) => [1, 7, 51, 60].map((count) => exportsOf(module).total(count));
  assert.deepEqual(totals(bytes), totals(input));
  assert.ok(bytes.length < input.length);
});

test('WASM-4', async (t) => {
  const lines = ['-Oz --zero-filled-memory --strip-producers @ --output @'];
  const { bytes, module } = await throughFresh('cart', lines);
  const theirs = await through(fixtureBytes('fresh/cart.wasm'), lines, { launcher: REAL });
  t.diagnostic(`${bytes.length} bytes, and ${theirs.bytes.length} from wasm-opt`);
  assert.ok(bytes.length <= theirs.bytes.length);
  assert.deepEqual(sectionNames(module), []);
});

test('wasm-pack', async () => {
  const { sizes } = await throughFresh('rust-O3', [`@ -o @ -O ${enable('bulk-memory nontrapping-float-to-int')}`]);
  assert.ok(sizes.brotli < PEER['rust-O3'].Oz.brotli);
});

test('Trunk', async () => {
  // Its line differs from wasm-pack's only in spelling, so a smaller module will do.
  const { sizes } = await throughFresh('cpp-O2', ['--output=@ -Oz @ --enable-reference-types']);
  assert.ok(sizes.brotli < PEER['cpp-O2'].Oz.brotli);
});

test('TinyGo', async () => {
  const { module } = await throughFresh('cpp-O2', ['--asyncify -Oz -g @ --output @']);
  assert.ok(module.exports.some(({ name }) => name === 'asyncify_start_unwind'));
  assert.ok(sectionNames(module).includes('name'));
});

test('Emscripten', async () => {
  const features = `--mvp-features ${enable('bulk-memory bulk-memory-opt call-indirect-overlong multivalue')}
    ${enable('mutable-globals nontrapping-float-to-int reference-types sign-ext')}`;
  const line = `--strip-target-features --signext-lowering --llvm-nontrapping-fptoint-lowering
    --llvm-memory-copy-fill-lowering --post-emscripten -O2 --low-memory-unused --zero-filled-memory
    --pass-arg=directize-initial-contents-immutable @ -o @ ${features}`;
  const { module, sizes } = await throughFresh('c-O2', [line]);
  assert.deepEqual([...featuresOf(module)], []);
  assert.ok(sizes.brotli < PEER['c-O2'].input.brotli);
});

test('.NET', async () => {
  const lines = [`${enable('exception-handling simd bulk-memory')} --strip-dwarf --strip-producers @ -o @`];
  const { bytes } = await throughFresh('cpp-O2', lines);
  assert.deepEqual(bytes, (await through(fixtureBytes('fresh/cpp-O2.wasm'), lines, { launcher: REAL })).bytes);
});
