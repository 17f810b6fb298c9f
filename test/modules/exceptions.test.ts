import assert from 'node:assert/strict';
import { test } from 'node:test';
import { optimizeWith } from '#src/optimize.js';
import { decodeBody } from '#src/wasm/decode-code.js';
import { decodeModule } from '#src/wasm/decode-module.js';
import { fixture } from '../support/fixtures.js';
import { outcomeOf } from '../support/outcome.js';
import { wat } from '../support/wat.js';

/** `$raise` throws `$tag` for an odd number. `get`, `set` and `$log` are short for their instructions. */
const program = (body: string): string => `
  (import "host" "log" (func $log (param i32))) (import "host" "raise" (func $raise (param i32)))
  (import "host" "tag" (tag $tag (param i32))) (import "again" "tag" (tag $alias (param i32)))
  (tag $own (param i32 i32))
  (func $calm (param i32) (result i32) (i32.add (local.get 0) (i32.const 1)))
  (func $half (param i32) (result i32) (call $raise (local.get 0)) (i32.shr_u (local.get 0) (i32.const 1)))
  (func $pair (param i32) (result i32 i32) (call $half (local.get 0)) (i32.const 9))
  (func (export "f") (param $n i32) (local $a i32) (local $b i32)
    ${body
      .replace(/\b(get|set|tee) /g, 'local.$1 ')
      .replace(/\$(log|raise|calm|half|pair)\b/g, 'call $$$1')
      .replace(/#(\d+)/g, 'i32.const $1')})`;

const ARGS = [0, 1, 2, 3, 4, 6, 8];

/** A name, the code, and how many of some instructions are left. */
const CASES: [string, string, RegExp, number][] = [
  [
    'a handler sees each local as it was at the throw',
    'try #1 set $a get $n $half #2 set $a $half #3 set $a $raise #4 set $a catch_all get $a $log end get $a $log',
    /^try$/,
    1,
  ],
  [
    'a value that the handler reads is not overwritten by the result of the call',
    'get $n set $a try get $a $half set $a get $a $half set $a catch_all get $a $log end get $a $log',
    /^try$/,
    1,
  ],
  [
    'two locals that swap between throws reach the handler apart',
    '#5 set $a #6 set $b try loop get $n $half set $n get $a get $b set $a set $b get $n br_if 0 end catch_all get $a $log get $b $log end get $a $log',
    /^try$/,
    1,
  ],
  [
    'an outer handler gets what an inner one does not take',
    'try try #1 set $a get $n $raise #2 set $a #7 #8 throw $own catch $own i32.sub $log end catch $tag $log get $a $log end',
    /^catch$/,
    2,
  ],
  [
    'a call after a try stays outside it',
    'try get $n $half set $n catch_all #7 $log rethrow 0 end get $n $raise #8 $log',
    /^(try|delegate)$/,
    1,
  ],
  [
    'a call before a try is no operand inside it',
    'get $n $half set $a try get $a $raise catch_all #7 $log end',
    /^(try|delegate)$/,
    1,
  ],
  [
    'a delegate passes by the handlers between',
    'try try get $n $half set $n try get $n $half set $n delegate 1 get $n $raise catch_all #1 $log end catch_all #2 $log end',
    /^delegate$/,
    1,
  ],
  [
    'a condition that throws past the try around it',
    'try get $n $half set $n try (result i32) get $n $half delegate 1 if get $n #1 i32.shr_u $raise end catch_all #1 $log end',
    /^delegate$/,
    1,
  ],
  [
    'a rethrow stays in its catch, though it leaves a loop',
    `loop try get $n $half set $n catch_all block get $n #1 i32.eq br_if 0 get $n #3 i32.eq br_if 0
       #0 set $n br 2 end #7 $log rethrow 0 end get $n br_if 0 end`,
    /^rethrow$/,
    1,
  ],
  ['a call with several results', 'try get $n $pair i32.sub $log catch $tag $log end', /^try$/, 1],
  [
    'a try around calls that cannot throw goes',
    'try get $n $calm set $a catch_all #7 $log end get $a $log',
    /try|catch/,
    0,
  ],
  ['a handler that only throws on goes', 'try get $n $raise catch_all rethrow 0 end', /try|catch/, 0],
  [
    'a handler for another tag goes',
    'try get $n get $n throw $own catch $tag $log catch_all #7 $log end',
    /^catch$/,
    0,
  ],
  ['but two imported tags may be one', 'try get $n throw $alias catch $tag $log end', /^catch$/, 1],
  ['a tail call is not caught', 'try get $n $half set $n get $n return_call 1 catch_all #7 $log end', /^try$/, 1],
  [
    'a try_table keeps its form, and its handler sees each local as it was at the throw',
    'block block (result i32) try_table (catch $tag 0) #1 set $a get $n $half #2 set $a $raise end br 1 end $log get $a $log end',
    /^try_table$/,
    1,
  ],
  [
    'nested tables, with an exception that is thrown again',
    `block try_table (catch_all 0) block (result i32 exnref) try_table (catch_ref $tag 0) get $n $half set $n end
       #1 set $a get $n $raise return end #2 set $a throw_ref end end get $a $log`,
    /^try_table$/,
    2,
  ],
  [
    'a clause may go round a loop',
    'loop get $n #1 i32.add set $n try_table (catch_all 0) get $n $raise end end get $n $log',
    /^try_table$/,
    1,
  ],
  [
    'a call between two that a table guards is not guarded',
    `block try_table (catch_all 0) get $n $half set $n end get $n $half set $n
       try_table (catch_all 0) get $n $raise end return end #7 $log`,
    /^try_table$/,
    2,
  ],
];

for (const [name, body, pattern, left] of CASES) {
  test(name, async () => assert.equal((await outcomeOf(program(body), ARGS)).count(pattern), left));
}

test('two loads of shared memory stay two in a function with a try', async () => {
  const { bytes, report } = await optimizeWith(await wat(fixture('faults/shared_load_in_try.wat')), {
    fallbacks: false,
  });
  const { code } = decodeBody(decodeModule(bytes).bodies[0]);
  assert.equal(report.functions.lifted, 1);
  assert.equal(code.filter(({ op }) => op.name === 'i32.load').length, 2);
});

test('a function with both forms of handler is counted as not lifted', async () => {
  const input = await wat(
    `(module ${program('try get $n $raise catch_all end block try_table (catch_all 0) get $n $raise end end')})`,
  );
  const { functions } = (await optimizeWith(input, { fallbacks: false })).report;
  assert.deepEqual(functions.unlifted, { 'both try and try_table': 1 });
});
