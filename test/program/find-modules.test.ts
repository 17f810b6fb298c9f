import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { wasmFilesIn } from '#src/program/find-modules.js';
import { wasmfold } from '../support/cli.js';
import { sample } from '../support/projects.js';
import { folderWith } from '../support/scratch.js';
import { wat } from '../support/wat.js';

const module = await sample(1);

test('a module is known by its first bytes, unless it is an object file or belongs to version control', async () => {
  const folder = folderWith({
    'damaged.wasm': 'text',
    'lib/side.so': module,
    bare: module,
    'native.so': '\x7fELF',
    empty: '',
    'main.o': await wat('(module (@custom "linking" "\\02"))'),
    '.git/lfs/objects/5f0c': module,
  });
  assert.deepEqual(wasmFilesIn(folder), ['bare', 'damaged.wasm', 'lib/side.so']);
});

test('side modules count against a budget, and are optimized in place', async () => {
  const folder = folderWith({ 'dist/main.wasm': module, 'dist/side.so': module });
  const budget = ['--goal', 'raw', '--budget', `${2 * module.length - 1}`];
  assert.equal((await wasmfold(folder, ['size', 'dist', ...budget])).status, 1);
  assert.match((await wasmfold(folder, ['size', 'dist', '-o', 'dist/side.so'])).stderr, /may not replace a module/);
  await wasmfold(folder, ['dist', '--in-place', '--effort', 'fast']);
  assert.ok(readFileSync(join(folder, 'dist/side.so')).length < module.length);
});
