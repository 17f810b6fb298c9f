/** What `wasmfold stand-in` writes. `npm run test:package-managers` tries it in real installs. */

import assert from 'node:assert/strict';
import { chmodSync, readFileSync, readlinkSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { wasmfold } from '../support/cli.js';
import { run } from '../support/installs.js';
import { folderWith } from '../support/scratch.js';

test('it replaces a link or an earlier stand-in, but no other program', async () => {
  const folder = folderWith({ 'bin/wasm-opt': 'real', 'linked/other': '' });
  symlinkSync('../bin/wasm-opt', join(folder, 'linked/wasm-opt'));
  for (const _ of ['link', 'stand-in']) assert.equal((await wasmfold(folder, ['stand-in', 'linked'])).status, 0);
  assert.match(run(folder, 'linked/wasm-opt', '--version'), /wasmfold/);
  assert.match(readFileSync(join(folder, 'linked/wasm-opt.cmd'), 'utf8'), /^@node "%~dp0wasm-opt" %\*\r$/m);
  const { status, stderr } = await wasmfold(folder, ['stand-in', 'bin']);
  assert.deepEqual([status, readFileSync(join(folder, 'bin/wasm-opt'), 'utf8')], [2, 'real']);
  assert.match(stderr, /wasm-opt is another program/);
});

test("--binaryen makes it call that folder's wasm-opt, and links the tools beside it", async () => {
  const folder = folderWith({ 'sdk/wasm-opt': '#!/bin/sh\necho "wasm-opt version 99 got $*"', 'sdk/wasm-metadce': '' });
  chmodSync(join(folder, 'sdk/wasm-opt'), 0o755);
  assert.equal((await wasmfold(folder, ['stand-in', '--binaryen', 'sdk'])).status, 0);
  assert.match(run(folder, '.tools/wasm-opt', '--version'), /^wasm-opt version 99 \(wasmfold/);
  assert.match(run(folder, '.tools/wasm-opt', 'a.wasm', '--print'), /got a\.wasm --print/);
  assert.match(readlinkSync(join(folder, '.tools/wasm-metadce')), /sdk\/wasm-metadce$/);
  assert.match((await wasmfold(folder, ['stand-in', 'sdk', '--binaryen', 'sdk'])).stderr, /the real wasm-opt is there/);
  assert.match((await wasmfold(folder, ['stand-in', 'x', '--binaryen', '.tools'])).stderr, /no real wasm-opt/);
});
