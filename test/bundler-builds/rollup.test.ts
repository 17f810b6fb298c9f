import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { nodeResolve } from '@rollup/plugin-node-resolve';
import url from '@rollup/plugin-url';
import { wasm } from '@rollup/plugin-wasm';
import { importMetaAssets } from '@web/rollup-plugin-import-meta-assets';
import { rollup, watch } from 'rollup';
import wasmfold from 'wasmfold/rollup';
import { appEmitting, assertCovers, build, codeIn, wasmIn } from '../support/bundlers.js';
import { optimized, readFiles, sample } from '../support/projects.js';
import { folderWith, writeFiles } from '../support/scratch.js';

const [one, two] = [await sample(1), await sample(2)];
const small = await optimized(one);
const app = { 'src/main.js': `import a from './a.wasm'; console.log(a);`, 'src/a.wasm': one };
const newUrlApp = appEmitting('rollup', { 'a.wasm': one });
const dependency = { 'src/main.js': `import a from 'dep/a.wasm'; console.log(a);`, 'node_modules/dep/a.wasm': one };

const EMITTED = {
  'new URL': [newUrlApp, () => [importMetaAssets()]],
  '@rollup/plugin-wasm': [app, () => [wasm({ maxFileSize: 0 })]],
  '@rollup/plugin-url': [app, () => [url({ include: '**/*.wasm', limit: 0 })]],
  node_modules: [dependency, () => [nodeResolve(), wasm({ maxFileSize: 0 })]],
};

for (const [form, [files, plugins]] of Object.entries(EMITTED)) {
  test(`Rollup emits optimized wasm for ${form}`, async () => {
    assert.deepEqual(wasmIn(await assertCovers('rollup', files, () => ({ plugins: plugins() }))), [small]);
  });
}

const INLINED = {
  '@rollup/plugin-wasm': () => ({ plugins: [wasm()] }),
  "@rollup/plugin-wasm's sync": () => ({ plugins: [wasm({ sync: ['src/a.wasm'] })] }),
  "@rollup/plugin-wasm's include": () => ({ plugins: [wasm({ include: 'src/**' })] }),
  '@rollup/plugin-url': () => ({ plugins: [url({ include: '**/*.wasm' })] }),
  'a UMD library': () => ({ plugins: [wasm()], output: { format: 'umd', name: 'a' } }),
};

for (const [form, config] of Object.entries(INLINED)) {
  test(`Rollup inlines optimized wasm for ${form}`, async () => {
    const files = await assertCovers('rollup', app, (root) => {
      process.chdir(root);
      return config();
    });
    assert.ok(codeIn(files).includes(small.toString('base64')));
  });
}

test('new URL needs no other plugin', async () => {
  const { files } = await build('rollup', folderWith(newUrlApp));
  const [, name] = /new URL\('(assets\/a-.*\.wasm)'/.exec(codeIn(files));
  assert.deepEqual(files[name], small);
});

test("a build from Rollup's cache follows a change to the wasm", async () => {
  for (const files of [app, newUrlApp]) {
    const root = folderWith(files);
    process.chdir(root);
    const config = { input: 'src/main.js', logLevel: 'silent', plugins: [wasm({ maxFileSize: 0 }), wasmfold()] };
    const { cache } = await rollup(config);
    writeFiles(root, { 'src/a.wasm': two });
    await (await rollup({ ...config, cache })).write({ dir: 'dist' });
    assert.deepEqual(wasmIn(readFiles('dist')), [await optimized(two)]);
  }
});

test('watch mode is left alone', async () => {
  const root = folderWith(app);
  const plugins = [wasm({ maxFileSize: 0 }), wasmfold()];
  const watcher = watch({ input: join(root, 'src/main.js'), plugins, output: { dir: join(root, 'dist') } });
  await new Promise((done) => watcher.on('event', ({ code }) => code === 'END' && done()));
  await watcher.close();
  assert.deepEqual(wasmIn(readFiles(join(root, 'dist'))), [one]);
});
