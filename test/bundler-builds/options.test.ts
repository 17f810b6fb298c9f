import assert from 'node:assert/strict';
import { test } from 'node:test';
import { brotliCompressSync } from 'node:zlib';
import { importMetaAssets } from '@web/rollup-plugin-import-meta-assets';
import { appEmitting, build, wasmIn } from '../support/bundlers.js';
import { optimized, sample } from '../support/projects.js';
import { folderWith } from '../support/scratch.js';

const [one, two, named] = [await sample(1), await sample(2), await sample(0, 'env')];
const small = await optimized(one);

const DEVELOPMENT = {
  vite: { mode: 'development' },
  webpack: { mode: 'development' },
  rspack: { mode: 'development' },
  esbuild: { define: { 'process.env.NODE_ENV': '"development"' } },
};

for (const bundler of ['vite', 'rollup', 'webpack', 'rspack', 'esbuild']) {
  const run = (modules, options, config = bundler === 'rollup' ? { plugins: [importMetaAssets()] } : {}) =>
    build(bundler, folderWith(appEmitting(bundler, modules)), options, config);

  test(`${bundler}: include and exclude choose the files, in silence`, async () => {
    for (const options of [{ include: 'src/a.*' }, { exclude: 'b.wasm' }, { exclude: [/b\.wasm$/] }]) {
      const { files, info, warnings } = await run({ 'a.wasm': one, 'b.wasm': two }, options);
      assert.deepEqual([wasmIn(files), info.length, warnings], [[small, two], 1, []]);
    }
  });

  test(`${bundler}: the options of optimize() reach it`, async () => {
    const { files, info } = await run({ 'a.wasm': named }, { strip: true, goal: 'gzip' });
    assert.deepEqual(wasmIn(files), [await optimized(named, { strip: true, goal: 'gzip' })]);
    assert.match(info[0], /gzip \d+ → \d+/);
  });

  test(`${bundler}: one byte over the budget fails the build`, async () => {
    const budget = brotliCompressSync(small).length;
    await run({ 'a.wasm': one }, { budget: `${budget} B` });
    await assert.rejects(
      run({ 'a.wasm': one }, { budget: budget - 1 }),
      /src\/a\.wasm: \d+ brotli bytes is over the budget/,
    );
  });

  test(`${bundler}: a damaged module is shipped unchanged, with one warning`, async () => {
    const damaged = two.subarray(0, 22);
    const { files, warnings } = await run({ 'a.wasm': one, 'b.wasm': damaged }, {});
    assert.deepEqual(wasmIn(files), [small, damaged]);
    assert.equal(warnings.length, 1);
    assert.match(warnings[0], /src\/b\.wasm: shipped unchanged: ./);
  });

  test(`${bundler}: a development build is left alone`, async (t) => {
    if (bundler === 'rollup') {
      process.env.NODE_ENV = 'development';
      t.after(() => delete process.env.NODE_ENV);
    }
    const { files, info, warnings } = await run({ 'a.wasm': one }, { budget: 1 }, DEVELOPMENT[bundler]);
    assert.deepEqual([wasmIn(files), info, warnings], [[one], [], []]);
  });
}
