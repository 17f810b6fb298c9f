import assert from 'node:assert/strict';
import { test } from 'node:test';
import { REFERENCE_RULES } from '#src/combine/rules/reference.js';
import { decodeModule } from '#src/wasm/decode-module.js';
import { latticeOf } from '#src/wasm/type-lattice.js';
import { Heap, refType } from '#src/wasm/types.js';
import { outcomeOf } from '../support/outcome.js';
import { wat } from '../support/wat.js';

const TYPES = `(type $shape (sub (struct (field $id i32) (field $size (mut i32)))))
  (type $circle (sub $shape (struct (field i32) (field (mut i32)) (field $tiny (mut i8)))))
  (type $square (sub $shape (struct (field i32) (field (mut i32)) (field i64))))
  (type $other (struct (field f32) (field (mut i32))))
  (type $list (array (mut i32))) (type $unary (func (param i32) (result i32)))
  (type $vtable (struct (field (ref $unary))))`;

/** `$x` is null, a circle, a square or a shape, for the arguments 0 to 3. */
const program = (body: string): string => `${TYPES}
  (import "host" "log" (func $log (param i32))) (import "host" "logAny" (func $show (param anyref)))
  (global $table (ref $vtable) (struct.new $vtable (ref.func $double)))
  (global $unit (ref $shape) (struct.new $shape (i32.const 7) (i32.const 1)))
  (func $double (type $unary) (i32.shl (local.get 0) (i32.const 1)))
  (func $pick (param i32) (result (ref null $shape))
    (if (i32.eqz (local.get 0)) (then (return (ref.null none))))
    (if (i32.eq (local.get 0) (i32.const 1)) (then (return (struct.new_default $circle))))
    (if (i32.eq (local.get 0) (i32.const 2)) (then (return (struct.new_default $square))))
    (global.get $unit))
  (func $grow (param (ref $shape)) (struct.set $shape $size (local.get 0) (i32.const 99)))
  (func $round (param (ref $circle)) (call $log (struct.get_s $circle $tiny (local.get 0))))
  (func (export "f") (param $n i32) (local $x (ref null $shape)) (local $y (ref null $shape)) (local $c (ref $circle))
    (local.set $x (call $pick (local.get $n)))
    ${body.replace(/(?<![.\w]|\.(get|set|tee) )\$([nxyc])\b/g, '(local.get $$$2)')})`;

const circle = '(ref.cast (ref $circle) $x)';
const size = (object = '$x'): string => `(call $log (struct.get $shape $size ${object}))`;

/** For each rule: code in which it fires, what it leaves, and a near miss in which that count must be higher. */
const RULE_CASES = {
  'a cast that the type decides is dropped': [
    '(call $show (ref.cast structref $x))',
    /cast/,
    0,
    `(call $show ${circle})`,
  ],
  'a cast of null is null': ['(if (ref.is_null $x) (then (call $show (ref.cast (ref null $circle) $x))))', /cast/, 0],
  'a cast that must fail is a trap': [
    `(call $show (ref.cast (ref $other) $x)) (call $log $n)`,
    /^call$/,
    1,
    '(call $show (ref.cast (ref null $other) $x)) (call $log $n)',
  ],
  'a repeated cast takes the earlier result': [
    `(call $round ${circle}) (call $round ${circle})`,
    /cast/,
    1,
    `(if $n (then (call $round ${circle}))) (call $log $n) (call $round ${circle})`,
  ],
  'a cast that only rules out null is a null check': ['(call $grow (ref.cast (ref $shape) $x))', /cast/, 0],
  'a cast of what is not null says so': [`${size()} (call $show (ref.cast (ref null $circle) $x))`, /cast_null/, 0],
  'a null check joins the cast before it': [
    '(call $round (ref.as_non_null (ref.cast (ref null $circle) $x)))',
    /cast|non_null/,
    1,
    '(ref.cast (ref null $circle) $x) (call $log $n) ref.as_non_null call $round',
  ],
  'a check that passes is dropped where no type needs it': [
    `${size()} (call $show (ref.as_non_null $x))`,
    /non_null/,
    0,
    `${size()} (call $grow (ref.as_non_null $x))`,
  ],
  'a check that a later access or cast makes is dropped': [
    size('(ref.as_non_null $x)'),
    /non_null/,
    0,
    '(struct.set $shape $size (ref.as_non_null $x) (block (result i32) (call $log $n) $n))',
  ],
  'a known test is a constant': [
    `(call $round ${circle}) (call $log (ref.test (ref $square) $x))`,
    /test/,
    0,
    '(if (ref.test (ref $circle) $x) (then (return))) (call $log (ref.test (ref $square) $x))',
  ],
  'a test that only null decides is a test for null': [
    '(call $log (ref.test (ref $shape) $x)) (call $log (ref.test (ref null $other) $x))',
    /test/,
    0,
  ],
  'a comparison with null is a test for null': ['(call $log (ref.eq $x (ref.null eq)))', /ref\.eq/, 0],
  'a known comparison of references is a constant': [
    '(call $log (ref.eq $x (ref.i31 $n)))',
    /ref\.eq/,
    0,
    '(call $log (ref.eq $x (ref.cast (ref null $other) (call $pick (i32.const 0)))))',
  ],
  'an access to null is a trap': [`(if (ref.is_null $x) (then ${size()}))`, /^call$/, 1],
  'a read that nothing uses is a null check': ['(drop (struct.get $shape $id $x)) (call $log $n)', /struct\.get/, 0],
  'an i31 round trip keeps 31 bits': [
    '(call $log (i31.get_s (ref.i31 (i32.shl $n (i32.const 30))))) (call $log (i31.get_u (ref.i31 (i32.sub $n (i32.const 2)))))',
    /i31/,
    0,
  ],
  'i31s are compared by their bits': [
    '(call $log (ref.eq (ref.i31 (i32.shl $n (i32.const 30))) (ref.i31 (i32.const 0))))',
    /i31/,
    0,
  ],
  'an extern round trip is dropped': ['(call $show (any.convert_extern (extern.convert_any $x)))', /convert/, 0],
  'a conversion keeps null': ['(call $log (ref.is_null (extern.convert_any $x)))', /convert/, 0],
  'a select of references with nothing to choose is dropped': [
    '(call $show (select (result anyref) $x $y (i32.const 1)))',
    /select/,
    0,
  ],
};

for (const name of Object.keys(REFERENCE_RULES)) {
  test(name, async () => {
    const [body, pattern, left, nearMiss] = RULE_CASES[name];
    const { report, count } = await outcomeOf(program(body));
    assert.ok(report.rules[name] > 0, 'it did not fire');
    assert.equal(count(pattern), left);
    if (nearMiss) assert.ok((await outcomeOf(program(nearMiss))).count(pattern) > left);
  });
}

const store = (object: string, type = '$shape'): string => `(struct.set ${type} 1 ${object} (i32.const 5))`;
const fresh = '(local.set $y (struct.new $shape $n (i32.const 1)))';

/** A name, the code, and how many of some instructions are left. */
const CASES: [string, string, RegExp, number][] = [
  [
    'a br_on_cast that an earlier cast decides goes',
    `(call $round ${circle}) (call $show (block (result anyref) (br_on_cast 0 (ref null $shape) (ref $square) $x) (call $log $n)))`,
    /br|test/,
    0,
  ],
  ['a stored field is forwarded', `${store('$x')} ${size()}`, /struct\.get/, 0],
  [
    'also past a store to an unrelated type',
    `${store('$x')} (struct.set $other 1 (ref.cast (ref $other) (ref.cast eqref $y)) $n) ${size()}`,
    /struct\.get/,
    0,
  ],
  [
    'but not past a store through a subtype that may alias',
    `(local.set $c ${circle}) (local.set $y (call $pick $n)) ${store('$y')} (struct.set $circle 1 $c $n) ${size('$y')}`,
    /struct\.get/,
    1,
  ],
  ['nor past a call', `${store('$x')} (call $grow (ref.as_non_null $x)) ${size()}`, /struct\.get/, 1],
  ['an immutable field of a global is known', '(call $log (struct.get $shape $id (global.get $unit)))', /struct/, 0],
  ['a mutable one is not', `(call $grow (global.get $unit)) ${size('(global.get $unit)')}`, /struct\.get/, 1],
  [
    'a call through a known table of methods is direct',
    '(call $log (call_ref $unary $n (struct.get $vtable 0 (global.get $table))))',
    /call_ref|struct/,
    0,
  ],
  [
    'an object that does not escape becomes variables, through a loop',
    `${fresh} (loop (struct.set $shape $size $y (i32.add (struct.get $shape $size $y) $n))
       (br_if 0 (i32.lt_u (i32.sub (struct.get $shape $size $y) (i32.const 2)) (i32.const 9)))) ${size('$y')}`,
    /struct/,
    0,
  ],
  [
    'a packed field keeps only its bits',
    '(call $log (struct.get_s $circle $tiny (struct.new $circle $n $n (i32.mul $n (i32.const 100)))))',
    /struct/,
    0,
  ],
  [
    'an object that escapes on one path stays',
    `${fresh} (if $n (then (call $grow (ref.as_non_null $y)))) ${size('$y')}`,
    /struct\.new/,
    1,
  ],
  [
    'two equal allocations stay two objects',
    '(call $show (struct.new $shape $n $n)) (call $show (struct.new $shape $n $n))',
    /struct\.new/,
    2,
  ],
  [
    'an index past a fixed array still traps',
    '(call $log (array.get $list (array.new_fixed $list 1 $n) (i32.const 1)))',
    /array\.get/,
    1,
  ],
  [
    'stores to a new object become its operands',
    `(local.set $y (struct.new_default $shape)) (call $log $n) ${store('$y')} (call $show $y)`,
    /struct\.set/,
    0,
  ],
  [
    'but not a store that only one path makes',
    `(local.set $y (struct.new_default $shape)) (if $n (then ${store('$y')})) (call $grow (ref.as_non_null (call $pick (i32.const 3))))
     (call $show $y) ${size('$y')}`,
    /struct\.set/,
    1,
  ],
  [
    'a read that an earlier one makes safe stays behind the calls before that',
    `(local.set $y $x) (call $double (block (result i32) (call $log $n) $n)) (local.set $n) (struct.get $shape $size $y) (local.set $n (i32.add $n))
     (call $log (i32.sub (struct.get $shape $id $y) $n))`,
    /struct\.get/,
    2,
  ],
  [
    'a test for null and a read become br_on_null',
    `(block (br_if 0 (ref.is_null $x)) ${size()}) (call $log $n)`,
    /br_on_null/,
    1,
  ],
  [
    'a default for null becomes br_on_non_null',
    '(call $grow (if (result (ref $shape)) (ref.is_null $x) (then (call $log $n) (global.get $unit)) (else (ref.as_non_null $x))))',
    /br_on_non_null/,
    1,
  ],
  [
    'a test and its cast become br_on_cast',
    '(call $round (block (result (ref $circle)) (br_on_cast 0 (ref null $shape) (ref $circle) $x) (call $log $n) (unreachable)))',
    /br_on_cast/,
    1,
  ],
  [
    'a non-nullable value that is made inside a block is still valid after it',
    `(local.set $c (struct.new_default $circle))
     (block (if $n (then (local.set $c ${circle}) (call $round $c) (br 1))) (local.set $c (struct.new_default $circle)) (call $round $c))
     (call $log $n) (call $round $c) (call $round $c)`,
    /^call$/,
    6,
  ],
];

for (const [name, body, pattern, left] of CASES) {
  test(name, async () => assert.equal((await outcomeOf(program(body))).count(pattern), left));
}

test('references of related types share a local', async () => {
  const twice = (type: string): string =>
    `(local.set $y (struct.new_default ${type})) (call $show $y) (call $log $n) (call $show $y) (call $log $n) (call $show $y)`;
  assert.equal((await outcomeOf(program(twice('$circle') + twice('$square')))).locals.length, 1);
});

test('without GC, a null and a function reference keep the types that the module may use', async () => {
  const { report } = await outcomeOf(`(import "host" "logFunc" (func $show (param funcref))) (elem declare func $show)
    (func (export "f") (param i32) (local funcref)
      (if (local.get 0) (then (local.set 1 (ref.func $show)) (call $show (local.get 1))))
      (call $show (local.get 1)) (call $show (local.get 1)))`);
  assert.deepEqual(report.fallbacks, []);
});

test('joins and meets are the bounds that the values of the types give', async () => {
  const lattice = latticeOf(decodeModule(await wat(`(module ${TYPES})`)));
  const structs = ['shape', 'circle', 'square', 'other'];
  const values = new Map([
    [0, structs.slice(0, 3)],
    [1, ['circle']],
    [2, ['square']],
    [3, ['other']],
    [4, ['list']],
    [Heap.none, []],
    [Heap.i31, ['i31']],
    [Heap.struct, structs],
    [Heap.array, ['list', 'another array']],
    [Heap.eq, [...structs, 'list', 'another array', 'i31']],
    [Heap.any, [...structs, 'list', 'another array', 'i31', 'from the host']],
  ]);
  const sets = new Map(
    [...values].flatMap(([heap, some]) => [
      [refType(heap, false), some],
      [refType(heap, true), [...some, 'null']],
    ]),
  );
  const within = (a, b) => a.every((value) => b.includes(value));
  for (const [a, inA] of sets) {
    for (const [b, inB] of sets) {
      assert.equal(lattice.matches(a, b), within(inA, inB));
      assert.deepEqual(sets.get(lattice.meet(a, b)).toSorted(), inA.filter((value) => inB.includes(value)).sort());
      const bounds = [...sets.values()].filter((set) => within([...inA, ...inB], set));
      const joined = sets.get(lattice.join(a, b));
      assert.ok(bounds.includes(joined) && bounds.every((set) => within(joined, set)));
    }
  }
});
