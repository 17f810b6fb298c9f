/** One build in each bundler. `npm run test:bundlers` has every form. */
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { importMetaAssets } from '@web/rollup-plugin-import-meta-assets';
import { appEmitting, assertCovers, wasmIn } from '../support/bundlers.js';
import { optimized, sample } from '../support/projects.js';

const one = await sample(1);

for (const bundler of ['vite', 'rollup', 'webpack', 'rspack', 'esbuild']) {
  test(`${bundler} ships optimized bytes under their own hash`, async () => {
    const config = () => (bundler === 'rollup' ? { plugins: [importMetaAssets()] } : {});
    const files = await assertCovers(bundler, appEmitting(bundler, { 'a.wasm': one }), config);
    assert.deepEqual(wasmIn(files), [await optimized(one)]);
  });
}

test('a bad option is refused when the configuration loads', async () => {
  const { default: wasmfold } = await import('wasmfold/vite');
  assert.throws(() => wasmfold({ budget: 'small' }), /budget must be a size/);
  assert.throws(() => wasmfold({ goal: 'zip' }), /goal must be one of/);
});
