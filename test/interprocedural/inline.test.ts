import assert from 'node:assert/strict';
import { test } from 'node:test';
import { optimizeWith } from '#src/optimize.js';
import { decodeModule } from '#src/wasm/decode-module.js';
import { NameKind, readNames } from '#src/wasm/names.js';
import { fault, fixture } from '../support/fixtures.js';
import { exportsOf } from '../support/modules.js';
import { times, wat } from '../support/wat.js';

async function optimized(input, options = {}) {
  const { bytes, report } = await optimizeWith(input, {
    fallbacks: false,
    jobs: 1,
    without: ['keep-smaller', 'pack'],
    ...options,
  });
  assert.deepEqual(report.fallbacks, []);
  const module = decodeModule(bytes);
  return { bytes, module, names: [...(readNames(module).direct.get(NameKind.func)?.values() ?? [])] };
}

/** Each function calls the next, and the last an import. */
const chain = (length, body) =>
  wat(`(module (import "e" "x" (func $f${length} (param i32) (result i32))) (export "f" (func $f0))
    ${times(length, (at) => `(func $f${at} (param i32) (result i32) ${body(at)})`)})`);

test('a long chain of calls is taken in, and computes the same', async () => {
  const step = (at) => Math.imul(at + 1, 0x9e3779b1) >>> 9;
  const input = await chain(
    1000,
    (at) => `(i32.xor (call $f${at + 1} (i32.add (local.get 0) (i32.const ${step(at)}))) (local.get 0))`,
  );
  const { bytes, module } = await optimized(input, { fallbacks: true });
  const [before, after] = [input, bytes].map((each) => exportsOf(each, { e: { x: (value) => 3 * value } }).f(5));
  assert.equal(after, before);
  assert.ok(module.bodies.length < 100, `${module.bodies.length} functions`);
});

test('a chain of thunks becomes one call', async () => {
  const { module } = await optimized(await chain(2000, (at) => `(call $f${at + 1} (local.get 0))`), {
    fallbacks: true,
  });
  assert.equal(module.bodies.length, 1);
  assert.ok(module.bodies[0].length < 10);
});

test("a callee's parameters count towards the limit on locals", async () => {
  const { names } = await optimized(await fault('inline_passes_100_locals'));
  assert.ok(names.includes('f0') && !names.includes('dead'), `${names}`);
});

test('a loop is not inlined into a loop, at any level', async () => {
  for (const level of ['Oz', 'O3']) {
    assert.ok(
      (await optimized(await wat(fixture('tiering/loop-in-loop.wat')), { level })).names.includes('digit_sums'),
      level,
    );
  }
});

test('much code without a loop is inlined into straight code, but not into a loop', async () => {
  const withCall = (call) =>
    wat(`(module (import "e" "log" (func $log (param i32)))
      (func $work (param i32) ${times(20, (at) => `(call $log (i32.mul (local.get 0) (i32.const ${at + 3})))`)})
      (func $f (export "f") (param i32) ${call}))`);
  assert.ok(!(await optimized(await withCall('(call $work (local.get 0))'))).names.includes('work'));
  assert.ok(
    (await optimized(await withCall('(loop (call $work (local.get 0)) (br_if 0 (local.get 0)))'))).names.includes(
      'work',
    ),
  );
});
