/** Apps that use a real wasm-bindgen package, built with the plugin and run in headless Chromium. */

import assert from 'node:assert/strict';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { customSectionsOf } from '#src/debug/layout.js';
import { build, wasmIn } from '../support/bundlers.js';
import { launchChromium } from '../support/chromium.js';
import { CHECKOUT } from '../support/projects.js';
import { folderWith } from '../support/scratch.js';
import { answersOf } from '../support/site.js';
import { blamedLine, FAR, lineFinder, offsetsIn, symbolicated, tracesOf, trapProgram } from '../support/traps.js';

const PACKAGE = 'node_modules/@jsquash/png';
const SIDE = 16;
const pixels = Array.from({ length: SIDE * SIDE * 4 }, (_, index) => (index * index) % 251);

const APP = {
  'src/codec.js': `import { decode, encode } from '@jsquash/png';
    export async function roundTrip() {
      const png = await encode(new ImageData(Uint8ClampedArray.of(${pixels}), ${SIDE}));
      return { png: [...new Uint8Array(png)], pixels: [...(await decode(png)).data] };
    }`,
  'src/worker.js': `import { roundTrip } from './codec.js'; roundTrip().then(postMessage);`,
  'src/main.js': `import { roundTrip } from './codec.js';
    const worker = new Worker(new URL('./worker.js', import.meta.url), { type: 'module' });
    const fromWorker = new Promise((done, fail) => Object.assign(worker, { onmessage: (e) => done(e.data), onerror: fail }));
    window.answers = Promise.all([roundTrip(), fromWorker]);`,
};

const browser = await launchChromium();
after(() => browser.close());

for (const bundler of ['vite', 'webpack']) {
  test(`a ${bundler} app encodes and decodes a PNG, in the page and in a worker`, async () => {
    const root = folderWith(APP);
    cpSync(join(CHECKOUT, PACKAGE), join(root, PACKAGE), { recursive: true });
    const shipped = readFileSync(join(root, PACKAGE, 'codec/pkg/squoosh_png_bg.wasm'));
    const { files, info, warnings } = await build(bundler, root);

    assert.deepEqual(
      wasmIn(files).map(({ length }) => length < shipped.length),
      [true],
    );
    assert.deepEqual([info.length, warnings], [1, []]);
    const answers = await answersOf(browser, files);
    assert.deepEqual(
      answers.map((answer) => answer.pixels),
      [pixels, pixels],
    );
    assert.deepEqual(answers, await answersOf(browser, (await build(bundler, root, null)).files));
  });
}

const CRASHING_APP = `const imports = { env: { note() {}, abort() {} } };
  const crash = async (url) => (await WebAssembly.instantiateStreaming(fetch(url), imports)).instance.exports.trap(20, 0, ${FAR});
  const urls = [new URL('./c.wasm', import.meta.url), new URL('./as.wasm', import.meta.url)];
  window.answers = Promise.all(urls.map((url) => crash(url).catch((error) => error.stack)));`;

for (const [bundler, config] of [
  ['vite', { build: { sourcemap: true } }],
  ['webpack', { devtool: 'source-map', output: { assetModuleFilename: 'wasm/[contenthash][ext]' } }],
]) {
  test(`a trap in a ${bundler} app leads, by the module's link and its map, to the source line`, async () => {
    const programs = [trapProgram('c-O2'), trapProgram('as')];
    const [c, script] = programs;
    const sources = { 'src/c.wasm': c.bytes, 'src/as.wasm': script.bytes, 'src/as.wasm.map': script.map };
    const { files, warnings } = await build(
      bundler,
      folderWith({ 'src/main.js': CRASHING_APP, ...sources }),
      {},
      config,
    );
    assert.deepEqual(warnings, []);
    for (const [at, trace] of (await answersOf(browser, files)).entries()) {
      const [url] = /http:\S+?\.wasm/.exec(trace);
      const fileAt = (place) => files[new URL(place, url).pathname.slice(1)];
      const link = Buffer.from(customSectionsOf(fileAt(url)).get('sourceMappingURL').subarray(1)).toString();
      const { bytes, map } = programs[at];
      const expected = blamedLine(symbolicated(map ?? bytes, tracesOf(bytes)[20]));
      assert.match(expected, /^traps/);
      assert.equal(blamedLine(offsetsIn(trace).map(lineFinder(`${fileAt(link)}`))), expected);
      assert.equal(blamedLine(symbolicated(fileAt(link), trace)), expected);
    }
  });
}
