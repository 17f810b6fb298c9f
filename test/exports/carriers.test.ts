/**
 * Passes the exports through random chains of code that hands a value on, and then calls one. Each program is run, to
 * show that the call is real, and the analysis must keep what it called.
 */

// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the strings are programs.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { runInNewContext } from 'node:vm';
import { chooseExports } from '#src/exports/choose.js';
import { wat } from '../support/wat.js';

/** Each gives back the value of `$`. */
const CARRIERS = [
  '((x) => x)($)',
  '((a, b = a) => b)($)',
  '(({ a: [, x] }) => x)({ a: [0, $] })',
  '(({ b, ...r }) => r.a)({ a: $, b: 1 })',
  '((...r) => r.pop())(...[1, $])',
  '(function () { return arguments[1]; })(0, $)',
  '(function (a) { arguments[0] = arguments[1]; return a; })(0, $)',
  '(function () { return this.v; }).call({ v: $ })',
  '(function (a, b) { return b; }).bind(0, 1).apply(0, [$])',
  'Function.prototype.call.call((x) => x, 0, $)',
  'Function.prototype.apply.bind((x) => x, 0)([$])',
  '((f) => f.call.bind(f))((x) => x)(0, $)',
  '((x) => { let y; [y] = [x]; return (y ??= 1); })($)',
  '((x) => { const o = {}; ({ a: o.b } = { a: x }); return o.b; })($)',
  '((x) => { try { throw x; } catch (e) { return e; } })($)',
  '((x) => { for (const k in { a: 1 }) return { a: x }[k]; })($)',
  '((x) => { var k; for (k in { a: 1 }); return { a: x }[k]; })($)',
  '((x) => { const o = { k1: x }; let i = 0; return o["k" + ++i]; })($)',
  '((x) => { const o = {}; o[1 + 1] = x; return o["2"]; })($)',
  '((x) => { const o = {}; o["1" + "0"] = x; return o[5 * 2]; })($)',
  '((x) => ({ 1: x })[[1]])($)',
  '((x) => ({ 3: x })[1 + 2 + ""])($)',
  '((x) => ({ 2: x })[true + 1])($)',
  '((x, u) => ({ undefined: x })[u])($)',
  '((x, u) => ({ aundefined: x })["a" + u])($)',
  '((x) => ({ true: x })[1 < 2])($)',
  '((x) => ({ "-1": x })[-1])($)',
  '((x) => ({ a: x })[{ toString: () => "a" }])($)',
  '((x, s = Symbol()) => ({ [s]: x })[s])($)',
  '((x) => { const s = Symbol(), o = { [s]: x }; return o[Object.getOwnPropertySymbols(o)[0]]; })($)',
  '({ ...{ a: $ } }).a',
  '({ __proto__: { a: $ } }).a',
  '({ __proto__: { a: $ }, f() { return super.a; } }).f()',
  '({ a: $, get b() { return this.a; } }).b',
  '((x) => { const o = Object.create({ set a(v) { this.b = v; } }); o.a = x; return o.b; })($)',
  'Object.assign({}, null, { a: $ }).a',
  'Object.values({ a: $ })[0]',
  'Object.fromEntries([["a", $]]).a',
  'Object.getOwnPropertyDescriptor({ a: $ }, "a").value',
  'Object.freeze({ a: $ }).valueOf().a',
  'Object.keys({ a: 1 }).map((k) => ({ a: $ })[k])[0]',
  '[$].map((x) => x).filter(() => 1).slice().find(() => 1)',
  '[0, $].reverse()[0]',
  '[].concat($)[0]',
  '[[$]].flat().at(-1)',
  '[1].reduce((x) => x, $)',
  'Array.from([$])[0]',
  'Array.prototype.slice.call({ 0: $, length: 1 })[0]',
  '((x) => { const a = [x]; a.unshift(0); return a[1]; })($)',
  '((x) => { let r; [1].forEach(function () { r = this.a; }, { a: x }); return r; })($)',
  '[...[0, ...[$]]][1]',
  'new Map().set(1, $).get(1)',
  '[...new Map().set($, 1).keys()][0]',
  '((x) => { for (const [, v] of new Map().set(1, x)) return v; })($)',
  'new WeakRef({ a: $ }).deref().a',
  'new (class { constructor(x) { this.a = x; } })($).a',
  'new (class extends (class { constructor(x) { return { a: x }; } }) {})($).a',
  '((x) => new (class { a = x; #b = this.a; get c() { return this.#b; } })().c)($)',
  '((x) => new (class extends Array { f() { return this[0]; } })(x, 1).f())($)',
  '((x) => { class A { static a = x; f() { return this.constructor.a; } } return new A().f(); })($)',
  '((x) => { function A() {} function B() {} A.prototype = new B(); B.prototype.a = x; return new A().a; })($)',
  '((x) => { function A() { this.b = new.target.a; } A.a = x; return new A().b; })($)',
  '((x) => (function f(n) { return n ? f(n - 1) : x; })(9))($)',
  '(function* (x) { yield x; })($).next().value',
  '(function* (x) { return x; })($).next().value',
  '((x) => { const g = (function* () { return yield; })(); g.next(); return g.next(x).value; })($)',
  '((x) => { const g = (function* () { return yield* (function* () { return yield; })(); })(); g.next(); return g.next(x).value; })($)',
  '((x) => { const g = (function* () {})(); return g.return(x).value; })($)',
  '((x) => [...{ *[Symbol.iterator]() { yield x; } }][0])($)',
  '((_, x) => x)`${$}`',
  '((x) => eval("x"))($)',
  '((x) => { globalThis.held = x; return held; })($)',
  '((x) => { with ({ a: x }) return a; })($)',
  '(0, null ?? (1 && $))',
];

/** Each gives a promise of the value of `$`. */
const ASYNC_CARRIERS = [
  'Promise.resolve($)',
  '(async (x) => await x)($)',
  'new Promise((done) => done(Promise.resolve($)))',
  'Promise.all([1, Promise.resolve($)]).then(([, x]) => x)',
  'Promise.all(new Set([$])).then((all) => all[0])',
  'Promise.race([$]).finally(() => {})',
  'Promise.allSettled([$]).then(([{ value }]) => value)',
  'Promise.reject($).catch((x) => x)',
  '((x) => Promise.resolve({ then: (done) => done(x) }))($)',
  '((x, f) => Promise.resolve(x).then(f))($)',
  '(async function* (x) { yield x; })($).next().then((step) => step.value)',
  '(async (x) => { for await (const y of [Promise.resolve(x)]) return y; })($)',
];

const bytes = await wat(`(module (func (export "a1")) (func (export "idle"))
  (func (export "a2") (result i32) (i32.const 7)))`);

test('an export that is called at the end of a chain stays', async () => {
  let state = 1;
  const pick = (list: string[]): string => {
    state = (state * 48271) % 2147483647;
    return list[state % list.length];
  };
  const wrap = (carrier: string, inner: string): string => carrier.replace(/\$(?!\{)/, () => inner);
  const chains = [
    ...CARRIERS.map((each) => [each, ASYNC_CARRIERS[0]]),
    ...ASYNC_CARRIERS.map((each) => [each]),
    ...Array.from({ length: 30 }, () => [pick(CARRIERS), pick(CARRIERS), pick(ASYNC_CARRIERS)]),
  ];
  let followed = 0;
  for (const chain of chains) {
    // The object, the function and the name each take the chain in turn.
    for (const [start, end] of [
      ['wasm', 'x.a2()'],
      ['wasm.a2', 'x()'],
      ['"a2"', 'wasm[x]()'],
    ]) {
      const text = `(function () { const wasm = new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports; wasm.a1();
        return ${chain.reduce((inner, carrier) => wrap(carrier, inner), start)}.then((x) => ${end}); })()`;
      assert.equal(await runInNewContext(text, { bytes }), 7, text);
      const scripts = [{ name: 'app.js', text }];
      const [{ dropped }] = await chooseExports([{ bytes, marks: [] }], { scripts, listOption: 'keepExports' });
      assert.ok(!dropped.includes('a2'), text);
      followed += Number(dropped.includes('idle'));
    }
  }
  assert.ok(followed > 1.5 * chains.length, 'most chains should be followed, and not only given up on');
});
