/** Real, minified builds of the apps in `fixtures/partial-use`. */

import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { build } from './bundlers.js';
import { run } from './installs.js';
import { CHECKOUT } from './projects.js';
import { folderWith } from './scratch.js';

const FIXTURES = join(CHECKOUT, 'fixtures/partial-use');

/** Each app, with the glue through which it reaches its module. */
export const APPS = {
  photon: 'wasm-bindgen, `bundler` target, classes',
  rapier: 'wasm-bindgen, `bundler` target, classes',
  png: 'wasm-bindgen, `web` target',
  zstd: 'wasm-bindgen, `web` target',
  ridb: 'wasm-bindgen, `web` target, closures',
  secp256k1: 'Hand-written, an ESM import',
  kissfft: 'Emscripten, `cwrap` and `ccall`',
  webp: 'Emscripten, embind',
};

function installPackages(): void {
  const { dependencies } = JSON.parse(readFileSync(join(FIXTURES, 'package.json'), 'utf8'));
  const isThere = (name: string): boolean => existsSync(join(FIXTURES, 'node_modules', name));
  if (!Object.keys(dependencies).every(isThere)) run(FIXTURES, 'npm', 'install', '--ignore-scripts');
}

/** This package ships its module only as base64 in a script. */
function ridbModule(): Buffer {
  const script = readFileSync(join(FIXTURES, 'node_modules/@trust0/ridb-core/build/ridb_core_bg.mjs'), 'utf8');
  return Buffer.from(/"(AGFzbQ[^"]*)"/.exec(script)[1], 'base64');
}

export function projectFor(app: string): string {
  installPackages();
  const root = folderWith({
    'src/main.js': `import { run } from './app.js'; window.answers = run();`,
    'src/app.js': readFileSync(join(FIXTURES, `apps/${app}.js`)),
    ...(app === 'ridb' && { 'src/ridb.wasm': ridbModule() }),
  });
  symlinkSync(join(FIXTURES, 'node_modules'), join(root, 'node_modules'));
  return root;
}

/** Rollup has no ESM imports of wasm. This is the glue that plugins write for them. */
export const wasmAsEsm = () => ({
  name: 'wasm-as-esm',
  load(id: string) {
    if (!id.endsWith('.wasm')) return undefined;
    const source = readFileSync(id);
    const module = new WebAssembly.Module(source);
    const froms = [...new Set(WebAssembly.Module.imports(module).map((each) => each.module))].map((each) =>
      JSON.stringify(each),
    );
    const file = this.emitFile({ type: 'asset', name: id.slice(dirname(id).length + 1), source });
    return `${froms.map((from, at) => `import * as from${at} from ${from};`).join('')}
      const imports = { ${froms.map((from, at) => `${from}: from${at}`)} };
      const { instance } = await WebAssembly.instantiateStreaming(fetch(import.meta.ROLLUP_FILE_URL_${file}), imports);
      export const { ${WebAssembly.Module.exports(module).map(({ name }) => name)} } = instance.exports;`;
  },
});

export const esbuildWasmPlugin = () => {
  installPackages();
  return createRequire(join(FIXTURES, 'package.json'))('esbuild-plugin-wasm').wasmLoader();
};

// Unless the files that only re-export are run, photon's two files that import each other start in the wrong order.
const minified = {
  optimization: { minimize: true, sideEffects: false, moduleIds: 'deterministic', chunkIds: 'deterministic' },
  performance: false,
};
const CONFIGS = {
  vite: async (root: string) => ({ cacheDir: join(root, '.vite') }),
  rollup: async () => ({
    plugins: [(await import('@rollup/plugin-node-resolve')).nodeResolve({ browser: true }), wasmAsEsm()],
  }),
  webpack: async () => minified,
  rspack: async () => minified,
  esbuild: async () => ({ minify: true, plugins: [esbuildWasmPlugin()] }),
};

export async function buildApp(bundler: keyof typeof CONFIGS, root: string, options: object | null) {
  return build(bundler, root, options, await CONFIGS[bundler](root));
}
