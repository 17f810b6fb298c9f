/** wasm-opt's command lines: which flags go to the real one, and what they mean for our own stages. */
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { sortFlags } from '#src/cli/wasm-opt/flags.js';
import { decodeBody } from '#src/wasm/decode-code.js';
import { decodeModule } from '#src/wasm/decode-module.js';
import { featuresOf } from '#src/wasm/features.js';
import { NameKind, readNames } from '#src/wasm/names.js';
import { folderWith, MAIN, wasmfold } from './support/cli.js';
import { fixture, wat } from './support/wat.js';

const REAL = [process.execPath, createRequire(import.meta.url).resolve('binaryen/bin/wasm-opt')];
const STAND_IN = [process.execPath, MAIN, 'wasm-opt'];
const binary = (path) => readFileSync(new URL(`../fixtures/${path}`, import.meta.url));
const fault = (name) => wat(fixture(`faults/${name}.wat`));
const exportsOf = (bytes, imports = {}) => new WebAssembly.Instance(new WebAssembly.Module(bytes), imports).exports;
const sectionNames = ({ customSections }) => customSections.map(({ name }) => name);
const plain = await wat(`(module (import "e" "pause" (func $pause)) (memory (export "m") 1)
  (func $dead) (func $f (export "f") (result i32) (call $pause) (i32.add (i32.const 1) (i32.const 2)))
  (@producers (language "C" "")))`);

/** Runs a line on `in.wasm`, which must work, and gives what it wrote to `out.wasm`. */
async function run(input, line, { launcher = undefined, files = {} } = {}) {
  const folder = folderWith({ 'in.wasm': input, ...files });
  const result = await wasmfold(folder, ['in.wasm', '-o', 'out.wasm', ...line.split(' ').filter(Boolean)], {
    launcher,
  });
  assert.equal(result.status, 0, result.stderr);
  const bytes = new Uint8Array(readFileSync(join(folder, 'out.wasm')));
  return { ...result, folder, bytes, module: decodeModule(bytes) };
}

test('a line keeps its order and its repeats for wasm-opt, and our own flags stay with us', () => {
  const own = { output: { short: 'o', value: 'PATH' }, goal: { value: 'GOAL' }, 'traps-never-happen': {} };
  const line = sortFlags(
    'in -o out -Os --gufa -pa a@b --goal raw -tnh --no-inline=f* -Os -- -O3'.split(' '),
    own,
    false,
  );
  assert.equal(line.forwarded.join(' '), '-Os --gufa -pa a@b -tnh --no-inline=f* -Os');
  assert.equal(line.rest.join(' '), 'in -o out --goal raw --traps-never-happen -- -O3');
  assert.deepEqual([line.foreign, line.options.noInline], [['--gufa', '-pa', '--no-inline'], ['f*']]);
  assert.deepEqual(sortFlags(['-Oz', '-O0', '--enable-simd', '-g', '--strip-debug'], own, false).foreign, []);
});

describe('flags that we do not own', { concurrency: 2 }, () => {
  test('one that wasm-opt does not know either is refused by name', async () => {
    const folder = folderWith({ 'in.wasm': plain });
    const { status, stderr } = await wasmfold(folder, ['in.wasm', '-o', 'out.wasm', '--vacuum', '--gaol=raw']);
    assert.deepEqual([status, stderr], [2, "wasmfold: unknown option '--gaol'; see --help\n"]);
    assert.deepEqual(readdirSync(folder), ['in.wasm']);
  });

  test('--no-inline keeps both bodies', async () => {
    const { module } = await run(await fault('no_inline'), '-g --no-inline=cold_a --no-inline=*_b -Oz');
    assert.deepEqual([...readNames(module).direct.get(NameKind.func).values()].sort(), [
      'cold_a',
      'cold_b',
      'log',
      'main',
    ]);
  });

  test('each of a repeated flag counts, and the report starts from the input', async () => {
    const input = await fault('repeated_flag');
    const { bytes, stdout } = await run(input, '--remove-exports=malloc --remove-exports=free -Oz --json');
    assert.deepEqual(Object.keys(exportsOf(bytes)), ['keep']);
    const { before, stages } = JSON.parse(stdout);
    assert.deepEqual([before.raw, stages[0].name], [input.length, 'requested']);
    assert.equal(
      stages.reduce((sum, { saved }) => sum + saved, 0),
      input.length - bytes.length,
    );
  });

  test('lowered features stay out, and the data count section goes with bulk memory', async () => {
    const input = await wat(`(module (memory (export "m") 1) (data (i32.const 0) "abc")
      (func (export "ext") (param i32) (result i32) (i32.extend8_s (local.get 0)))
      (func (export "int") (param f32) (result i32) (i32.trunc_sat_f32_s (local.get 0)))
      (func (export "fill") (param i32) (memory.fill (i32.const 0) (i32.const 1) (local.get 0))))`);
    const lowerings = '--signext-lowering --llvm-nontrapping-fptoint-lowering --llvm-memory-copy-fill-lowering';
    const { module, bytes } = await run(input, `--enable-bulk-memory -Os ${lowerings}`);
    assert.deepEqual([...featuresOf(module)], []);
    assert.equal(exportsOf(bytes).ext(200), -56);
  });

  test('a feature that a pass brings in is optimized like any other', async () => {
    const { module, stdout } = await run(await fault('translate_to_exnref'), '--translate-to-exnref -Oz --json');
    assert.deepEqual(JSON.parse(stdout).fallbacks, []);
    assert.ok(module.bodies.some((body) => decodeBody(body).code.some(({ op }) => op.name === 'try_table')));
    const second = await run(plain, '--asyncify --pass-arg=asyncify-in-secondary-memory -Oz --json');
    assert.deepEqual([JSON.parse(second.stdout).fallbacks, second.module.memories.length], [[], 2]);
  });

  test("wasm-opt's refusal names its cause", async () => {
    const folder = folderWith({ 'in.wasm': await fault('asyncify_externref') });
    const { status, stderr } = await wasmfold(folder, ['in.wasm', '--asyncify', '-Oz', '-o', 'out.wasm']);
    assert.equal(status, 2);
    assert.match(stderr, /^wasmfold: in\.wasm: wasm-opt failed: .*Asyncify.*references.*\n$/);
  });

  test('a list is read from its file, and warnings are in the report', async () => {
    const line = '--asyncify --pass-arg=asyncify-onlylist@@list.txt --json';
    const { bytes, stdout } = await run(plain, line, { files: { 'list.txt': 'f\nmissing\n' } });
    assert.ok(exportsOf(bytes, { e: { pause() {} } }).asyncify_start_unwind);
    assert.match(JSON.parse(stdout).warnings.join(), /^wasm-opt: .*missing/);
  });

  test('source positions are followed through wasm-opt', async () => {
    const files = { 'in.map': binary('fresh/dart.wasm.map') };
    const { folder } = await run(binary('fresh/dart.wasm'), '-O0 --effort fast --vacuum -ism in.map -osm out.map', {
      files,
    });
    const [before, after] = ['in.map', 'out.map'].map((name) => JSON.parse(readFileSync(join(folder, name), 'utf8')));
    assert.ok(after.sources.length > 0.9 * before.sources.length && after.mappings.length > before.mappings.length / 5);
  });
});

describe("under wasm-opt's name", { concurrency: 2 }, () => {
  test("TinyGo's and Trunk's lines work through a link, and standard output stays empty", async () => {
    const folder = folderWith({});
    symlinkSync(MAIN, join(folder, 'wasm-opt'));
    const launcher = [process.execPath, join(folder, 'wasm-opt')];
    assert.match((await wasmfold(folder, ['--version'], { launcher })).stdout, /^wasm-opt version \d{3} \(wasmfold /);
    const go = await run(plain, '--asyncify -Oz -g', { launcher });
    assert.deepEqual([go.stdout, sectionNames(go.module).sort()], ['', ['name', 'producers']]);
    assert.deepEqual(sectionNames((await run(plain, '-O2 --enable-reference-types', { launcher })).module), [
      'producers',
    ]);
  });

  test('a line that asks for no optimization does just what wasm-opt does', async () => {
    const [ours, theirs] = await Promise.all(
      [STAND_IN, REAL].map((launcher) => run(plain, '--strip-debug --print', { launcher })),
    );
    assert.deepEqual([ours.bytes, ours.stdout], [theirs.bytes, theirs.stdout]);
    assert.match(ours.stdout, /\$dead/);
  });

  test("WASM-4's line drops the zeros of an imported memory", async () => {
    const { bytes, module } = await run(binary('fresh/cart.wasm'), '-Oz --zero-filled-memory --strip-producers', {
      launcher: STAND_IN,
    });
    assert.ok(bytes.length <= 340, `${bytes.length}`);
    assert.ok(!sectionNames(module).includes('producers'));
  });

  test('a printed map of functions describes the final bytes', async () => {
    const { stdout, module } = await run(plain, '-Oz -g --print-function-map', { launcher: STAND_IN });
    assert.equal(
      stdout,
      [...readNames(module).direct.get(NameKind.func)].map(([at, name]) => `${at}:${name}\n`).join(''),
    );
  });
});

test('a module that standard output cannot hold is an error', async () => {
  const folder = folderWith({ 'in.wasm': await wat(`(module (@custom "large" "${'x'.repeat(5000)}"))`) });
  const script = 'trap "" XFSZ; ulimit -f 1; exec "$0" "$1" in.wasm -o - --no-cache > out.wasm';
  const [status, stderr] = await new Promise((resolve) => {
    execFile('sh', ['-c', script, process.execPath, MAIN], { cwd: folder }, (error, _, text) =>
      resolve([error?.code, text]),
    );
  });
  assert.equal(status, 2);
  assert.match(stderr, /cannot write standard output: the file is larger/);
});
