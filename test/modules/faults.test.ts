/** Inputs that are easy to get wrong. Each text file in `fixtures/faults` opens with the right result. */

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { optimizeWith } from '#src/optimize.js';
import { decodeModule } from '#src/wasm/decode-module.js';
import { NameKind, readNames } from '#src/wasm/names.js';
import { fault, fixtureBytes } from '../support/fixtures.js';
import { exportsOf, withPaddedSize } from '../support/modules.js';
import { wat } from '../support/wat.js';

const optimize = (input, options = {}) => optimizeWith(input, { fallbacks: false, jobs: 1, ...options });
const ALWAYS = { without: ['keep-smaller'] };

test('a memory.init that traps writes nothing', async () => {
  const { f, m } = exportsOf((await optimize(await fault('partial_init'), ALWAYS)).bytes);
  assert.throws(() => f(65520), WebAssembly.RuntimeError);
  assert.ok(new Uint8Array(m.buffer).every((byte) => byte === 0));
});

test('an empty memory.init returns in a full memory', async () => {
  const { f, grow, m } = exportsOf((await optimize(await fault('empty_init_at_4_gib'), ALWAYS)).bytes);
  grow();
  assert.equal(m.buffer.byteLength, 2 ** 32);
  assert.equal(f(8), undefined);
});

test('two exported functions stay two', async () => {
  const { a, b, t } = exportsOf((await optimize(await fault('function_identity'), ALWAYS)).bytes);
  assert.notEqual(a, b);
  assert.deepEqual([t.get(0) === a, t.get(1) === b], [true, true]);
});

test('parameters keep their names when another is removed', async () => {
  const { direct, indirect } = readNames(decodeModule((await optimize(await fault('parameter_names'))).bytes));
  const [helper] = [...direct.get(NameKind.func)].find(([, name]) => name === 'helper');
  assert.deepEqual([...indirect.get(NameKind.local).get(helper).values()].sort(), ['left', 'right']);
});

test('a recursion reaches at least half the depth that it did', async () => {
  const depthOf = (bytes) => {
    const { walk } = exportsOf(bytes, { e: { get: () => 1, put() {} } });
    let reached = 0;
    for (let step = 2 ** 20; step >= 1; step /= 2) {
      try {
        reached = walk(reached + step);
      } catch (error) {
        assert.ok(error instanceof RangeError);
      }
    }
    return reached;
  };
  const input = fixtureBytes('faults/cold_call_in_recursion.wasm');
  for (const level of ['Oz', 'O3']) {
    assert.ok(depthOf((await optimize(input, { level, ...ALWAYS })).bytes) >= depthOf(input) / 2, level);
  }
});

test('a module of sparse data gets smaller, with no fall-back', async () => {
  const record = (at) => `\\${(at % 200).toString(16).padStart(2, '0')}\\${(at % 7) + 11}${'\\00'.repeat(30)}`;
  const data = Array.from({ length: 2000 }, (_, at) => record(at * at)).join('');
  const dead = Array.from({ length: 200 }, (_, at) => `(drop (i32.const ${977 * at * at}))`).join('');
  const input = await wat(
    `(module (memory (export "m") 2) (data (i32.const 1024) "${data}") (func (export "f") ${dead}))`,
  );
  const { bytes, report } = await optimize(input);
  assert.deepEqual(report.fallbacks, []);
  assert.ok(report.after.brotli < report.before.brotli);
  assert.deepEqual(exportsOf(bytes).m.buffer, exportsOf(input).m.buffer);
});

test('-O4 does as much as -O3 to a module with try_table', async () => {
  const input = await fault('o4_try_table');
  const [three, four] = await Promise.all(['O3', 'O4'].map((level) => optimize(input, { level, strip: true })));
  assert.deepEqual([four.report.fallbacks, four.report.warnings], [[], []]);
  assert.equal(decodeModule(four.bytes).bodies.length, 1);
  assert.ok(four.bytes.length <= Math.min(three.bytes.length, 74));
});

test('shorter encodings are not credited to stripping', async () => {
  const bytes = await wat('(module (func (export "f") (result i32) (i32.add (i32.const 1) (i32.const 2))))');
  const { report } = await optimize(withPaddedSize(bytes), { goal: 'raw' });
  const saved = Object.fromEntries(report.stages.map(({ name, saved }) => [name, saved]));
  assert.deepEqual(saved, { strip: 0, module: 4, functions: 3, pack: 0 });
});

test('a function with more locals than engines take becomes one that they load', async () => {
  assert.equal(exportsOf((await optimize(fixtureBytes('faults/too_many_locals.wasm'))).bytes).f(5), 50006);
});

test("Binaryen's annotations stay", async () => {
  const { bytes, report } = await optimize(fixtureBytes('faults/binaryen_annotation.wasm'));
  assert.ok(decodeModule(bytes).customSections.some(({ name }) => name.startsWith('binaryen.')));
  assert.deepEqual(report.warnings, []);
});

test("a component's own signature goes with a warning, and --strip takes its names and producers too", async () => {
  const input = fixtureBytes('faults/component_sections.wasm');
  const left = ({ bytes }) =>
    ['signature', 'producers', 'component-name'].filter((name) => Buffer.from(bytes).includes(name));
  const [kept, stripped] = await Promise.all([false, true].map((strip) => optimize(input, { strip })));
  assert.deepEqual([left(kept), left(stripped)], [['producers', 'component-name'], []]);
  assert.match(kept.report.warnings.join(), /removed a signature/);
});
