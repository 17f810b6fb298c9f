import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { print } from '@bytecodealliance/jco-transpile/wasm-tools';
import { settingsFrom } from '#src/options.js';
import { readModule } from '#src/program/read.js';
import { optimizeStackCode } from '#src/stack/stack-passes.js';
import { Driver } from '#src/support/driver.js';
import { decodeModule } from '#src/wasm/decode-module.js';
import { featuresOf } from '#src/wasm/features.js';
import { Random } from '../fuzz/random.js';
import { rewriteBodies } from '../support/bodies.js';
import { exportsOf, withoutCustomSections } from '../support/modules.js';
import { PRELUDE, stackFunction } from '../support/stack-code.js';
import { wat } from '../support/wat.js';

function optimizeBodies(bytes, goal) {
  const module = decodeModule(bytes);
  const context = {
    module,
    goal,
    features: featuresOf(module),
    driver: new Driver(settingsFrom({ fallbacks: false })),
  };
  const optimized = rewriteBodies(bytes, (body, signature) => optimizeStackCode(body, signature, context));
  const output = withoutCustomSections(optimized);
  readModule(output);
  return output;
}

/** The function has two i32 parameters. `get`, `set` and `tee` are short for the local ops, and `$f` for its call. */
function assemble(code) {
  const text = code.replace(/(?<!\.)\b(get|set|tee) /g, 'local.$1 ').replace(/\$(f|g|make|use)\b/g, 'call $$$1');
  return wat(`(module
    (import "" "f" (func $f)) (import "" "g" (func $g))
    (import "" "make" (func $make (result i32))) (import "" "use" (func $use (param i32)))
    (memory 1) (global (mut i32) (i32.const 0)) (func (param i32 i32) ${text}))`);
}

async function assertBecomes(before, after, goal = 'raw') {
  const expected = withoutCustomSections(await assemble(after));
  assert.equal(await print(optimizeBodies(await assemble(before), goal)), await print(expected));
}

/** Each case is a name, the code, and what it becomes if it changes. */
function cases(group, list) {
  describe(group, () => {
    for (const [name, before, after = before] of list) test(name, () => assertBecomes(before, after));
  });
}

cases('dead code', [
  ['unused labels and what follows a branch', 'block loop $f return end $g end $g', '$f'],
  ['a dropped pure value', 'get 0 get 1 i32.add drop', ''],
  ['a dropped load may trap', 'get 0 i32.load drop'],
]);

cases('branches', [
  [
    'a branch to a branch',
    'loop block $f get 0 br_if 0 $g get 1 br_if 2 end br 0 end',
    'loop $f get 0 br_if 0 $g get 1 i32.eqz br_if 0 end',
  ],
  ['a branch to the end of the function', 'block get 0 br_if 0 $f end return', 'get 0 br_if 0 $f'],
  [
    'entries of a table that equal the default',
    'block block get 0 br_table 0 1 2 2 2 end $f end $g',
    'block block get 0 br_table 0 1 2 end $f end $g',
  ],
  ['a table with one entry', 'block get 0 br_table 0 1 end $f', 'get 0 br_if 0 $f'],
]);

cases('blocks and ifs', [
  [
    'an if is the label of later branches',
    'block get 0 i32.eqz br_if 0 $f get 1 br_if 0 $f end $g',
    'get 0 if $f get 1 br_if 0 $f end $g',
  ],
  [
    'two blocks are an if with an else',
    'block block get 0 i32.eqz br_if 0 $f br 1 end $g end $f',
    'get 0 if $f else $g end $f',
  ],
  [
    'an exit from a loop',
    'block loop get 0 i32.eqz br_if 1 $make set 0 br 0 end end $g',
    'loop get 0 if $make set 0 br 1 end end $g',
  ],
  ['an if at the end of an if', 'get 0 if $f get 1 i32.eqz if $g end end $f', 'get 0 if $f get 1 br_if 0 $g end $f'],
  [
    'an ordering of floats has no opposite',
    'block get 0 f32.load get 1 f32.load f32.lt br_if 0 $f end $g',
    'get 0 f32.load get 1 f32.load f32.lt i32.eqz if $f end $g',
  ],
  [
    'an arm that has lost its else does not fall out',
    `block get 0 br_table 0 1 0 1 end block get 1 br_if 0
     get 0 if get 1 if $f br 2 end unreachable else $g end end $f`,
    `block get 0 br_table 0 1 0 1 end get 1 i32.eqz if
     get 0 if get 1 if $f br 2 end unreachable end $g end $f`,
  ],
  ['no else after an arm that leaves', 'get 0 if unreachable else $f end $g', 'get 0 if unreachable end $f $g'],
]);

cases('loops', [
  [
    'a loop that never falls out takes the type',
    '(result i32) loop $f br 0 end unreachable',
    '(result i32) loop (result i32) $f br 0 end',
  ],
  ['a loop ends at its last back edge', 'loop $make br_if 0 $f return end unreachable', 'loop $make br_if 0 end $f'],
]);

cases('results', [
  [
    'both arms store',
    '(local i32) get 0 if $make set 2 else i32.const 5 set 2 end get 2 $use',
    'get 0 if (result i32) $make else i32.const 5 end $use',
  ],
  [
    'a constant stored before an if',
    '(local i32) i32.const 5 set 2 get 0 if $make set 2 end get 2 $use',
    'get 0 if (result i32) $make else i32.const 5 end $use',
  ],
  [
    'one value serves two branches',
    '(local i32) get 0 if $make set 2 get 0 br_if 0 $f get 1 br_if 0 $make set 2 else $make set 2 end get 2 $use',
    'get 0 if (result i32) $make get 0 br_if 0 $f get 1 br_if 0 drop $make else $make end $use',
  ],
  ['not where it costs more', 'get 0 if $make set 1 end get 0 i32.load get 1 i32.store get 1 $use'],
]);

cases('values on the stack', [
  ['across a construct', '(local i32) $make set 2 get 0 if $f end get 2 $use', '$make get 0 if $f end $use'],
  ['with a second reader', '$make set 0 $f get 0 $use get 0 $use', '$make tee 0 $f $use get 0 $use'],
  ['an earlier operand goes first', '(local i32) $make set 2 $f get 0 get 2 i32.store', 'get 0 $make $f i32.store'],
  ['a load does not pass a call', '$make set 1 get 0 i32.load get 1 i32.store'],
  ['operands swap', '$make set 1 get 0 i32.load get 1 i32.lt_u $use', '$make get 0 i32.load i32.gt_u $use'],
  ['not past another store', '$make set 1 get 0 if $make tee 1 $use end get 1 $use'],
  ['only the operands of one op swap', '$make $make set 0 memory.size get 0 global.set 0 i32.lt_u $use'],
  ['a drop before a branch', 'get 0 if $make drop $f unreachable end', 'get 0 if $make $f unreachable end'],
]);

cases('stores', [
  [
    'a local starts at zero',
    '(local i32) i32.const 0 set 2 loop get 2 $make i32.add tee 2 br_if 0 end',
    '(local i32) loop get 2 $make i32.add tee 2 br_if 0 end',
  ],
  [
    'but not the second time round',
    'loop i32.const 0 set 0 loop get 0 $make i32.add tee 0 br_if 0 end $make br_if 0 end',
  ],
  [
    'a copy is made where its value is pushed anyway',
    'get 0 $use get 0 set 1 loop get 1 get 0 i32.add tee 1 br_if 0 end',
    'get 0 tee 1 $use loop get 1 get 0 i32.add tee 1 br_if 0 end',
  ],
]);

const LONG = 'i32.const 100000 $use ';

cases('constants', [
  ['a repeated one', LONG.repeat(4), `(local i32) i32.const 100000 tee 2 $use ${'get 2 $use '.repeat(3)}`],
  [
    'one whose first use may be skipped',
    `get 0 if ${LONG} end get 1 if ${LONG} end get 0 if ${LONG} end get 1 if ${LONG} end ${LONG}`,
    `(local i32) i32.const 100000 set 2 ${'get 0 if get 2 $use end get 1 if get 2 $use end '.repeat(2)} get 2 $use`,
  ],
  ['a whole float', 'get 0 f64.const 3 f64.store', 'get 0 i32.const 3 f64.convert_i32_s f64.store'],
  ['no work goes into a loop', 'loop get 0 f64.const 3 f64.store $make br_if 0 end'],
]);

test('constants stay as they are for a compressor', () => assertBecomes(LONG.repeat(4), LONG.repeat(4), 'brotli'));

test('short forms of constants have the same bits', async () => {
  const constants = [
    ...['0x80000000', '0x7fffffff', '0xf000000f'].map((value) => `i32.const ${value}`),
    ...['0xffffffff', '0x7ff0000000000000', '0x7fffffffffffffff', '-0x100000000'].map((value) => `i64.const ${value}`),
    ...['0', '-0', '-7', '0.5'].map((value) => `f32.const ${value}`),
    ...['-0', '0.5', '4294967295', '-inf', '0.1', 'nan', 'nan:0x4000000000000'].map((value) => `f64.const ${value}`),
    ...['i32x4 -1 -1 -1 -1', 'i32x4 7 7 7 7', 'i64x2 1 1', 'i64x2 1 2'].map((value) => `v128.const ${value}`),
  ];
  const stores = constants.map((each, at) => `(${each.split('.')[0]}.store (i32.const ${16 * at}) (${each}))`);
  const input = await wat(`(module (memory (export "memory") 1) (func $fill ${stores.join(' ')}) (start $fill))`);
  const output = optimizeBodies(input, 'raw');
  const memoryOf = (bytes) => Buffer.from(exportsOf(bytes).memory.buffer);
  assert.deepEqual(memoryOf(output), memoryOf(input));
  assert.ok(output.length < input.length - 70);
});

cases('exceptions and references', [
  ['a handler sees the store', 'try i32.const 1 set 0 $f i32.const 2 set 0 $g catch_all get 0 $use end'],
  [
    'a copy to a wider type stays where it is',
    `(param (ref func) funcref) (result (ref func)) get 2 get 2 set 3
     loop get 3 ref.is_null ref.null func set 3 br_if 0 end`,
  ],
  [
    'a non-nullable local that comes to be set inside a block that it outlives becomes nullable',
    `(local (ref func)) ref.null func ref.as_non_null set 2
     block get 2 ref.is_null br_table 0 1 0 1 end get 0 if get 2 ref.is_null $use end`,
    `(local funcref) block ref.null func ref.as_non_null tee 2 ref.is_null br_table 0 1 0 1 end
     get 0 if get 2 ref.is_null $use end`,
  ],
]);

test('20,000 nested ifs and a 50,000-deep expression', async () => {
  const ifs = `${'get 0 i32.eqz if $f '.repeat(20_000)} ${'end '.repeat(20_000)}`;
  const sum = `${'$make '.repeat(50_000)} ${'i32.add '.repeat(49_999)} set 1 $f get 1 $use`;
  const [before, after] = [
    `${sum} ${ifs}`,
    `${sum.replace('set 1 $f get 1', '$f')} ${'get 0 br_if 0 $f '.repeat(20_000)}`,
  ];
  const { bodies } = decodeModule(optimizeBodies(await assemble(before), 'raw'));
  assert.ok(Buffer.from(bodies[0]).equals(decodeModule(await assemble(after)).bodies[0]));
});

/** Everything that can be seen of some runs of each function. A run that goes on for long is ended by a trap. */
function behaviourOf(bytes) {
  const seen = [];
  let random = new Random(0);
  let fuel = 0;
  const trap = exportsOf(TRAP).trap;
  const next = () => {
    if (--fuel < 0) trap();
    if (random.percent(3)) throw new Error('thrown');
    return random.below(3);
  };
  const host = { next, log: (a, b) => seen.push(a, b) && next() };
  const { state, ...functions } = exportsOf(bytes, { host });
  for (const [name, run] of Object.entries(functions)) {
    for (let seed = 0; seed < 12; seed++) {
      [random, fuel] = [new Random(seed), 60];
      try {
        seen.push(name, run(seed % 2, seed % 3));
      } catch (error) {
        seen.push(name, error.name);
      }
      seen.push(state.value);
    }
  }
  return seen.join(' ');
}

const TRAP = await wat('(module (func (export "trap") unreachable))');

test('random stack code behaves the same', async () => {
  for (let seed = 1; seed <= 40; seed++) {
    const random = new Random(seed);
    const functions = Array.from({ length: 50 }, (_, at) => stackFunction(random, `f${at}`));
    const input = await wat(`(module ${PRELUDE} ${functions.join('\n')})`);
    const once = optimizeBodies(input, seed % 2 ? 'raw' : 'brotli');
    assert.equal(behaviourOf(optimizeBodies(once, 'raw')), behaviourOf(input), `seed ${seed}`);
  }
});
