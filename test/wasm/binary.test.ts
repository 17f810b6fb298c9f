import assert from 'node:assert/strict';
import { test } from 'node:test';
import { decodeBody } from '#src/wasm/decode-code.js';
import { decodeModule } from '#src/wasm/decode-module.js';
import { encodeBody } from '#src/wasm/encode-code.js';
import { encodeModule } from '#src/wasm/encode-module.js';
import { OPS } from '#src/wasm/ops.js';
import { Reader } from '#src/wasm/reader.js';
import { signedSize, Writer } from '#src/wasm/writer.js';
import { wat } from '../support/wat.js';

const IMMEDIATES = {
  index: '1',
  pair: '1 2',
  labels: '1 2 3',
  lane: '1',
  heaptype: 'extern',
  cast: '1 anyref (ref 2)',
  memarg: '1 offset=300',
  'memarg-lane': 'offset=7 1',
  i32: '-70000',
  i64: '-9000000000000000000',
  f32: '-nan:0x200000',
  f64: '-nan:0x4000000000000',
};

const SPECIAL_TEXT = {
  block: 'block (result i64) end',
  loop: 'loop (type 0) end',
  if: 'if end',
  else: 'if else nop end',
  end: '',
  try: 'try end',
  delegate: 'try delegate 0',
  try_table: 'try_table (catch 1 2) (catch_all_ref 0) end',
  select_typed: 'select (result funcref)',
  call_indirect: 'call_indirect 1 (type 0)',
  return_call_indirect: 'return_call_indirect 1 (type 0)',
  'v128.const': 'v128.const i64x2 -1 5',
  'i8x16.shuffle': 'i8x16.shuffle 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 31',
  'ref.test': 'ref.test (ref 1)',
  'ref.test_null': 'ref.test (ref null 1)',
  'ref.cast': 'ref.cast (ref any)',
  'ref.cast_null': 'ref.cast anyref',
};

test('every op in the table agrees with an independent assembler', async () => {
  const texts = OPS.map((op) => SPECIAL_TEXT[op.name] ?? `${op.name} ${IMMEDIATES[op.immediate] ?? ''}`);
  const bytes = await wat(`(module (type (func)) ${texts.map((text) => `(func ${text})`).join('\n')})`);
  const module = decodeModule(bytes);
  assert.deepEqual(encodeModule(module), new Uint8Array(bytes));
  OPS.forEach((op, at) => {
    const body = decodeBody(module.bodies[at]);
    const decoded = body.code.find((each) => each.op === op);
    assert.ok(decoded, op.name);
    // The assembler writes the natural alignment.
    if (op.width) assert.equal(2 ** decoded.second, op.width, op.name);
    assert.deepEqual(encodeBody(body), new Uint8Array(module.bodies[at]), op.name);
  });
});

test('signed integers take their shortest form around every power of two', () => {
  for (let bit = 0n; bit < 63n; bit++) {
    for (const value of [(1n << bit) - 1n, 1n << bit, -(1n << bit), -(1n << bit) - 1n]) {
      const writer = new Writer();
      writer.s64(value);
      assert.equal(writer.length, signedSize(value));
      assert.equal(new Reader(writer.finish()).s64(), value);
      if (bit < 31n) assert.equal(new Reader(writer.finish()).s32(), Number(value));
    }
  }
});

test('instructions that begin alike are told apart, though short ones are shared', () => {
  const code = [
    [0x02, 0x63, 0x00, 0x0b, 0x02, 0x63, 0x01, 0x0b], // block (ref null 0), block (ref null 1)
    [0x28, 0x02, 0x04, 0x28, 0x00, 0x04, 0x28, 0x42, 0x04, 0x08, 0x28, 0x02, 0x84, 0x01], // four loads
    [0x41, 0x7f, 0x42, 0x7f, 0x41, 0xff, 0x00, 0x41, 0xff, 0x01], // -1 in two types, 127 and 255
  ].flat();
  const bytes = Uint8Array.of(0, ...code, ...code, 0x0b);
  assert.deepEqual(encodeBody(decodeBody(bytes)), bytes);
  assert.throws(() => decodeBody(Uint8Array.of(0, 0x28, 0x02)), /ends too early/);
});
