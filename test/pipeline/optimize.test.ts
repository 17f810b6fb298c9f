import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { test } from 'node:test';
import { optimize } from 'wasmfold';
import { optimizeWith } from '#src/optimize.js';
import { decodeModule } from '#src/wasm/decode-module.js';
import { exportsOf } from '../support/modules.js';
import { wat } from '../support/wat.js';

const png = readFileSync(createRequire(import.meta.url).resolve('@jsquash/png/codec/pkg/squoosh_png_bg.wasm'));
const small = (factor: number) =>
  wat(`(module (@custom "first" (before first) "a") (@custom "last" "b")
    (func $scale (export "scale") (param $x i32) (result i32) (local $t i32)
      (local.set $t (i32.mul (local.get $x) (i32.const ${factor})))
      (i32.add (i32.add (local.get $t) (i32.const 0)) (i32.const 0))))`);

test('a signal stops a run, before it starts or on the way', async () => {
  await assert.rejects(optimize(png, { signal: AbortSignal.abort() }), { name: 'AbortError' });
  for (const input of [png, await small(3)]) {
    const controller = new AbortController();
    const onProgress = () => controller.abort(new Error('enough'));
    await assert.rejects(optimize(input, { signal: controller.signal, onProgress }), /enough/);
  }
});

test('runs at the same time do not disturb each other', async () => {
  const inputs = await Promise.all([3, 5, 7].map(small));
  const results = await Promise.all(inputs.map((input) => optimize(input, { goal: 'raw' })));
  const scaled = results.map(({ bytes }) => exportsOf(bytes).scale(2));
  assert.deepEqual(scaled, [6, 10, 14]);
});

test('names and unknown custom sections keep their content and their places', async () => {
  const input = await small(3);
  const { bytes } = await optimizeWith(input, { goal: 'raw', fallbacks: false });
  assert.ok(bytes.length < input.length);
  const unknown = (module) => decodeModule(new Uint8Array(module)).customSections.filter(({ name }) => name !== 'name');
  assert.deepEqual(unknown(bytes), unknown(input));
  assert.match(
    Buffer.from(decodeModule(bytes).customSections.find(({ name }) => name === 'name').bytes).toString(),
    /scale/,
  );
});

test('when the module passes make a module larger, the run goes on without them and says so', async () => {
  const mix = [3, 5, 7].map((n) => `(i32.store offset=${n} (local.get 0) (i32.mul (local.get 0) (i32.const ${n})))`);
  const callers = [1, 2, 3, 4, 5, 6].map(
    (n) => `(func (export "f${n}") (param i32) (call $mix (i32.xor (local.get 0) (i32.const ${n}))) nop)`,
  );
  const input = await wat(
    `(module (memory (export "m") 1) (func $mix (param i32) ${mix.join('')}) ${callers.join('')})`,
  );
  const { bytes, report } = await optimizeWith(input, { goal: 'raw', level: 'O3', fallbacks: false });
  assert.deepEqual(report.fallbacks, [
    { stage: 'module', reason: 'its result was larger than the input (raw)', count: 1 },
  ]);
  assert.ok(bytes.length < input.length);
});

test('bad options and bad input are refused with the cause, on any thread', async () => {
  await assert.rejects(optimize(png, { goal: 'zstd' }), /goal must be one of brotli, gzip, raw/);
  await assert.rejects(optimize(png, { jobs: 0 }), /jobs must be/);
  await assert.rejects(optimize('in.wasm'), /Uint8Array or an ArrayBuffer/);
  for (const length of [100, 100_000]) {
    await assert.rejects(optimize(png.subarray(0, length)), { name: 'InputError', message: /truncated/ });
  }
});
