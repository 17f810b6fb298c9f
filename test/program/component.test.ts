import assert from 'node:assert/strict';
import { test } from 'node:test';
import { transpileBytes } from '@bytecodealliance/jco-transpile';
import { componentEmbed, componentNew } from '@bytecodealliance/jco-transpile/wasm-tools';
import { optimizeWith } from '#src/optimize.js';
import { mapCoreModules } from '#src/program/component.js';
import { LIMITS } from '#src/wasm/limits.js';
import { wat } from '../support/wat.js';

const WIT = 'package test:text; world text { export checksum: func(text: string) -> u32; }';

const CORE = `(module
  (memory (export "memory") 1)
  (func (export "cabi_realloc") (param i32 i32 i32 i32) (result i32) (i32.add (i32.const 8) (i32.const 8)))
  (func (export "checksum") (param $at i32) (param $left i32) (result i32) (local $sum i32) (local $byte i32)
    (block (loop
      (br_if 1 (i32.eq (local.get $left) (i32.const 0)))
      (local.set $byte (i32.and (i32.load8_u (local.get $at)) (i32.const 255)))
      (local.set $sum (i32.add (i32.mul (local.get $sum) (i32.const 31)) (local.get $byte)))
      (local.set $at (i32.add (local.get $at) (i32.const 1)))
      (local.set $left (i32.sub (local.get $left) (i32.const 1)))
      (br 0)))
    (local.get $sum)))`;

async function load(component: Uint8Array) {
  const { files } = await transpileBytes(component, { name: 'text', instantiation: 'sync' });
  const glue = await import(`data:text/javascript;base64,${Buffer.from(files['text.js']).toString('base64')}`);
  return glue.instantiate((name) => new WebAssembly.Module(files[name]), {});
}

test('a component shrinks, and gives the same answers', async () => {
  const input = await componentNew(await componentEmbed({ binary: await wat(CORE), witSource: WIT }));
  const { bytes, report } = await optimizeWith(input, { fallbacks: false });
  assert.ok(bytes.length < input.length);
  assert.equal(report.functions.total, 2);
  const [before, after] = [await load(input), await load(bytes)];
  assert.equal(after.checksum('ab'), 97 * 31 + 98);
  for (const text of ['', 'naïve 🙂', 'long'.repeat(500)]) assert.equal(after.checksum(text), before.checksum(text));
});

test('core modules are replaced in nested components, and all else is kept', async () => {
  const around = (fields: string) =>
    wat(`(component (core module ${fields}) (type (func)) (component (component (core module ${fields}))))`);
  const replacement = await wat('(module (memory 1))');
  assert.deepEqual(await mapCoreModules(await around(''), async () => replacement), await around('(memory 1)'));
});

test('components that nest past the limit are refused', async () => {
  const header = Buffer.from('0061736d0d000100', 'hex');
  let nested = header;
  for (let depth = 0; depth < LIMITS.componentNesting; depth++) {
    nested = Buffer.concat([header, Buffer.of(4, (nested.length & 0x7f) | 0x80, nested.length >> 7), nested]);
  }
  await assert.rejects(optimizeWith(nested), /limit of 100/);
});
