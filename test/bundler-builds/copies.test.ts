/** Modules that are known by their hash, or not by their name. */
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { test } from 'node:test';
import { rspack } from '@rspack/core';
import CopyPlugin from 'copy-webpack-plugin';
import { appEmitting, build } from '../support/bundlers.js';
import { optimized, sample } from '../support/projects.js';
import { folderWith } from '../support/scratch.js';

const [one, two, three] = [await sample(1), await sample(2), await sample(3)];
const integrity = (bytes, algorithm) => `${algorithm}-${createHash(algorithm).update(bytes).digest('base64')}`;

const COPYING = {
  vite: () => ({}),
  webpack: () => ({ plugins: [new CopyPlugin({ patterns: ['public'] })] }),
  rspack: () => ({ plugins: [new rspack.CopyRspackPlugin({ patterns: [{ from: 'public' }] })] }),
};

for (const [bundler, config] of Object.entries(COPYING)) {
  test(`${bundler}: a copy whose hash is shipped stays as it is, and any other is optimized`, async () => {
    const root = folderWith({
      'src/main.js': `fetch('checked.wasm', { integrity: '${integrity(two, 'sha384')}' });`,
      'public/_framework/blazor.boot.json': JSON.stringify({ 'dotnet.native.wasm': integrity(one, 'sha256') }),
      'public/_framework/dotnet.native.wasm': one,
      'public/checked.wasm': two,
      'public/side.so': three,
    });
    const { files, warnings } = await build(bundler, root, {}, config());
    const shipped = ['_framework/dotnet.native.wasm', 'checked.wasm', 'side.so'].map((name) => files[name]);
    assert.deepEqual(shipped, [one, two, await optimized(three)]);
    assert.equal(warnings.length, 2);
    assert.match(warnings[0], /native\.wasm: shipped unchanged: _framework\/blazor\.boot\.json holds its hash/);
    assert.match(warnings[1], /checked\.wasm: shipped unchanged: .*main.*\.js holds its hash/);
  });
}

test('vite: a page may hold the hash', async () => {
  const root = folderWith({
    'index.html': `<link rel="preload" as="fetch" href="/a.wasm" integrity="${integrity(one, 'sha512')}">`,
    'public/a.wasm': one,
  });
  const { files, warnings } = await build(
    'vite',
    root,
    {},
    { build: { rollupOptions: { input: join(root, 'index.html') } } },
  );
  assert.deepEqual(files['a.wasm'], one);
  assert.match(warnings.join(), /index\.html holds its hash/);
});

for (const bundler of ['vite', 'rollup', 'webpack', 'rspack', 'esbuild']) {
  test(`${bundler}: an imported module whose earlier hash is shipped gets a warning`, async () => {
    const files = appEmitting(bundler, { 'a.wasm': one });
    files['src/main.js'] += `console.log('${integrity(one, 'sha256')}');`;
    const { warnings } = await build(bundler, folderWith(files));
    assert.match(warnings.join(), /a\.wasm: .*\.js holds the hash that it had before/);
  });
}
