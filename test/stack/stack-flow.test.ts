import assert from 'node:assert/strict';
import { test } from 'node:test';
import { findWebs } from '#src/stack/flow/webs.js';
import { assignLocals } from '#src/stack/locals/assign-locals.js';
import { decodeModule } from '#src/wasm/decode-module.js';
import { instr, plain } from '#src/wasm/instr.js';
import { O } from '#src/wasm/ops.js';
import { I32, I64 } from '#src/wasm/types.js';
import { checkProgram } from '../fuzz/programs.js';
import { accessesOf, firstFunction, rewriteBodies } from '../support/bodies.js';

/** Gives each web a local of its own. */
function splitWebs(body, signature) {
  const { types, paramCount, webAt } = findWebs(body, signature);
  return {
    locals: types.slice(paramCount),
    code: body.code.map((each, at) => (webAt[at] < 0 ? each : instr(each.op, webAt[at]))),
  };
}

async function split(text: string): Promise<string> {
  const { body, signature } = await firstFunction(`(import "" "" (func $f)) (tag $e) (func ${text})`);
  return accessesOf(splitWebs(body, signature));
}

async function assigned(text: string) {
  const { body, signature, module } = await firstFunction(`(func ${text})`);
  const result = assignLocals(body, signature, module);
  return { locals: result.locals, accesses: accessesOf(result) };
}

const NO_DECLARATIONS = { types: [], functions: [], tables: [], memories: [], tags: [], globals: [] };
const SET = 'i32.const 1 local.set 0';
const GET = 'local.get 0 drop';

test('unrelated uses of a local are separate webs, and definitions that meet are one', async () => {
  assert.equal(await split(`(local i32) ${SET} ${GET} ${SET} ${GET}`), 'set 0, get 0, set 1, get 1');
  assert.equal(await split(`(local i32) ${SET} i32.const 0 if ${SET} end ${GET}`), 'set 0, set 0, get 0');
  assert.equal(await split(`(local i32) ${SET} loop ${GET} ${SET} i32.const 0 br_if 0 end`), 'set 0, get 0, set 0');
  assert.equal(await split(`(param i32) ${GET} ${SET} ${GET}`), 'get 0, set 1, get 1');
});

test('a handler sees the definitions that stood at each throwing instruction', async () => {
  const body = `${SET} call $f ${SET} call $f ${SET}`;
  const seesTwo = 'set 0, set 0, set 1, get 0';
  assert.equal(await split(`(local i32) try ${body} catch $e ${GET} end`), seesTwo);
  assert.equal(await split(`(local i32) block try_table (catch_all 0) ${body} end return end ${GET}`), seesTwo);
  assert.equal(await split(`(local i32) try try ${body} catch $e end catch_all ${GET} end`), seesTwo);
  assert.equal(await split(`(local i32) try try try ${body} delegate 1 catch_all end catch_all ${GET} end`), seesTwo);
  assert.equal(
    await split(`(local i32) try try ${body} catch_all end catch_all ${GET} end`),
    'set 0, set 1, set 2, get 3',
  );
});

test('br_on_null is an edge', async () => {
  const text = `(local i32) block ${SET} ref.null func br_on_null 0 drop ${SET} end ${GET}`;
  assert.equal(await split(text), 'set 0, set 0, get 0');
});

test('a non-nullable local keeps the set that validation needs, though nothing reads it', async () => {
  const set = 'ref.func $f local.set 0';
  const text = `(local (ref func)) ${set} i32.const 0 if ${set} else ${set} end ${GET}`;
  assert.equal(await split(text), 'set 0, set 0, set 0, get 0');
});

test('copies are joined, dead writes dropped and parameters reused', async () => {
  const text = `(param i32) (result i32) (local i32 i32 i32)
    local.get 0 local.set 1 local.get 1 i32.clz local.tee 3 local.tee 2 local.get 2 i32.add`;
  assert.deepEqual(await assigned(text), { locals: [], accesses: 'get 0, tee 0, get 0' });
});

test('a local that reads its implicit zero stays out of parameters', async () => {
  assert.deepEqual(await assigned('(param i32) (result i32) (local i32) local.get 1'), {
    locals: [I32],
    accesses: 'get 1',
  });
});

test('locals are grouped by type, and the most used get short indices', () => {
  const locals = Array.from({ length: 200 }, (_, at) => (at % 2 ? I64 : I32));
  const each = (make) => locals.flatMap((type, at) => make(at, type));
  const read = (at) => [instr(O.localGet, at), plain(O.drop)];
  const code = [
    ...each((at, type) => [type === I32 ? instr(O.i32Const) : instr(O.i64Const, 0, 0, 0n), instr(O.localSet, at)]),
    ...each(read),
    ...read(199),
    plain(O.end),
  ];
  const result = assignLocals({ locals, code }, { params: [], results: [] }, NO_DECLARATIONS);
  assert.ok(result.code.at(-3).index < 128);
  assert.ok(result.locals.filter((type, at) => type !== result.locals[at - 1]).length <= 3);
});

test('40,000 short-lived locals in nested blocks become one', () => {
  const locals = new Array(40_000).fill(I32);
  const code = locals.flatMap((_, at) => [
    instr(O.i32Const),
    instr(O.localTee, at),
    instr(O.if, 0x40),
    instr(O.localGet, at),
    plain(O.drop),
  ]);
  const ends = new Array(locals.length + 1).fill(plain(O.end));
  assert.deepEqual(
    assignLocals({ locals, code: code.concat(ends) }, { params: [], results: [] }, NO_DECLARATIONS).locals,
    [I32],
  );
});

test('generated programs behave the same with webs split and assigned', async () => {
  const stage = async (bytes) => ({
    bytes: rewriteBodies(bytes, (body, signature) =>
      assignLocals(splitWebs(body, signature), signature, decodeModule(bytes)),
    ),
  });
  for (let seed = 0; seed < 40; seed++) assert.equal(await checkProgram(seed, undefined, stage), undefined);
});
