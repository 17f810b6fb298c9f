/** What neither the module passes nor the checker may assume about imports, instantiation and traps. */
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { optimizeWith } from '#src/optimize.js';
import { checkPass } from '#src/verify/check-pass.js';
import { Claims } from '#src/verify/claims.js';
import { decodeBody } from '#src/wasm/decode-code.js';
import { decodeModule } from '#src/wasm/decode-module.js';
import { fault, fixture } from '../support/fixtures.js';
import { exportsOf } from '../support/modules.js';
import { programFrom } from '../support/packing.js';
import { times, wat } from '../support/wat.js';

const OPTIONS = { fallbacks: false, verify: true, jobs: 1, without: ['keep-smaller'] };
const optimized = async (input, options = {}) => (await optimizeWith(input, { ...OPTIONS, ...options })).bytes;
const opsIn = (bytes) => decodeModule(bytes).bodies.flatMap((body) => decodeBody(body).code.map(({ op }) => op.name));

/** Whether the checker would pass a module pass that makes this edit to the text. */
async function isShownEqual(text, from, to, claims = new Claims()) {
  assert.ok(text.includes(from));
  const [before, after] = await Promise.all([text, text.replace(from, to)].map(wat));
  const { functions, declaration } = checkPass(programFrom(before), programFrom(after), claims);
  return functions.size === 0 && declaration === undefined;
}

function trapOf(action) {
  try {
    action();
  } catch (error) {
    assert.ok(error instanceof WebAssembly.RuntimeError);
    return error.message;
  }
  return assert.fail('it does not trap');
}

describe('two imports of one name', () => {
  const inTurn = (...values) => ({
    env: {
      get next() {
        return values.shift();
      },
    },
  });

  test('stay two', async () => {
    const imports = inTurn(
      () => 10,
      () => 3,
    );
    assert.equal(exportsOf(await optimized(await fault('twin_imports')), imports).f(), 7);
  });

  for (const [first, value] of [
    ['(func)', () => {}],
    ['(global i32)', 10],
    ['(memory 0)', new WebAssembly.Memory({ initial: 0 })],
    ['(table 0 funcref)', new WebAssembly.Table({ initial: 0, element: 'anyfunc' })],
    ['(tag)', new WebAssembly.Tag({ parameters: [] })],
  ]) {
    test(`keep their turns after an unused ${first}, and an unused last one goes`, async () => {
      const input = await wat(`(module (import "env" "next" ${first}) (import "env" "next" (global $g i32))
        (import "env" "next" (func)) (func (export "f") (result i32) (global.get $g)))`);
      assert.equal(exportsOf(await optimized(input), inTurn(value, 3)).f(), 3);
    });
  }

  test('are two to the checker', async () => {
    const text = fixture('faults/twin_imports.wat');
    const claims = new Claims();
    claims.merged.set(1, 0);
    assert.equal(await isShownEqual(text, '(call $second)', '(call $first)', claims), false);
    const before = programFrom(await wat(text.replace('(call $first)', '(i32.const 1)')));
    const after = { ...before, removed: { ...before.removed, func: new Set([0]) } };
    assert.match(checkPass(before, after, new Claims()).declaration, /^the import/);
  });
});

describe('an imported function may be of a subtype', () => {
  const text = fixture('faults/import_subtype_call_indirect.wat');
  const CALL = '(call_indirect (type $sub) (i32.const 0))';

  test('so a call of that type stays', async () => {
    assert.ok(opsIn(await optimized(await wat(text))).includes('call_indirect'));
    assert.equal(await isShownEqual(text, CALL, 'unreachable'), false);
  });

  for (const [name, code, folded] of [
    ['ref.test', '(ref.test (ref $sub) (ref.func $f))', '(i32.const 0)'],
    ['ref.cast', '(ref.is_null (ref.cast (ref $sub) (ref.func $f)))', 'unreachable'],
  ]) {
    test(`so a ${name} for it stays`, async () => {
      const variant = text.replace(CALL, code);
      assert.ok(opsIn(await optimized(await wat(variant))).includes(name));
      assert.equal(await isShownEqual(variant, code, folded), false);
    });
  }

  test('and a call through a reference to it is still a direct one', async () => {
    const code = '(call_ref $super (ref.func $f))';
    assert.equal(await isShownEqual(text.replace(CALL, code), code, '(call $f)'), true);
  });
});

describe('after instantiation has failed', () => {
  const text = fixture('faults/failed_instantiation_constant_table.wat');
  const LAST = '(elem (table $p) (i32.const 0) func $g)';
  const withLastFirst = text.replace(LAST, '').replace('(elem (table $t)', `${LAST} (elem (table $t)`);

  test('a table that was never filled is empty', async () => {
    const output = await optimized(await wat(text));
    const t = new WebAssembly.Table({ initial: 4, element: 'anyfunc' });
    trapOf(() => exportsOf(output, { e: { t, far: 1_000_000 } }));
    assert.match(trapOf(t.get(0)), /null function/);
  });

  test('a table that was filled first is known', async () => {
    assert.ok(!opsIn(await optimized(await wat(withLastFirst))).includes('call_indirect'));
  });

  test('the checker tells the two apart', async () => {
    const edit = ['(call_indirect $p (type $v) (i32.const 0))', '(call $g)'];
    assert.equal(await isShownEqual(text, ...edit), false);
    assert.equal(await isShownEqual(withLastFirst, ...edit), true);
    assert.equal(await isShownEqual(text, text, withLastFirst), false);
  });

  test('code may read an active segment, so it is not compressed', async () => {
    const data = `(memory (export "m") 1) (data (i32.const 0) "${times(400, (at) => `row ${at % 9}`)}")
      (func (export "copy") (memory.init 0 (i32.const 0) (i32.const 0) (i32.const 8))) ${LAST}`;
    const { report } = await optimizeWith(await wat(text.replace(LAST, data)), {
      goal: 'raw',
      compressData: true,
      jobs: 1,
    });
    assert.match(report.fallbacks.map(({ reason }) => reason).join(), /after instantiation has failed/);
  });
});

describe('a call through a table keeps its kind of trap', () => {
  test('at a constant index', async () => {
    const input = await fault('trap_kind');
    const [before, after] = [input, await optimized(input)].map((bytes) => exportsOf(bytes));
    for (const name of ['empty_slot', 'past_the_table']) assert.equal(trapOf(after[name]), trapOf(before[name]));
    const call = '(call_indirect (type $action) (i32.const 1))';
    assert.equal(await isShownEqual(fixture('faults/trap_kind.wat'), call, 'unreachable'), false);
  });

  test('between two segments, which are joined only if traps never happen', async () => {
    const input =
      await wat(`(module (table 20 funcref) (func $a) ${times(10, (at) => `(elem (i32.const ${2 * at}) $a)`)}
      (func (export "f") (param i32) (call_indirect (local.get 0))))`);
    const [before, after] = [input, await optimized(input)].map((bytes) => trapOf(() => exportsOf(bytes).f(1)));
    assert.equal(after, before);
    assert.equal(decodeModule(await optimized(input, { trapsNeverHappen: true })).elements.length, 1);
  });
});
