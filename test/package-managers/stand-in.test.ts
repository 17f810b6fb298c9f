/** `wasmfold stand-in`, in projects that each package manager has installed. */

import assert from 'node:assert/strict';
import { copyFileSync, readFileSync, renameSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { run, runWith, tarball } from '../support/installs.js';
import { exportsOf } from '../support/modules.js';
import { folderWith, writeFiles } from '../support/scratch.js';
import { wat } from '../support/wat.js';

const tools = folderWith({ 'package.json': '{}' });
run(tools, 'npm', 'install', '--prefer-offline', '--no-audit', 'pnpm@10', '@yarnpkg/cli-dist@4');
const [pnpm, yarn] = ['pnpm', 'yarn'].map((name) => join(tools, 'node_modules/.bin', name));
const registry = run(tools, 'npm', 'config', 'get', 'registry').trim();
const YARN_SETTINGS = {
  YARN_NPM_REGISTRY_SERVER: registry,
  YARN_UNSAFE_HTTP_WHITELIST: new URL(registry).hostname,
  YARN_ENABLE_IMMUTABLE_INSTALLS: 'false',
  YARN_ENABLE_TELEMETRY: 'false',
  // Plug'n'Play names its archives by relative paths, which are to move with the project.
  YARN_ENABLE_GLOBAL_CACHE: 'false',
};
const packed = tarball();

// Large enough to be given a thread, which must find the package too.
const input = await wat(`(module (@custom "large" "${'x'.repeat(13_000)}")
  (func (export "f") (param i32) (result i32) (i32.extend8_s (i32.add (local.get 0) (i32.const 0)))))`);

const MANAGERS = {
  npm: { type: 'commonjs', command: 'npm', install: ['--prefer-offline', '--no-audit'] },
  pnpm: { type: 'module', command: pnpm, install: ['--prefer-offline'] },
  Yarn: { type: 'commonjs', command: yarn, env: { ...YARN_SETTINGS, YARN_NODE_LINKER: 'node-modules' } },
  "Yarn with Plug'n'Play": { type: 'module', command: yarn, env: { ...YARN_SETTINGS, YARN_NODE_LINKER: 'pnp' } },
};

for (const [name, { type, command, install = [], env = {} }] of Object.entries(MANAGERS)) {
  test(`under ${name}, it works in a script, and from elsewhere once the project has moved`, () => {
    const scripts = { tools: 'wasmfold stand-in', check: '.tools/wasm-opt --version' };
    const manifest = { type, scripts, devDependencies: { wasmfold: 'file:wasmfold.tgz' } };
    const parent = folderWith({ 'in.wasm': input });
    const [root, moved] = [join(parent, 'my app'), join(parent, "it's $moved")];
    writeFiles(root, { 'package.json': JSON.stringify(manifest), 'yarn.lock': '' });
    copyFileSync(packed, join(root, 'wasmfold.tgz'));
    runWith(env, root, command, 'install', ...install);
    runWith(env, root, command, 'run', 'tools');
    assert.match(runWith(env, root, command, 'run', 'check'), /^wasm-opt version \d+ \(wasmfold /m);

    renameSync(root, moved);
    symlinkSync(join(moved, '.tools/wasm-opt'), join(parent, 'link'));
    const line = ['in.wasm', '--signext-lowering', '-Oz', '--no-cache', '--json', '-o', 'my output.wasm'];
    const report = JSON.parse(run(parent, './link', ...line));
    assert.deepEqual([report.features, report.fallbacks, report.functions.lifted], [[], [], 1]);
    assert.equal(exportsOf(readFileSync(join(parent, 'my output.wasm'))).f(200), -56);
    assert.throws(() => run(parent, './link', 'missing.wasm', '-Oz', '-o', 'x'), /missing\.wasm: no such file/);
  });
}
