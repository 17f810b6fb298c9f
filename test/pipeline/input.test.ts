import assert from 'node:assert/strict';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { optimizeWith } from '#src/optimize.js';
import { InputError } from '#src/support/errors.js';
import { decodeModule } from '#src/wasm/decode-module.js';
import { encodeModule } from '#src/wasm/encode-module.js';
import { LIMITS } from '#src/wasm/limits.js';
import { exportsOf, sectionNames } from '../support/modules.js';
import { wat } from '../support/wat.js';

/** Code that any run makes smaller. */
const WASTEFUL = `(func $triple (export "triple") (param i32) (result i32) (local i32 i32)
  (local.set 1 (i32.add (local.get 0) (i32.const 0)))
  (local.set 2 (i32.mul (local.get 1) (i32.const 1)))
  (i32.mul (local.get 2) (i32.const 3)))`;

const moduleWith = (fields: string) => wat(`(module ${fields} ${WASTEFUL})`);
const custom = (name: string, content = 'data') => `(@custom "${name}" "${content}")`;
const optimize = (bytes: Uint8Array, options = {}) => optimizeWith(bytes, { fallbacks: false, ...options });

const plain = await moduleWith('');

const REFUSED = {
  'an empty file': [new Uint8Array(), /empty/],
  'the text format': [Buffer.from('\ufeff;; comment\r\n(module)'), /\.wat/],
  'a gzip file': [gzipSync(plain), /gzip/],
  'an HTML page': [Buffer.from('\n<!DOCTYPE html><title>404</title>'), /HTML/],
  'a Git LFS pointer': [Buffer.from('version https://git-lfs.github.com/spec/v1\noid sha256:00\n'), /Git LFS/],
  'any other file': [Buffer.from('hello'), /not a WebAssembly file/],
  'a cut header': [plain.subarray(0, 6), /truncated/],
  'a cut module': [plain.subarray(0, -3), /truncated/],
  'an invalid module': [await moduleWith('(func (result i32))'), /invalid WebAssembly.*function 0/],
  'an object file': [await moduleWith(custom('linking')), /object file.*link it/],
  'a module with relocations': [await moduleWith(custom('reloc.CODE')), /object file/],
  'a file over the size limit': [new Uint8Array(LIMITS.fileBytes + 1), /limit of 1073741824 bytes/],
  'too many locals': [
    await moduleWith(`(func (local ${'i32 '.repeat(LIMITS.locals + 1)}))`),
    /locals.*limit of 500000/,
  ],
  'too deep a nesting': [
    encodeModule({ ...decodeModule(plain), bodies: [Buffer.from(`\0${'\x02\x40'.repeat(LIMITS.nesting + 1)}`)] }),
    /nested blocks.*limit of 1000000/,
  ],
};

for (const [what, [bytes, cause]] of Object.entries(REFUSED)) {
  test(`${what} is refused with the cause`, () =>
    assert.rejects(optimize(bytes), (error) => {
      assert.match(error.message, cause);
      return error instanceof InputError;
    }));
}

test('dylink.0 stays first, and names and unknown sections are kept', async () => {
  const input = await moduleWith(`(@custom "dylink.0" (before first) "\\01\\04\\00\\00\\00\\00") ${custom('mine')}`);
  const { bytes } = await optimize(input);
  assert.ok(bytes.length < input.length);
  assert.equal(Buffer.from(bytes).indexOf('dylink.0'), 11);
  assert.deepEqual(sectionNames(decodeModule(bytes)).sort(), ['dylink.0', 'mine', 'name']);
  assert.equal(
    Buffer.from(WebAssembly.Module.customSections(new WebAssembly.Module(bytes), 'mine')[0]).toString(),
    'data',
  );
});

for (const name of ['.debug_info', 'sourceMappingURL', 'external_debug_info']) {
  test(`${name} is removed, with one warning that names the flag`, async () => {
    const input = await moduleWith(custom(name));
    const { bytes, report } = await optimize(input);
    assert.deepEqual(sectionNames(decodeModule(bytes)), ['name']);
    assert.deepEqual(report.removedSections, [{ name, bytes: input.length - plain.length }]);
    assert.equal(report.warnings.length, 1);
    assert.match(report.warnings[0], /^.*--keep-debug-info.*$/);
  });

  test(`keepDebugInfo keeps ${name} and every offset, and says so`, async () => {
    const input = await moduleWith(custom(name));
    const { bytes, report } = await optimize(input, { keepDebugInfo: true });
    assert.deepEqual(Buffer.from(bytes), Buffer.from(input));
    assert.match(report.warnings.join(), /debug/);
  });
}

test('keepDebugInfo does not hold back a module without debug information', async () => {
  const { bytes, report } = await optimize(plain, { keepDebugInfo: true });
  assert.ok(bytes.length < plain.length);
  assert.deepEqual(report.warnings, []);
});

test('strip removes names and producers, and nothing else', async () => {
  const input = await moduleWith(`(@producers (language "C" "11")) ${custom('mine')}`);
  assert.deepEqual(sectionNames(decodeModule((await optimize(input, { strip: true })).bytes)), ['mine']);
});

const NEWER_THAN_NODE_20 = {
  gc: '(type (struct (field i32))) (func (export "f") (param (ref 0)) (result i32) (struct.get 0 0 (local.get 0)))',
  exnref: `(import "env" "g" (func))
    (func (export "f") (throw_ref (block (result exnref) (try_table (catch_all_ref 0) (call 0)) (return))))`,
  memory64: '(memory (export "m") i64 1) (func (export "f") (param i64) (result i32) (i32.load (local.get 0)))',
  'multi-memory': `(memory (export "a") 1) (memory (export "b") 1)
    (func (export "f") (param i32) (result i32) (i32.load 1 (local.get 0)))`,
};

for (const [feature, fields] of Object.entries(NEWER_THAN_NODE_20)) {
  test(`a module with ${feature} is optimized, whether or not this Node knows it`, async () => {
    const input = await moduleWith(fields);
    const { bytes, report } = await optimize(input);
    assert.ok(report.features.includes(feature));
    assert.ok(bytes.length < input.length && report.functions.lifted > 0);
    assert.deepEqual(report.fallbacks, []);
  });
}

test('a trap shows the right function names', async () => {
  // Each function is exported and calls out afterwards, so that none is inlined, merged or made a tail call.
  const names = ['outer', 'middle', 'inner'];
  const step = (name: string, at: number) => `(func $${name} (export "e${at}") (param i32) (result i32)
    (i32.add (call $log (${names[at + 1] ? `call $${names[at + 1]}` : 'i32.div_u (i32.const 7)'} (local.get 0)))
      (call $log (i32.const ${at}))))`;
  const input = await moduleWith(
    `(import "env" "log" (func $log (param i32) (result i32))) (func $unused nop) ${names.map(step).join('')}`,
  );
  const { bytes } = await optimize(input);
  assert.ok(bytes.length < input.length);
  const exports = exportsOf(bytes, { env: { log: Number } });
  assert.throws(
    () => exports.e0(0),
    ({ stack }) => {
      assert.deepEqual(stack.match(/\w+(?= \(wasm:)/g), names.toReversed());
      return true;
    },
  );
});
