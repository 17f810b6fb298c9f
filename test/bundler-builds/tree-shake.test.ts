/** `treeShake` in each bundler, on a tiny module: what stays, and that all that names the module follows its new bytes. */

import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { join, posix } from 'node:path';
import { after, describe, test } from 'node:test';
import { gunzipSync, gzipSync } from 'node:zlib';
import { decode } from '@jridgewell/sourcemap-codec';
import { build, codeIn, wasmIn } from '../support/bundlers.js';
import { launchChromium } from '../support/chromium.js';
import { esbuildWasmPlugin, wasmAsEsm } from '../support/partial-use.js';
import { type Files, folderWith, writeFiles } from '../support/scratch.js';
import { answersOf } from '../support/site.js';
import { times, wat } from '../support/wat.js';

const BUNDLERS = ['vite', 'rollup', 'webpack', 'rspack', 'esbuild'] as const;
type Bundler = (typeof BUNDLERS)[number];

const filler = (seed: number): string => times(40, (at) => `(i32.store (local.get 0) (i32.const ${(seed + at) ** 3}))`);
const MODULE = await wat(`(module (memory (export "memory") 1)
  ${['one', 'two', 'three', 'four'].map((name, at) => `(func (export "${name}") (param i32) (result i32) ${filler(100 * at)} (i32.const ${at + 1}))`).join(' ')})`);

const browser = await launchChromium();
after(() => browser.close());

const keptIn = (bytes: Uint8Array): string[] =>
  WebAssembly.Module.exports(new WebAssembly.Module(bytes))
    .map(({ name }) => name)
    .filter((name) => name !== 'memory');
const inlinedIn = (code: string): Buffer => Buffer.from(/AGFzbQ[\w+/=]+/.exec(code)[0], 'base64');

function project(bundler: Bundler, files: Files): string {
  const url =
    bundler === 'esbuild' ? `import url from './m.wasm';` : `const url = new URL('./m.wasm', import.meta.url);`;
  const glue = `${url} let wasm;
    export async function init() {
      wasm = (await WebAssembly.instantiate(await (await fetch(url)).arrayBuffer())).instance.exports;
      return wasm;
    }
    export const one = () => wasm.one(0), two = () => wasm.two(0), three = () => wasm.three(0), four = () => wasm.four(0);`;
  return folderWith({ 'src/m.wasm': MODULE, 'src/glue.js': glue, ...files });
}

const using = (name: string): Files => ({
  'src/main.js': `import { init, one } from './glue.js';
    window.answers = init().then(() => import('./lazy.js')).then(({ later }) => [one(), later()]);`,
  'src/lazy.js': `import { ${name} } from './glue.js'; export const later = () => ${name}();`,
});

const hashed = (realContentHash = true) => ({
  devtool: 'source-map',
  optimization: { minimize: true, realContentHash },
  output: { filename: '[name]-[contenthash].js', publicPath: '/' },
});
const CONFIGS = {
  vite: () => ({ build: { sourcemap: true } }),
  rollup: () => ({ output: { sourcemap: true }, preserveEntrySignatures: false }),
  webpack: hashed,
  rspack: hashed,
  esbuild: () => ({ splitting: true, minify: true, sourcemap: true, publicPath: '/' }),
};

/** Two builds may give one name only to the same bytes. */
function assertNamesFollowContent(...builds: Record<string, Buffer>[]): void {
  const [first, second] = builds;
  for (const name of Object.keys(first).filter((each) => /\.(js|wasm)$/.test(each) && each in second)) {
    assert.ok(first[name].equals(second[name]), `${name} has two contents`);
  }
  for (const files of builds) {
    for (const name of Object.keys(files).filter((each) => each.endsWith('.js'))) {
      const [, map] = /sourceMappingURL=(\S+)/.exec(`${files[name]}`) ?? [];
      if (map) assert.ok(posix.join(posix.dirname(name), map) in files, `${map} is missing`);
    }
  }
}

for (const bundler of BUNDLERS) {
  describe(bundler, () => {
    test('keeps what the entry and a lazy chunk use, under names that follow the bytes', async () => {
      const root = project(bundler, using('two'));
      const first = await build(bundler, root, { treeShake: true }, CONFIGS[bundler]());
      assert.deepEqual([wasmIn(first.files).map(keptIn), first.warnings], [[['one', 'two']], []]);
      assert.match(first.info.join(), /m\.wasm: raw .* were 2 dropped exports/);
      assert.deepEqual(await answersOf(browser, first.files), [1, 2]);

      const again = await build(bundler, root, { treeShake: true }, CONFIGS[bundler]());
      assert.deepEqual(again.files, first.files);
      assert.match(again.info.join(), /; cached$/);

      // The JavaScript is the same here, so only the module can change the names.
      const more = await build(bundler, root, { treeShake: true, keepExports: ['f*'] }, CONFIGS[bundler]());
      assert.deepEqual(wasmIn(more.files).map(keptIn), [['one', 'two', 'four']]);
      assertNamesFollowContent(first.files, more.files);
      assert.deepEqual(await answersOf(browser, more.files), [1, 2]);
    });

    test('an ESM import keeps what is used, and all if a name is computed', async () => {
      const config = () =>
        ({ rollup: { plugins: [wasmAsEsm()] }, esbuild: { plugins: [esbuildWasmPlugin()], publicPath: '/' } })[
          bundler
        ] ?? CONFIGS[bundler]();
      const root = project(bundler, {
        'src/bg.js': 'let wasm; export const set = (all) => { wasm = all; }, three = () => wasm.three(0);',
        'src/main.js': `import * as wasm from './m.wasm'; import { set, three } from './bg.js'; set(wasm); window.answers = three();`,
      });
      const first = await build(bundler, root, { treeShake: true }, config());
      assert.deepEqual([wasmIn(first.files).map(keptIn), first.warnings], [[['three']], []]);
      assert.equal(await answersOf(browser, first.files), 3);
      assertNamesFollowContent(first.files, (await build(bundler, root, { keepExports: 'three,two' }, config())).files);

      writeFiles(root, {
        'src/main.js': `import * as wasm from './m.wasm'; window.answers = wasm[location.hash || 'four'](0);`,
      });
      const { files, warnings } = await build(bundler, root, { treeShake: true }, config());
      assert.equal(keptIn(wasmIn(files)[0]).length, 4);
      assert.match(
        warnings.join(),
        /m\.wasm: keeps all its exports: at \S+\.js:\d+:\d+ they are read by a computed name/,
      );
    });

    test('a library keeps what its own exports reach', async () => {
      const root = project(bundler, {
        'src/main.js': `export * from './api.js';`,
        'src/api.js': `import { init, two } from './glue.js'; export const f = () => init().then(two);`,
      });
      const library = { output: { library: { type: 'umd', name: 'lib' }, publicPath: '/' } };
      const config =
        {
          vite: {
            build: {
              lib: { entry: join(root, 'src/main.js'), formats: ['es', 'umd'], name: 'lib' },
              rollupOptions: {},
            },
          },
          rollup: { output: { format: 'iife', name: 'lib' } },
          esbuild: { format: 'cjs' },
        }[bundler] ?? library;
      const shipped = async (): Promise<string[]> => {
        const { files } = await build(bundler, root, { treeShake: true }, config);
        const inlined = Object.values(files)
          .filter((each) => each.includes('AGFzbQ'))
          .map((each) => inlinedIn(`${each}`));
        const [first, ...others] = [...wasmIn(files), ...inlined].map(keptIn);
        for (const each of others) assert.deepEqual(each, first);
        return first;
      };
      assert.deepEqual(await shipped(), ['two']);
      writeFiles(root, { 'src/main.js': `export { init } from './glue.js';` });
      assert.equal((await shipped()).length, 4);
    });

    test('hints at the option, and fails on a name that matches nothing', async () => {
      const root = project(bundler, using('two'));
      assert.match(
        (await build(bundler, root)).info.join(),
        /m\.wasm: hint: treeShake: true would drop 2 unused exports, and save about \d+%/,
      );
      assert.doesNotMatch((await build(bundler, root, { treeShake: false })).info.join(), /hint/);
      await assert.rejects(
        build(bundler, root, { keepExports: ['thre'] }),
        /no export matches "thre"; the nearest is "three"/,
      );
    });
  });
}

for (const bundler of ['vite', 'webpack', 'rspack'] as const) {
  test(`${bundler} keeps what a worker uses too, in one file`, async () => {
    const root = project(bundler, {
      'src/worker.js': `import { init, four } from './glue.js'; init().then(() => postMessage(four()));`,
      'src/main.js': `import { init, one } from './glue.js';
        const worker = new Worker(new URL('./worker.js', import.meta.url), { type: 'module' });
        window.answers = Promise.all([init().then(one), new Promise((done) => { worker.onmessage = (e) => done(e.data); })]);`,
    });
    const { files, warnings } = await build(bundler, root, { treeShake: true }, CONFIGS[bundler](false));
    assert.deepEqual([wasmIn(files).map(keptIn), warnings], [[['one', 'four']], []]);
    assert.deepEqual(await answersOf(browser, files), [1, 4]);
    assertNamesFollowContent(
      files,
      (await build(bundler, root, { keepExports: '*o*' }, CONFIGS[bundler](false))).files,
    );
  });
}

test("Vite's page, manifest, integrity values and compressed copies follow the module", async () => {
  const integrity = (content): string => `sha384-${createHash('sha384').update(content).digest('base64')}`;
  const generateBundle = (_output, bundle) => {
    const entry = Object.values(bundle).find((file) => file.isEntry);
    bundle['index.html'].source += `<!-- ${integrity(entry.code)} -->`;
    return entry;
  };
  const sealing = {
    name: 'sealing',
    generateBundle: {
      order: 'post',
      handler(output, bundle) {
        const { fileName, code } = generateBundle(output, bundle);
        this.emitFile({ type: 'asset', fileName: `${fileName}.gz`, source: gzipSync(code) });
      },
    },
  };
  const root = project('vite', {
    ...using('two'),
    'index.html': `<script type="module" src="/src/main.js"></script>
      <script>fetch('/p.wasm').then((r) => WebAssembly.instantiateStreaming(r)).then((r) => { r.instance.exports.three(0); })</script>`,
    'public/p.wasm': await wat('(module (func (export "three")) (func (export "five") (param i32)))'),
    'public/other.wasm': await wat('(module (func (export "three")) (func (export "six") (param i32)))'),
  });
  const { files, warnings } = await build(
    'vite',
    root,
    { treeShake: true },
    { plugins: [sealing], build: { rollupOptions: {} } },
  );
  const manifest = JSON.parse(`${files['.vite/manifest.json']}`);
  const entry = manifest['index.html'].file;
  for (const { file, assets = [] } of Object.values(manifest))
    for (const name of [file, ...assets]) assert.ok(name in files, name);
  assert.deepEqual(keptIn(files[manifest['src/m.wasm'].file]), ['one', 'two', 'three']);
  assert.deepEqual([files['p.wasm'], files['other.wasm']].map(keptIn), [['three'], ['three', 'six']]);
  assert.match(warnings.join(), /other\.wasm: keeps all its exports: none of the JavaScript names this file/);
  assert.ok(files['index.html'].includes(entry) && files['index.html'].includes(integrity(files[entry])));
  assert.deepEqual(gunzipSync(files[`${entry}.gz`]), files[entry]);
});

test('the source map of a chunk still fits after an inlined module', async () => {
  const root = project('esbuild', {
    'src/main.js': `import { init, one } from './glue.js'; init().then(one).then(alert);`,
  });
  const { files } = await build(
    'esbuild',
    root,
    { treeShake: true },
    { loader: { '.wasm': 'dataurl' }, minify: true, sourcemap: true },
  );
  const code = codeIn(files);
  const map = JSON.parse(`${Object.entries(files).find(([name]) => name.endsWith('.js.map'))[1]}`);
  assert.deepEqual(keptIn(inlinedIn(code)), ['one']);
  const [, source, line, column] = decode(map.mappings)[0].find(([at]) => at === code.indexOf('alert'));
  assert.ok(map.sourcesContent[source].split('\n')[line].startsWith('alert', column));
});

for (const [name, load] of [
  [
    '@rollup/plugin-wasm',
    async () => (await import('@rollup/plugin-wasm')).wasm({ maxFileSize: 0, targetEnv: 'browser' }),
  ],
  ['@rollup/plugin-url', async () => (await import('@rollup/plugin-url')).default({ include: '**/*.wasm', limit: 0 })],
] as const) {
  test(`a module that ${name} names by its own hash gets that of its new bytes`, async () => {
    const loaded = name.endsWith('url') ? 'WebAssembly.instantiateStreaming(fetch(m))' : 'm({})';
    const root = project('rollup', {
      'src/main.js': `import m from './m.wasm'; window.answers = ${loaded}.then((r) => r.instance.exports.two(0));`,
    });
    const { files, warnings } = await build('rollup', root, { treeShake: true }, { plugins: [await load()] });
    const [shipped, ...others] = wasmIn(files);
    assert.deepEqual([keptIn(shipped), others, warnings], [['two'], [], []]);
    assert.ok(`${createHash('sha1').update(shipped).digest('hex').slice(0, 16)}.wasm` in files);
    assert.equal(await answersOf(browser, files), 2);
  });
}
