/** Whole runs on real modules and on very large functions. */
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { test } from 'node:test';
import { brotliCompressSync, gzipSync } from 'node:zlib';
import { optimizeWith } from '#src/run/optimize.js';
import { decodeModule } from '#src/wasm/decode-module.js';
import { encodeModule } from '#src/wasm/encode-module.js';
import { exportsOf } from '../support/wasm-opt.js';
import { wat } from '../support/wat.js';

const png = readFileSync(createRequire(import.meta.url).resolve('@jsquash/png/codec/pkg/squoosh_png_bg.wasm'));
const optimize = (bytes, options) => optimizeWith(bytes, { fallbacks: false, ...options });

test('a real module shrinks to the same bytes on one thread and on several, and the report adds up', async () => {
  const progress = [];
  const [one, several] = await Promise.all([
    optimize(png, { jobs: 1, onProgress: ({ fraction }) => progress.push(fraction) }),
    optimize(png, { jobs: 4 }),
  ]);
  assert.deepEqual(several, one);
  const { bytes, report } = one;
  const after = {
    raw: bytes.length,
    gzip: gzipSync(bytes, { level: 9 }).length,
    brotli: brotliCompressSync(bytes).length,
  };
  assert.deepEqual(report.after, after);
  assert.ok(after.brotli < 0.97 * report.before.brotli);
  assert.equal(
    report.stages.reduce((sum, { saved }) => sum + saved, 0),
    png.length - bytes.length,
  );
  assert.deepEqual([report.fallbacks, report.interfaceCheck], [[], 'passed']);
  assert.equal(report.functions.lifted, report.functions.total);
  assert.deepEqual(
    progress,
    progress.toSorted((a, b) => a - b),
  );
  assert.equal(progress.at(-1), 1);
});

test('--strip changes no code', async () => {
  const input = readFileSync(new URL('../../fixtures/fresh/cpp-O2.wasm', import.meta.url));
  const [kept, stripped] = await Promise.all([false, true].map((strip) => optimize(input, { strip })));
  const bare = ({ bytes }) => encodeModule({ ...decodeModule(bytes), customSections: [] });
  assert.ok(stripped.bytes.length < kept.bytes.length);
  assert.deepEqual(bare(stripped), bare(kept));
});

test('a function with too many live locals to analyse still works, and the report counts it', async () => {
  const each = (text) => Array.from({ length: 4000 }, (_, at) => text(at)).join(' ');
  const input =
    await wat(`(module (import "" "next" (func $next (result i32))) (import "" "log" (func $log (param i32)))
    (func (export "f") (local ${each(() => 'i32')})
      ${each((at) => `call $next local.set ${at}`)} ${each((at) => `local.get ${at} call $log`)}))`);
  const { bytes, report } = await optimize(input, { effort: 'fast', without: ['keep-smaller'] });
  const reason = 'the locals of a function were over their work budget';
  assert.deepEqual(report.fallbacks, [
    { stage: 'functions', reason, count: 1 },
    { stage: 'pack', reason, count: 1 },
  ]);
  const logged = [];
  let count = 0;
  const imports = { '': { next: () => count++, log: (value) => logged.push(value) } };
  exportsOf(bytes, imports).f();
  assert.equal(logged.join(' '), each(String));
});

test('20,000 nested ifs go through', async () => {
  const depth = 20_000;
  const tests = Array.from({ length: depth }, (_, at) => `local.get 0 i32.const ${at} i32.gt_s if`).join(' ');
  const input = await wat(`(module (func (export "f") (param i32) (result i32)
    ${tests} i32.const 1 return ${'end '.repeat(depth)} i32.const 0))`);
  const { f } = exportsOf((await optimize(input, { goal: 'raw' })).bytes);
  assert.deepEqual(
    [0, depth - 1, depth].map((each) => f(each)),
    [0, 0, 1],
  );
});

test('a 50,000-deep expression goes through', async () => {
  const input = await wat(`(module (func (export "f") (param i32 i32) (result i32)
    local.get 0 ${'local.get 1 i32.mul local.get 0 i32.xor '.repeat(25_000)}))`);
  const { bytes } = await optimize(input, { goal: 'raw' });
  assert.equal(exportsOf(bytes).f(12345, 6789), exportsOf(input).f(12345, 6789));
});

test('fast effort leaves out the SSA on a large module, and says so', async () => {
  const { report } = await optimize(png, { effort: 'fast' });
  assert.deepEqual(report.functions.unlifted, { 'fast effort': report.functions.total });
  assert.ok(report.after.brotli < 0.97 * report.before.brotli);
});
