import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertCovers, build, codeIn, wasmIn } from '../support/bundlers.js';
import { optimized, sample } from '../support/projects.js';
import { folderWith } from '../support/scratch.js';

const one = await sample(1);
const small = await optimized(one);
const imported = (source, attributes = '') => `import a from '${source}' ${attributes}; console.log(a);`;
const app = { 'src/main.js': imported('./a.wasm'), 'src/a.wasm': one };
const withLoader = (loader) => () => ({ loader: { '.wasm': loader } });

const EMITTED = {
  'the file loader': [app],
  'the copy loader': [app, withLoader('copy')],
  '?url': [{ ...app, 'src/main.js': imported('./a.wasm?url') }],
  node_modules: [{ 'src/main.js': imported('dep/a.wasm'), 'node_modules/dep/a.wasm': one }],
  "a worker's entry": [
    { ...app, 'src/w.js': imported('./a.wasm') },
    () => ({ entryPoints: ['src/main.js', 'src/w.js'] }),
  ],
  'a library': [app, () => ({ format: 'cjs', platform: 'node' })],
};

for (const [form, [files, config]] of Object.entries(EMITTED)) {
  test(`esbuild emits optimized wasm for ${form}`, async () => {
    assert.deepEqual(wasmIn(await assertCovers('esbuild', files, config)), [small]);
  });
}

const INLINED = {
  'the binary loader': [app, withLoader('binary')],
  'the base64 loader': [app, withLoader('base64')],
  'the dataurl loader': [app, withLoader('dataurl')],
  'an import of bytes': [
    { ...app, 'src/main.js': imported('./a.wasm', `with { type: 'bytes' }`) },
    () => ({ loader: {} }),
  ],
};

for (const [form, [files, config]] of Object.entries(INLINED)) {
  test(`esbuild inlines optimized wasm for ${form}`, async () => {
    const code = codeIn(await assertCovers('esbuild', files, config));
    // esbuild writes a data URL in percent escapes when that is shorter.
    assert.ok(code.includes(small.toString('base64')) || code.includes('data:application/wasm,'));
  });
}

test('wasm that another plugin loads is left to it, and named', async () => {
  for (const namespace of ['file', 'other']) {
    const setup = (build) => {
      build.onResolve({ filter: /\.wasm$/ }, ({ path, resolveDir }) => ({ path: join(resolveDir, path), namespace }));
      build.onLoad({ filter: /\.wasm$/ }, ({ path }) => ({ contents: readFileSync(path), loader: 'binary' }));
    };
    const { warnings } = await build(
      'esbuild',
      folderWith(app),
      {},
      { loader: {}, plugins: [{ name: 'other', setup }] },
    );
    assert.match(warnings.join(), /^src\/a\.wasm: not optimized/);
  }
});
