import assert from 'node:assert/strict';
import { test } from 'node:test';
import { readModule } from '#src/program/read.js';
import { InputError } from '#src/support/errors.js';
import { wat } from '../support/wat.js';

const read = async (fields: string) => readModule(await wat(`(module ${fields})`));

const STRUCTS = '(type $a (sub (struct (field i32)))) (type $b (sub $a (struct (field i32) (field (mut i8)))))';

/** In each, `«valid¦invalid»` marks the one place where the two modules differ. */
const PAIRS: [string, RegExp][] = [
  ['(func (result i32) («i32¦i64».const 0))', /expected i32, found i64, at end in function 0$/],
  ['(import "" "" (func)) (func «unreachable¦nop» i32.add drop)', /operand is missing, at i32.add in function 1$/],
  ['(func unreachable «i32¦f32».const 0 i32.eqz drop)', /expected i32/],
  ['(func i32.const 0 «drop¦nop»)', /left on the stack/],
  ['(func block br «1¦2» end)', /unknown label 2/],
  ['(func (call «0¦1»))', /unknown func 1/],
  ['(func (result i32) i32.const 0 if (result i32) i32.const 1 «else i32.const 2¦» end)', /no else/],
  ['(func block (result «i32¦f32») unreachable i32.const 0 i32.const 0 br_table 0 0 end drop)', /expected f32/],
  ['(func (result «i32¦i64») return_call 1) (func (result i32) unreachable)', /tail call/],
  ['(global «(mut i32)¦i32» (i32.const 0)) (func (global.set 0 (i32.const 1)))', /immutable/],
  ['(global i32 (i32.«mul¦div_s» (i32.const 1) (i32.const 1)))', /not a constant/],
  ['(global i32 (i32.const 0)) (global i32 (global.get «0¦1»))', /cannot read global 1/],
  ['(memory 1) (func (drop (i32.load align=«4¦8» (i32.const 0))))', /alignment/],
  ['(memory 1 1 shared) (func (drop (i32.atomic.load align=«4¦2» (i32.const 0))))', /atomic/],
  ['(memory i64 1) (func (drop (i32.load («i64¦i32».const 0))))', /expected i64/],
  ['(memory 1) (memory 1) (func (drop (memory.size «1¦2»)))', /unknown memory 2/],
  ['(memory «65536¦65537»)', /too large/],
  ['(func (param v128) (drop (i32x4.extract_lane «3¦4» (local.get 0))))', /unknown lane 4/],
  ['(func (export "a")) (func (export "«b¦a»"))', /two exports/],
  ['(func «¦(param i32)») (start 0)', /start function/],
  ['(func (drop (ref.func 0))) «(elem declare func 0)¦»', /not declared/],
  ['(table 1 «funcref¦externref») (func (call_indirect (i32.const 0)))', /expected \(ref null func\)/],
  [`${STRUCTS} (func (param (ref «$b¦$a»)) (result (ref null $b)) local.get 0)`, /expected \(ref null 1\)/],
  [`${STRUCTS} (func (param (ref $b)) (struct.set $b «1¦0» (local.get 0) (i32.const 0)))`, /immutable/],
  [`${STRUCTS} (func (param (ref $b)) (drop (struct.«get_u¦get» $b 1 (local.get 0))))`, /packed/],
  ['(type (sub «¦final» (struct))) (type (sub 0 (struct)))', /does not match its supertype/],
  [
    '(type (struct)) (rec (type (struct)) «¦(type (func))») (func (param (ref 0)) (result (ref 1)) local.get 0)',
    /expected/,
  ],
  [
    '(func (local (ref i31)) «¦block» (local.set 0 (ref.i31 (i32.const 0))) «¦end» (drop (local.get 0)))',
    /before it is set/,
  ],
  ['(tag (param «i32¦i64»)) (func (result i32) try_table (catch 0 0) end i32.const 0)', /catch clause/],
  ['(func try catch_all rethrow «0¦1» end)', /not a catch/],
];

for (const [text, cause] of PAIRS) {
  test(`validates ${text}`, async () => {
    await read(text.replace(/«(.*?)¦.*?»/g, '$1'));
    await assert.rejects(read(text.replace(/«.*?¦(.*?)»/g, '$1')), (error) => {
      assert.match(error.message, cause);
      return error instanceof InputError;
    });
  });
}

const FEATURES = {
  '(type (func)) (table 1 funcref) (memory 1) (global (mut i32) (i32.const 0)) (elem (i32.const 0) 0) (func)': '',
  '(global (export "g") (mut i32) (i32.const 0))': 'mutable-globals',
  '(memory 1) (func (memory.fill (i32.const 0) (i32.const 0) (i32.const 0)))': 'bulk-memory-opt',
  '(memory 1) (data "passive")': 'bulk-memory',
  '(func (param i32) (drop (i32.extend8_s (local.get 0))))': 'sign-ext',
  '(func i32.const 0 block (param i32) drop end)': 'multivalue',
  '(func (result i32 i32) unreachable)': 'multivalue',
  '(func (local v128))': 'simd',
  '(table 1 funcref) (table 1 funcref)': 'reference-types',
  '(import "" "" (func (param externref)))': 'reference-types',
  '(func (param (ref func)))': 'function-references reference-types',
  '(func (local exnref))': 'exnref reference-types',
  '(type (struct))': 'gc',
  '(global i32 (i32.const 0)) (global i32 (global.get 0))': 'gc',
  '(global i32 (i32.add (i32.const 1) (i32.const 2)))': 'extended-const',
  '(memory 1 1 shared)': 'threads',
  '(memory i64 1)': 'memory64',
  '(memory 1) (memory 1)': 'multi-memory',
  '(tag) (func try catch 0 end)': 'legacy-exceptions tags',
  '(func return_call 0)': 'tail-call',
};

for (const [text, expected] of Object.entries(FEATURES)) {
  test(`finds ${expected || 'no feature'} in ${text}`, async () => {
    assert.equal([...(await read(text)).features].sort().join(' '), expected);
  });
}
