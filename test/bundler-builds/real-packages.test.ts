/** Apps that use a part of a real package, built with `treeShake` and run in headless Chromium. */

import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { brotliCompressSync } from 'node:zlib';
import { wasmIn } from '../support/bundlers.js';
import { launchChromium } from '../support/chromium.js';
import { buildApp, projectFor } from '../support/partial-use.js';
import { answersOf } from '../support/site.js';

const browser = await launchChromium();
after(() => browser.close());

const functionsOf = (bytes: Uint8Array): string[] =>
  WebAssembly.Module.exports(new WebAssembly.Module(bytes))
    .filter(({ kind }) => kind === 'function')
    .map(({ name }) => name);

const plainPhoton = await buildApp('vite', projectFor('photon'), null);
const pixels = await answersOf(browser, plainPhoton.files);

for (const bundler of ['vite', 'rollup', 'webpack', 'rspack', 'esbuild'] as const) {
  test(`the photon app ships at most 92 kB under ${bundler}, and gives the same pixels`, async () => {
    const { files, info, warnings } = await buildApp(bundler, projectFor('photon'), { treeShake: true });
    const [shipped, ...others] = wasmIn(files);
    assert.deepEqual([others, warnings], [[], []]);
    assert.match(info.join(), /raw bytes of that were 142 dropped exports/);
    assert.ok(brotliCompressSync(shipped).length <= 92_000, info.join());
    assert.equal(pixels.length, 24 * 24 * 4);
    assert.deepEqual(await answersOf(browser, files), pixels);
  });
}

for (const [app, bundler, mostKept] of [
  ['png', 'rspack', 4],
  ['zstd', 'vite', 4],
  ['ridb', 'vite', 90],
  ['secp256k1', 'esbuild', 2],
  ['kissfft', 'vite', 7],
  ['webp', 'vite', 6],
] as const) {
  test(`the ${app} app keeps at most ${mostKept} exports under ${bundler}, and gives the same result`, async () => {
    const root = projectFor(app);
    const expected = await answersOf(browser, (await buildApp(bundler, root, null)).files);
    const { files } = await buildApp(bundler, root, { treeShake: true, effort: 'fast', compressData: false });
    const [kept] = wasmIn(files).map(functionsOf);
    assert.ok(kept.length <= mostKept, kept.join());
    assert.ok(expected.length > 0);
    assert.deepEqual(await answersOf(browser, files), expected);
  });
}
