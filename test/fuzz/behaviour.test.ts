import assert from 'node:assert/strict';
import { test } from 'node:test';
import { difference, eventsOf, refusalOf } from '../support/behaviour.js';
import { wat } from '../support/wat.js';

const CALL = [{ name: 'f', args: [] }];
const store = (address) => `(i32.store (i32.const ${address}) (i32.const 1))`;
const log = (value) => `(call $log (i32.const ${value}))`;
const raise = (value) => `(throw $tag (i32.const ${value}))`;
const show = (object) => `(call $logAny ${object})`;
const NEW = '(struct.new $empty)';

for (const [what, before, after, expected] of [
  ['a result', '(return (f32.const 0))', '(return (f32.const -0))', /returned -0/],
  ['a lost trap', 'unreachable', '', /before: trapped/],
  ['memory after a trap', `${store(5000)} unreachable`, 'unreachable', /memory different at 5000/],
  ['a global after a trap', '(global.set 0 (i32.const 1)) unreachable', 'unreachable', /g0=1/],
  ['the order of imported calls', log(1) + log(2), log(2) + log(1), /before: log\(1\)/],
  ['memory during an imported call', store(0) + log(1), log(1) + store(0), /event 0/],
  ['an endless loop', '', '(loop (br 0))', /never returns/],
  ['the payload of an exception', raise(1), raise(2), /after: +threw tag\(2\)/],
  ['a slot of a table', '(table.set (i32.const 0) (ref.func $f))', '', /before: .*table=\[function#/],
  [
    'two objects made one',
    show(NEW) + show(NEW),
    `(local anyref) ${show(`(local.tee 0 ${NEW})`)} ${show('(local.get 0)')}`,
    /event 1/,
  ],
]) {
  test(`the comparison notices ${what}`, async () => {
    const program = (code) =>
      wat(`(module (type $empty (struct))
        (import "host" "log" (func $log (param i32))) (import "host" "logAny" (func $logAny (param anyref)))
        (memory (export "memory") 1) (table (export "table") 1 funcref) (tag $tag (export "tag") (param i32))
        (global (export "g0") (mut i32) (i32.const 0)) (func $f (export "f") (result f32) ${code} (f32.const 1)))`);
    assert.match(await difference(await program(before), await program(after), CALL), expected);
    assert.ifError(await difference(await program(before), await program(before), CALL));
  });
}

test('the comparison notices two exported functions made one', async () => {
  const apart = await wat('(module (func (export "f")) (func (export "g")))');
  assert.match(await difference(apart, await wat('(module (func (export "f") (export "g")))'), []), /^instantiation/);
});

test('the comparison notices what a start function did before it trapped', async () => {
  const program = (code) => wat(`(module (import "host" "memory" (memory 1)) (func ${code} unreachable) (start 0))`);
  assert.match(await difference(await program(store(900)), await program(''), CALL), /different at 900/);
});

test('GC and try_table run on any Node, with arguments that JSON lacks', async () => {
  const bytes = await wat(`(module (type $box (struct (field i64)))
    (import "host" "raise" (func $raise (param i32))) (import "other" "tag" (tag $tag (param i32)))
    (func (export "f") (param i64 f64) (result i32 i64 f64)
      (block (result i32) (try_table (catch $tag 0) (call $raise (i32.const 7))) (i32.const 0))
      (struct.get $box 0 (struct.new $box (local.get 0))) (local.get 1)))`);
  assert.deepEqual(await eventsOf(bytes, [{ name: 'f', args: [3n, -0] }]), [['raise(7)', 'returned 7,3,-0']]);
  assert.ifError(await refusalOf(bytes));
});

test('an invalid module is refused, and fails a comparison', async () => {
  const [valid, invalid] = await Promise.all(
    ['(ref.null any)', ''].map((code) => wat(`(module (func (result anyref) ${code}))`)),
  );
  assert.match(await refusalOf(invalid), /CompileError/);
  await assert.rejects(difference(valid, invalid, []), /CompileError/);
});
