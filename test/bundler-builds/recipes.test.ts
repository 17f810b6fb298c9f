/** Runs the configurations in docs/bundlers.md as they are printed. */

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { appEmitting, codeIn, wasmIn } from '../support/bundlers.js';
import { CHECKOUT, linkPackages, optimized, readFiles, sample } from '../support/projects.js';
import { folderWith } from '../support/scratch.js';

const one = await sample(1);
const small = await optimized(one);
const page = readFileSync(join(CHECKOUT, 'docs/bundlers.md'), 'utf8');
const recipes = Object.fromEntries(
  [...page.matchAll(/```js\n\/\/ (\S+)\n(.*?)```/gs)].map(([, name, code]) => [name, code]),
);

/** webpack and Rspack have their commands in other packages. */
const compile = (bundler, file) => [
  '-e',
  `Promise.all([import('${bundler}'), import('./${file}')]).then(([b, c]) => b.default(c.default, () => {}))`,
];

const COMMANDS = {
  vite: ['node_modules/vite/bin/vite.js', 'build'],
  rollup: ['node_modules/rollup/dist/bin/rollup', '-c'],
  webpack: compile('webpack', 'webpack.config.cjs'),
  rspack: compile('@rspack/core', 'rspack.config.js'),
  esbuild: ['build.js'],
};

for (const [bundler, command] of Object.entries(COMMANDS)) {
  test(`the recipe for ${bundler} works`, () => {
    const root = folderWith({
      ...recipes,
      ...appEmitting(bundler, { 'a.wasm': one }),
      'package.json': '{ "type": "module" }',
      'index.html': '<script type="module" src="/src/main.js"></script>',
    });
    linkPackages(root, ['wasmfold', 'vite', 'rollup', '@rollup/plugin-wasm', 'webpack', '@rspack/core', 'esbuild']);
    execFileSync(process.execPath, command, { cwd: root, stdio: 'pipe' });
    const files = readFiles(join(root, 'dist'));
    assert.ok(wasmIn(files)[0]?.equals(small) ?? codeIn(files).includes(small.toString('base64')));
  });
}
