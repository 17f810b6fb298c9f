/** The choices for the whole module: none is worse than leaving it alone, and none costs much run time. */
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { optimizeWith } from '#src/optimize.js';
import { isModelledAsText } from '#src/pack/brotli-mode.js';
import { recutData } from '#src/pack/data-segments.js';
import { hasDispatchLoop } from '#src/stack/dispatch-loop.js';
import { sizeUnder } from '#src/support/compress.js';
import { decodeBody } from '#src/wasm/decode-code.js';
import { decodeModule } from '#src/wasm/decode-module.js';
import { encodeModule } from '#src/wasm/encode-module.js';
import { Random } from '../fuzz/random.js';
import { packed, programFrom } from '../support/packing.js';
import { times, wat } from '../support/wat.js';

const moduleOf = async (fields) => programFrom(await wat(`(module ${fields})`));
const brotliOf = (program) => sizeUnder('brotli', encodeModule({ ...program, customSections: [] }));

test("brotli's model follows the share of UTF-8, in which zeros do not count", () => {
  const withTail = (text, tail) => Buffer.concat([Buffer.from(text), Buffer.from(tail)]);
  assert.ok(isModelledAsText(withTail('größe €', [0, 0, 0x80])));
  assert.ok(!isModelledAsText(withTail('abcdef', [0, 0])));
  assert.ok(!isModelledAsText(withTail('abcdef', [0xe2, 0x82])));
});

test("data keeps the input's cut where another would compress worse", async () => {
  // Each segment is the same, zeros at its end included, so the input's headers and bytes repeat whole.
  const record = 'a record\\00\\00\\00\\00\\00\\00\\00\\00\\01\\00';
  const random = new Random(3);
  const program = await moduleOf(
    `(memory 20) ${times(200, (at) => `(data (i32.const ${at * 4096 + random.below(2000)}) "${record}")`)}`,
  );
  const own = await brotliOf(program);
  assert.ok((await brotliOf(recutData(program, -Infinity))) > own);
  assert.ok((await brotliOf(await packed(program))) <= own);
});

test("functions keep the input's order where a table lists them in it", async () => {
  const random = new Random(5);
  const count = 600;
  // The table is cheap in this order, and the little that the functions share cannot pay for shuffling it.
  const program = await moduleOf(`(table ${4 * count} funcref) (elem (i32.const 0) ${times(count, (at) => `$f${at}`)})
    ${times(count, (at) => `(func $f${at} (export "f${at}") (result i32) (i32.const ${1e6 + random.below(200)}))`)}`);
  const sizeWith = async (options) => brotliOf(await packed(program, { effort: 'fast', ...options }, Infinity));
  assert.ok((await sizeWith({})) <= 1.01 * (await sizeWith({ skipPasses: ['order-functions'] })));
});

test('a small function that is called in loops gets few spare locals, and a large one that is called once gets many', async () => {
  const work = (count) =>
    times(count, (at) => `(local.set 1 (call $get (i32.const ${at}))) (call $put (local.get 1) (local.get 1))`);
  const program =
    await moduleOf(`(import "e" "get" (func $get (param i32) (result i32))) (import "e" "put" (func $put (param i32 i32)))
    (func $hot (param i32) (local i32) ${work(15)}) (func $cold (param i32) (local i32) ${work(40)})
    (func (export "f") (call $cold (i32.const 0)) (loop ${times(5, () => '(call $hot (i32.const 0))')} (br 0)))`);
  const bodies = (await packed(program, {}, Infinity)).bodies.toSorted((a, b) => b.length - a.length);
  const [cold, hot] = bodies.map((body) => decodeBody(body).locals.length);
  assert.ok(cold >= 8 && hot <= 6, `${cold} and ${hot}`);
});

const interpreter = (work, index = '(i32.load8_u (local.get $pc))') =>
  wat(`(module (memory 1) (func (export "run") (param $pc i32) (loop $next ${times(70, () => 'block')}
    (br_table ${times(70, String)} ${index})
    ${times(70, (at) => `end ${work(at)} (br $next)`)})))`);
const step = (
  at,
) => `${times(4, (field) => `(i32.store offset=${at} (i32.load offset=${4 * field} (local.get $pc)) (i32.const ${at * field}))`)}
  (local.set $pc (i32.add (local.get $pc) (i32.const ${at + 1})))`;

test("an interpreter's loop keeps its instructions, and a switch that only looks values up or resumes is no such loop", async () => {
  const opsOf = (bytes) => decodeBody(decodeModule(bytes).bodies[0]).code.map(({ op }) => op.name);
  const input = await interpreter(step);
  const { bytes, report } = await optimizeWith(input, { fallbacks: false, jobs: 1 });
  assert.deepEqual([opsOf(bytes), report.functions.keptEarlier], [opsOf(input), 1]);
  const lookup = await interpreter((at) => `(local.set $pc (i32.const ${at}))`);
  for (const other of [lookup, await interpreter(step, '(local.get $pc)')]) {
    assert.ok(!hasDispatchLoop(decodeBody(decodeModule(other).bodies[0]).code));
  }
});
