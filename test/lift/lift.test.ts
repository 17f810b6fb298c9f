import assert from 'node:assert/strict';
import { test } from 'node:test';
import { printFunc } from '#src/ir/print.js';
import { assertValid } from '#src/ir/verify.js';
import { liftLast, tidied, valuesNamed } from '../support/ssa.js';

const COUNTDOWN = `(func (param i32 i32) (result i32) (local i32)
  (loop
    (local.set 2 (i32.add (local.get 2) (local.get 1)))
    (br_if 0 (local.tee 0 (i32.sub (local.get 0) (i32.const 1)))))
  (local.get 2))`;

/** Numbers values and blocks in the order in which they appear. */
function renumbered(text: string): string {
  const seen = { v: [], b: [] };
  return text.replace(/\b([vb])\d+/g, (name, kind) => {
    if (!seen[kind].includes(name)) seen[kind].push(name);
    return kind + seen[kind].indexOf(name);
  });
}

test('a loop gets a parameter for each local that it changes, and locals start at zero', async () => {
  assert.deepEqual(renumbered(printFunc(await liftLast(COUNTDOWN))).split('\n'), [
    'b0(v0: i32, v1: i32):',
    '  jump b1(0, v0)',
    'b1(v2: i32, v3: i32):',
    '  v4 = i32.add v2, v1',
    '  v5 = i32.sub v3, 1',
    '  branch v5, b1(v4, v5), b2',
    'b2:',
    '  return v4',
  ]);
});

test('block parameters, several results and dead code lift', async () => {
  const func = await liftLast(`(func (param i32) (result i32 i64)
    local.get 0
    block (param i32) (result i32 i64)
      i64.const 1 local.get 0 br_if 0
      drop i64.const 2 br 0
      block unreachable end i32.add
    end)`);
  assertValid(func);
  assert.deepEqual(
    valuesNamed(func, 'phi').map((phi) => phi.args.map((arg) => arg.instr.constant)),
    [[1n, 2n]],
  );
});

test('the verifier finds a use before its definition, a wrong type and a stale list of users', async () => {
  const faults = [
    [(add, sub) => add.setArg(1, sub), /does not dominate/],
    [(add, _, func) => add.setArg(1, func.constant(0x7e)), /wrong type/],
    [(add) => add.users.pop(), /stale/],
  ];
  for (const [plant, message] of faults) {
    const func = tidied(await liftLast(COUNTDOWN));
    plant(valuesNamed(func, 'i32.add')[0], valuesNamed(func, 'i32.sub')[0], func);
    assert.throws(() => assertValid(func), message);
  }
});

test('a call in a try ends its block, with an edge to each handler that may take its exception', async () => {
  const func = await liftLast(`(import "" "f" (func $f (result i32))) (tag $t (param i32))
    (func (result i32) try (result i32) try (result i32) call $f catch $t end catch_all i32.const 7 end)`);
  const text = renumbered(printFunc(tidied(func)));
  assert.match(text, /call #0 b1, b2, b3\nb1:\n {2}v\d = received #0\n/);
  assert.match(text, /b2 catches #0:.*b3 catches all:/s);
});
