import assert from 'node:assert/strict';
import { test } from 'node:test';
import { readModule } from '#src/program/read.js';
import { checkOutput } from '#src/verify/check-output.js';
import { independentInterfaceOf } from '#src/verify/independent-interface.js';
import { UNLIMITED } from '#src/wasm/host-limits.js';
import { wat } from '../support/wat.js';

async function check(before: string, after: string) {
  const bytes = await wat(`(module ${before})`);
  return checkOutput({ bytes, allowance: UNLIMITED, ...readModule(bytes) }, await wat(`(module ${after})`));
}

const F = '(func (export "f") (param i32))';
const DYLINK = '(@custom "dylink.0" (before first) "")';

test('the check allows other indices, other export order and fewer imports', async () => {
  const before = `(import "env" "unused" (func)) (memory (export "m") 1) ${F}`;
  assert.equal(await check(before, `${F} (memory (export "m") 1)`), 'passed');
});

for (const [fault, before, after, reason] of [
  ['invalid code', F, '(func (export "f") (param i32) i32.add)', /invalid WebAssembly/],
  ['a lost export', F, '', /export "f"/],
  ['a new export', '', F, /export "f"/],
  ['an export of another kind', F, '(memory (export "f") 1)', /export "f"/],
  ['another signature', F, '(func (export "f") (param i64))', /export "f"/],
  ['other limits', '(memory (export "m") 1)', '(memory (export "m") 1 1)', /export "m"/],
  ['a new import', '', '(import "env" "g" (func))', /import "env" "g"/],
  ['a retyped import', '(import "a" "g" (global i32))', '(import "a" "g" (global i64))', /import "a" "g"/],
  ['a new feature', F, '(func (export "f") (param i32) (drop (i32.extend8_s (local.get 0))))', /sign-ext/],
  ['a moved dylink.0', `${DYLINK} ${F}`, `${F} (@custom "dylink.0" "")`, /dylink/],
  [
    'another struct behind a parameter',
    '(type (struct (field i32))) (func (export "f") (param (ref 0)))',
    '(type (struct (field i64))) (func (export "f") (param (ref 0)))',
    /export "f"/,
  ],
]) {
  test(`the check rejects ${fault}`, () => assert.rejects(check(before, after), reason));
}

test('types are compared by structure, and an input that the second parser cannot read is reported', async () => {
  const exported = '(type $s (struct)) (func (export "f") (param (ref $s)))';
  assert.match(await check(`(type (array i8)) ${exported}`, exported), /independent parser cannot read the input/);
});

test('the second parser finds names and signatures', async () => {
  const bytes = await wat(`(module (import "env" "g" (func (result f32) )) ${F} (export "g" (func 0)))`);
  assert.deepEqual(await independentInterfaceOf(bytes), {
    imports: [['"env" "g"', ' -> f32']],
    exports: [
      ['"f"', 'i32 -> '],
      ['"g"', ' -> f32'],
    ],
  });
});
