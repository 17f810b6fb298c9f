/** The exports that stay for each way of using them. The module has the functions `add`, `sub`, `mul` and `_neg`. */

// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the strings are programs.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { chooseExports } from '#src/exports/choose.js';
import { times, wat } from '../support/wat.js';

const ALL = ['add', 'sub', 'mul', '_neg'];
const bytes = await wat(`(module (import "env" "log" (func)) (memory (export "memory") 1)
  (func (export "add") (param externref)) (func (export "sub")) (func (export "mul")) (func (export "_neg")))`);

const GLUE = `const load = () => WebAssembly.instantiateStreaming(fetch(new URL('m.wasm', import.meta.url)), {});
  const { instance, module } = await load(); const wasm = instance.exports; wasm.add();\n`;

async function choose(files: string | Record<string, string>, list?: string[]) {
  const texts = typeof files === 'string' ? { 'app.js': GLUE + files } : files;
  const scripts = Object.entries(texts).map(([name, text]) => ({ name, text }));
  const evidence = { scripts, keepList: list && { entries: list }, listOption: 'keepExports' };
  const [{ dropped, warnings }] = await chooseExports([{ bytes, marks: ['m.wasm'] }], evidence);
  return { kept: ALL.filter((name) => !dropped.includes(name)), warnings };
}

describe('code that never gets at another export', () => {
  for (const code of [
    '',
    'const { sub, mul } = wasm; wasm._neg;',
    'const other = { sub() {} }; other.sub(); console.log("mul", document.sub);',
    'function unused() { wasm.sub(); return wasm; }',
    'class A { used() {} unused() { wasm.sub(); } } new A().used();',
    'async function init() { return wasm; } await init(); init().then(() => {}); setTimeout(init);',
    'const init = async () => wasm; addEventListener("load", () => init()); window.done = init().then(() => 1);',
    'const [, data] = await Promise.all([wasm, fetch("x")]); console.log(data);',
    'console.log(wasm.memory.buffer, instance instanceof WebAssembly.Instance, typeof wasm, wasm === undefined);',
    'const cache = new Map(); cache.set("m", wasm); cache.get("m").add();',
    'const all = {}; const from = { a: wasm.add, s: wasm.sub }; for (var k in from) all[k] = from[k]; all.a();',
    'const M = { _sub: wasm.sub, _add: wasm.add }; const ccall = (name) => M["_" + name](); ccall("add");',
    'const M = {}; M._sub = function () { return (M._sub = wasm.sub).apply(null, arguments); };',
    'wasm.absent?.(); WebAssembly.Module.imports(module);',
    `function run(g) { return new Promise((done) => { const step = (r) => r.done ? done(r.value) :
       Promise.resolve(r.value).then((v) => step(g.next(v))); step(g.next()); }); }
     run((function* () { (yield Promise.resolve(wasm)).add(); })());`,
  ]) {
    test(code.split('\n')[0], async () => assert.deepEqual(await choose(code), { kept: ['add'], warnings: [] }));
  }
});

describe('a use of `sub` that is followed', () => {
  for (const code of [
    'wasm["sub"]();',
    'wasm.sub(wasm);',
    'Object.getPrototypeOf(Object.setPrototypeOf({}, wasm)).sub();',
    'Object.defineProperties({}, { w: { get: () => wasm } }).w.sub();',
    'wasm["s" + `u${"b"}`]();',
    'const name = Math.random() ? "add" : "sub"; wasm[name]();',
    'for (const name of ["add", "sub"]) wasm[name]();',
    'for (const name in { sub: undefined }) wasm[name]();',
    'const { sub: minus } = wasm; minus();',
    'const { exports: { sub = null } } = instance;',
    '(({ sub }) => sub())(wasm);',
    '((...all) => all[1].sub())(0, wasm);',
    '(function () { arguments[0].sub(); })(wasm);',
    '(function (w) { this.f = w.sub; this.f(); }).call({}, wasm);',
    '((a, w) => w.sub()).bind(null, 1)(wasm);',
    '((w) => w.sub()).apply(null, [wasm]);',
    'if (wasm.sub) console.log(1);',
    'console.log(typeof wasm.sub);',
    'console.log("sub" in wasm);',
    'console.log(Object.hasOwn(wasm, "sub"));',
    'console.log(wasm.sub.length);',
    'console.log([wasm.sub].filter((f) => f).length);',
    'button.onclick = wasm.sub;',
    'button.onclick = () => wasm.sub();',
    'window.api = { minus: wasm.sub };',
    'const o = { get w() { return wasm; } }; o.w.sub();',
    'const o = { set w(value) { value.sub(); } }; o.w = wasm;',
    'const o = {}; Object.defineProperty(o, "w", { get: () => wasm }); o.w.sub();',
    'Object.create(wasm).sub();',
    'const o = {}; o.__proto__ = wasm; o.sub();',
    'class A { #w = wasm; f() { this.#w.sub(); } } class B extends A { f() { super.f(); } } new B().f();',
    'class A { constructor(w) { this.w = w; } } class B extends A {} new B(wasm).w.sub();',
    'class A { static { this.w = wasm; } static f() { A.w.sub(); } } A.f();',
    'class E extends HTMLElement { connectedCallback() { wasm.sub(); } }',
    'function A() {} A.prototype.f = () => wasm.sub(); new A().f();',
    'console.log(`${{ toString() { wasm.sub(); } }}`);',
    '({ valueOf() { wasm.sub(); } }) * 2;',
    'JSON.stringify({ toJSON() { wasm.sub(); } });',
    'for (const x of { *[Symbol.iterator]() { wasm.sub(); } });',
    '{ using x = { [Symbol.dispose]() { wasm.sub(); } }; }',
    'await { then() { wasm.sub(); } };',
    'function* g() { yield wasm; } function* h() { yield* g(); } for (const w of h()) w.sub();',
    'Promise.resolve(wasm).then(undefined).catch(() => {}).finally(() => {}).then((w) => w.sub());',
    'const list = [0, wasm]; list.shift(); list[0].sub();',
    'const o = {}; let key; o[key] = wasm; o[key].sub();',
    '((_, w) => w.sub())`${wasm}`;',
    'Object.prototype.f = function () { wasm.sub(); };',
    'WebAssembly.instantiate(other, { any: { thing: () => wasm.sub() } });',
    'WebAssembly.instantiate(await fetch("m.wasm"), { env: { log: () => wasm.sub(), idle: () => wasm.mul() } });',
    'globalThis["Web" + "Assembly"].instantiate(other).then((r) => r.instance.exports.sub());',
    'loader.instance.exports.sub();',
    'new Worker(URL.createObjectURL(new Blob([`(${() => new WebAssembly.Instance(m).exports.sub()})()`])));',
    'new Worker(URL.createObjectURL(new Blob(["onmessage = (e) => new WebAssembly.Instance(e.data).exports.sub()"])));',
  ]) {
    test(code, async () => assert.deepEqual(await choose(code), { kept: ['add', 'sub'], warnings: [] }));
  }
});

describe('a use that cannot be followed keeps all, and is named', () => {
  for (const [code, reason] of [
    ['wasm[location.hash]();', /computed name/],
    ['const { [location.hash]: f } = wasm; f();', /computed name/],
    ['instance[location.hash][name]();', /computed name/],
    ['const all = { ...wasm };', /listed/],
    ['const { add, ...rest } = wasm;', /listed/],
    ['Object.keys(wasm);', /listed/],
    ['Object.assign({}, wasm);', /listed/],
    ['for (const name in wasm);', /listed/],
    ['Object.entries(wasm);', /cannot follow/],
    ['Reflect.get(wasm, name);', /cannot follow/],
    ['new Proxy(wasm, {});', /cannot follow/],
    ['WebAssembly.Module.exports(module);', /cannot follow/],
    ['new Set().add({ deep: [instance] });', /cannot follow/],
    ['throw wasm;', /cannot follow/],
    ['library.ready.then(() => wasm).done((w) => w.sub());', /cannot follow/],
    ['wasm.add(wasm);', /cannot follow/],
    ['document.onclick = () => wasm;', /cannot follow/],
    ['new Function("w", "w.sub()")(wasm);', /cannot follow/],
    ['WebAssembly.instantiate(other, { env: wasm });', /cannot follow/],
    ['worker.postMessage({ module });', /message/],
    ['postMessage(await (await fetch("m.wasm")).arrayBuffer());', /URL or its bytes/],
    ['import run from "https://example.com/run.js"; run(new URL("m.wasm", import.meta.url));', /URL or its bytes/],
    ['import run from "package"; run(wasm);', /outside the bundle/],
    ['window.wasm = wasm;', /global/],
    ['globalThis.get = () => instance;', /global/],
    ['undeclared = wasm;', /global/],
    ['eval(code);', /eval/],
    ['export { wasm };', /library/],
    ['export default async () => wasm;', /library/],
    ['export const url = new URL("m.wasm", import.meta.url).href;', /URL or its bytes/],
    ['const ns = { add: wasm.add, sub: wasm.sub, mul: wasm.mul, n: wasm._neg }; ns[name]();', /computed name/],
    ['const ns = { add: wasm.add, sub: wasm.sub, mul: wasm.mul, n: wasm._neg }; Object.keys(ns);', /listed/],
    ['const a = <b/>;', /cannot be parsed/],
  ] as const) {
    test(code, async () => {
      const { kept, warnings } = await choose(code);
      assert.deepEqual(kept, ALL);
      assert.equal(warnings.length, 1);
      assert.match(warnings[0], /^keeps all its exports: at app\.js:[13]:\d+ they /);
      assert.match(warnings[0], reason);
    });
  }

  test('a name of which only the start is known keeps those that start so', async () => {
    const { kept, warnings } = await choose('wasm["_" + name]();');
    assert.deepEqual(kept, ['add', '_neg']);
    assert.match(warnings[0], /^keeps 2 of 4 exports: at app\.js:3:1 they are read by a computed name/);
  });

  test('a list says which are meant, beside those that the code spells out', async () => {
    assert.deepEqual(await choose('wasm[name]();', ['mul']), { kept: ['add', 'mul'], warnings: [] });
    assert.deepEqual((await choose('window.w = wasm; w.sub();', ['mul'])).kept, ['add', 'sub', 'mul']);
    assert.deepEqual((await choose('const a = <b/>;', ['mul'])).kept, ALL);
  });

  test('code that is nested too deeply', async () => {
    const { kept, warnings } = await choose(`console.log(a${'.b'.repeat(50_000)});`);
    assert.deepEqual([kept, warnings.length], [ALL, 1]);
  });

  test('a program that is too large to be followed closely still keeps what it uses', async () => {
    const names = times(90, (at) => `"n${at}",`);
    const busy = times(
      12,
      (at) =>
        `const o${at} = {}; for (const a of [${names}]) for (const b of [${names}]) o${at}[a][b] = o${at}[b] = { a };`,
    );
    const late = 'const get = async () => ({ wasm }); get().then((o) => o).then((o) => o.wasm.sub());';
    assert.deepEqual((await choose(busy + late)).kept, ['add', 'sub']);
  });

  test('more objects in one variable than are followed', async () => {
    const objects = Array.from({ length: 100 }, (_, at) => `x = { f: ${at === 90 ? '() => wasm.sub()' : 'null'} };`);
    assert.deepEqual((await choose(`let x; ${objects.join('')} x.f();`)).kept, ['add', 'sub']);
  });
});

describe('several files', () => {
  const glue = `${GLUE} export { wasm }; export const minus = () => wasm.sub(), times = () => wasm.mul();`;
  const classic = 'var w; WebAssembly.instantiate(b).then(function (r) { w = r.instance.exports; w.add(); });';
  for (const [title, files, kept] of [
    ['an import', { 'g.js': glue, 'a.js': 'import { minus } from "./g.js"; minus();' }, ['add', 'sub']],
    [
      're-exports',
      {
        'lib/g.js': glue,
        'lib/b.js': 'export * from "./g.js";',
        'c.js': 'export { wasm as w } from "./lib/b.js"; export * as all from "./lib/g.js";',
        'a.js': 'import * as c from "./c.js"; c.w._neg(); c.all.minus();',
      },
      ['add', 'sub', '_neg'],
    ],
    ['a lazy chunk', { 'g.js': glue, 'a.js': 'import("./g.js").then((g) => g.times());' }, ['add', 'mul']],
    ['a chunk of a computed name', { 'g.js': glue, 'a.js': 'import "./g.js"; import(name);' }, ALL],
    ['a chunk that is missing', { 'g.js': glue, 'a.js': 'import "./g.js"; import("./gone.js");' }, ALL],
    ['a library', { 'g.js': `${GLUE} export const minus = wasm.sub; const idle = () => wasm.mul();` }, ['add', 'sub']],
    ['a library whose entry imports another', { 'g.js': glue, 'a.js': 'export { minus } from "./g.js";' }, ALL],
    [
      'inline scripts and handlers',
      {
        'assets/g.js': glue,
        'index.html': `<script type="module">import { minus } from "/base/assets/g.js"; minus();</script>
          <script type="application/json">{"a": 1}</script><p onclick="return new WebAssembly.Instance(m).exports._neg()">`,
      },
      ['add', 'sub', '_neg'],
    ],
    [
      'an import of the module itself',
      { 'a.js': 'import * as m from "./m.wasm"; import { mul } from "./m.wasm"; m.add();' },
      ['add', 'mul'],
    ],
    ['a variable of a classic script', { 'a.js': classic }, ALL],
    ['the same code as a module', { 'a.js': classic, 'i.html': '<script type=module src=a.js></script>' }, ['add']],
    ['the same code as CommonJS', { 'a.js': `const fs = require("fs"); ${classic}` }, ['add']],
    ['`with`', { 'a.js': '(function () { with (new WebAssembly.Instance(m).exports) sub(); })();' }, ALL],
    [
      'a function in a block of sloppy code',
      {
        'a.js':
          '(function () { var f, w = new WebAssembly.Instance(m).exports; { function f(x) { x.sub(); } } f(w); })();',
      },
      ['sub'],
    ],
    ['no instance at all', { 'a.js': 'console.log("m.wasm");' }, ALL],
  ] as const) {
    test(title, async () => assert.deepEqual((await choose(files)).kept, kept));
  }
});
