import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { CopyRspackPlugin } from '@rspack/core';
import CopyWebpackPlugin from 'copy-webpack-plugin';
import { appEmitting, assertCovers, build, codeIn, wasmIn } from '../support/bundlers.js';
import { optimized, sample } from '../support/projects.js';
import { folderWith } from '../support/scratch.js';

const [one, glued] = [await sample(1), await sample(0, './glue.js')];
const small = await optimized(one);
const newUrl = `console.log(new URL('./a.wasm', import.meta.url));`;
const app = (code, more = {}) => ({ 'src/main.js': code, 'src/a.wasm': one, ...more });
const asType = (type) => () => ({ module: { rules: [{ test: /\.wasm$/, type }] } });
const publicApp = { 'src/main.js': '', 'public/a.wasm': one };

for (const [bundler, Copy] of [
  ['webpack', CopyWebpackPlugin],
  ['rspack', CopyRspackPlugin],
]) {
  const copying = (to) => () => ({ plugins: [new Copy({ patterns: [{ from: 'public', to }] })] });
  const EMITTED = {
    'new URL': [app(newUrl)],
    '?url': [app(`import a from './a.wasm?url'; console.log(a);`), asType('asset/resource')],
    'an ESM import': [
      app(`import { run } from './a.wasm'; console.log(run(1));`, {
        'src/a.wasm': glued,
        'src/glue.js': 'export const n = () => 7;',
      }),
    ],
    'a worker': [app(`new Worker(new URL('./w.js', import.meta.url));`, { 'src/w.js': newUrl })],
    node_modules: [
      { 'src/main.js': `import 'dep';`, 'node_modules/dep/index.js': newUrl, 'node_modules/dep/a.wasm': one },
    ],
    'a library': [
      app(`export const url = new URL('./a.wasm', import.meta.url);`),
      () => ({ output: { library: { type: 'umd' } } }),
    ],
    'a copied file': [publicApp, copying('[name][ext]')],
  };

  for (const [form, [files, config]] of Object.entries(EMITTED)) {
    test(`${bundler} emits optimized wasm for ${form}`, async () => {
      assert.equal(wasmIn(await assertCovers(bundler, files, config)).length, 1);
    });
  }

  test(`${bundler} inlines optimized wasm`, async () => {
    const files = await assertCovers(bundler, app(newUrl), asType('asset/inline'));
    assert.ok(codeIn(files).includes(small.toString('base64')));
  });

  test(`${bundler} names a copy whose hash cannot change, and leaves it alone`, async () => {
    const config = {
      ...copying('[name]-[contenthash][ext]')(),
      optimization: { realContentHash: bundler === 'rspack' },
    };
    const { files, warnings } = await build(bundler, folderWith(publicApp), {}, config);
    assert.deepEqual(wasmIn(files), [one]);
    assert.match(warnings.join(), /dist\/a-\w+\.wasm: not optimized/);
  });

  test(`${bundler} names wasm that another plugin emits, and leaves it alone`, async () => {
    const other = (compiler) =>
      compiler.hooks.thisCompilation.tap('other', (compilation) =>
        compilation.hooks.processAssets.tap('other', () =>
          compilation.emitAsset('a.wasm', new compiler.webpack.sources.RawSource(one)),
        ),
      );
    const { files, warnings } = await build(bundler, folderWith({ 'src/main.js': '' }), {}, { plugins: [other] });
    assert.deepEqual(wasmIn(files), [one]);
    assert.match(warnings.join(), /dist\/a\.wasm: not optimized/);
  });

  test(`${bundler}'s own disk cache does not hide a change of options`, async () => {
    const root = folderWith(appEmitting(bundler, { 'a.wasm': one }));
    const directory = join(root, 'cache');
    const cache =
      bundler === 'webpack'
        ? { type: 'filesystem', cacheDirectory: directory }
        : { type: 'persistent', storage: { type: 'filesystem', directory } };
    await build(bundler, root, {}, { cache });
    const warm = await build(bundler, root, {}, { cache });
    assert.deepEqual([wasmIn(warm.files), warm.info.length, warm.warnings], [[small], 1, []]);
    assert.deepEqual(wasmIn((await build(bundler, root, { exclude: 'a.wasm' }, { cache })).files), [one]);
  });
}

test('webpack gives a copied file the hash of its optimized bytes', async () => {
  const patterns = [{ from: 'public', to: '[name]-[contenthash][ext]' }];
  const files = await assertCovers('webpack', publicApp, () => ({ plugins: [new CopyWebpackPlugin({ patterns })] }));
  assert.deepEqual(wasmIn(files), [small]);
});
