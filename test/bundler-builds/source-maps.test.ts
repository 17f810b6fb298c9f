/** Each plugin follows its bundler's setting for source maps. */

import assert from 'node:assert/strict';
import { posix } from 'node:path';
import { test } from 'node:test';
import { customSectionsOf } from '#src/debug/layout.js';
import { appEmitting, build } from '../support/bundlers.js';
import { sample } from '../support/projects.js';
import { folderWith } from '../support/scratch.js';
import { blamedLine, symbolicated, tracesOf, trapProgram } from '../support/traps.js';

const script = trapProgram('as');
const devtools = { linked: { devtool: 'source-map' }, hidden: { devtool: 'hidden-nosources-source-map' } };
const SETTINGS = {
  vite: {
    linked: { build: { sourcemap: true } },
    hidden: {
      build: {
        sourcemap: 'hidden',
        rollupOptions: { input: 'src/main.js', output: { sourcemapExcludeSources: true } },
      },
    },
  },
  rollup: {
    linked: { output: { sourcemap: true } },
    hidden: { output: { sourcemap: 'hidden', sourcemapExcludeSources: true } },
  },
  webpack: devtools,
  rspack: devtools,
  esbuild: { linked: { sourcemap: true }, hidden: { sourcemap: 'external', sourcesContent: false } },
};

const mapsIn = (files) => Object.keys(files).filter((name) => name.endsWith('.wasm.map'));
const linkOf = (bytes) => Buffer.from(customSectionsOf(bytes).get('sourceMappingURL')?.subarray(1) ?? []).toString();
const assertLeadsToLine = (map, bytes) =>
  assert.equal(blamedLine(symbolicated(map, tracesOf(bytes)[0])), 'traps.ts:56');

for (const [bundler, { linked, hidden }] of Object.entries(SETTINGS)) {
  test(`${bundler} emits a map for a module that has positions, when and as it does for JavaScript`, async () => {
    const root = folderWith({
      ...appEmitting(bundler, { 'as.wasm': script.bytes, 'plain.wasm': await sample(1) }),
      'src/as.wasm.map': script.map,
    });
    const run = async (config, options = {}) => {
      const { files, warnings } = await build(bundler, root, options, config);
      const name = Object.keys(files).find((each) => /(^|\/)as-.*\.wasm$/.test(each));
      return { files, warnings, name, bytes: files[name] };
    };

    const withLink = await run(linked);
    const target = posix.join(posix.dirname(withLink.name), linkOf(withLink.bytes));
    assert.deepEqual([mapsIn(withLink.files), withLink.warnings], [[target], []]);
    assertLeadsToLine(withLink.files[target], withLink.bytes);
    assert.ok(JSON.parse(withLink.files[target]).sourcesContent);

    const { files, name, bytes } = await run(hidden, { symbolMap: true });
    assert.deepEqual([mapsIn(files), linkOf(bytes)], [[`${name}.map`], '']);
    assertLeadsToLine(files[`${name}.map`], bytes);
    assert.equal(JSON.parse(files[`${name}.map`]).sourcesContent, undefined);
    assert.match(`${files[`${name}.symbols`]}`, /:traps\/trap$/m);

    for (const without of [await run({}), await run(linked, { outputSourceMap: false })]) {
      assert.deepEqual([mapsIn(without.files), without.bytes], [[], bytes]);
    }
    assert.equal(mapsIn((await run({}, { outputSourceMap: true })).files).length, 1);
  });
}

test('Vite gives maps to public files and to inlined ones', async () => {
  const root = folderWith({
    ...appEmitting('vite', { 'c.wasm': trapProgram('c-O2').bytes }),
    'public/lib/as.wasm': script.bytes,
    'public/lib/as.wasm.map': script.map,
  });
  const { files } = await build('vite', root, {}, { build: { sourcemap: true, assetsInlineLimit: 100_000 } });
  assertLeadsToLine(files[`lib/${linkOf(files['lib/as.wasm'])}`], files['lib/as.wasm']);
  assert.match(mapsIn(files).join(), /^c-[\da-f]{8}\.wasm\.map/);
});

test("through Rollup's API, which names the output late, the map is a hidden one", async () => {
  const { rollup } = await import('rollup');
  const { default: wasmfold } = await import('wasmfold/rollup');
  const root = folderWith({ ...appEmitting('rollup', { 'as.wasm': script.bytes }), 'src/as.wasm.map': script.map });
  const warnings = [];
  const onLog = (level, { message }) => level === 'warn' && warnings.push(message);
  const bundle = await rollup({ input: `${root}/src/main.js`, plugins: [wasmfold()], onLog });
  const { output } = await bundle.generate({ sourcemap: true });
  const module = output.find(({ fileName }) => fileName.endsWith('.wasm'));
  assertLeadsToLine(output.find(({ fileName }) => fileName === `${module.fileName}.map`).source, module.source);
  assert.deepEqual(warnings, []);
});
