/** `--keep-exports` and `--used-by`, from the list to the bytes and the report. */

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { matchKeepList, readKeepList } from '#src/exports/keep-list.js';
import { chooseForInputs } from '#src/exports/request.js';
import { optimize } from '#src/index.js';
import { optimizeWith } from '#src/optimize.js';
import { wasmfold } from '../support/cli.js';
import { folderWith } from '../support/scratch.js';
import { wat } from '../support/wat.js';

const namesIn = (bytes: Uint8Array): string[] =>
  WebAssembly.Module.exports(new WebAssembly.Module(bytes)).map(({ name }) => name);

describe('a list', () => {
  const names = ['add', 'add_all', 'sub', 'a,b', 'a*', '[method]x.y', 'pkg:m/f#g', 'two words', '!x', '@at'];
  const root = folderWith({
    'windows.txt': '\ufeff# what the app calls\r\n\r\n  add  # sums\r\nsub, two*\r\n// done\r\n',
    'array.json': '[\n  "add",\n  "a,b"\n]\n',
    'python.txt': "['add', 'sub']",
    'whole.txt': 'two words\npkg:m/f#g\n[method]x.y',
    'empty.txt': '# nothing\n',
    'wide.txt': Buffer.from('\ufeffadd', 'utf16le'),
  });
  const matched = (list: string | string[]): string[] => [...matchKeepList(readKeepList(list, root), names)];

  for (const [list, expected] of [
    ['add,sub', ['add', 'sub']],
    [' add ,  sub, ', ['add', 'sub']],
    ['add sub', ['add', 'sub']],
    [
      ['add', 'sub,add'],
      ['add', 'sub'],
    ],
    ['add*', ['add', 'add_all']],
    ['{add,sub},pkg*g', ['add', 'sub', 'pkg:m/f#g']],
    ['a,b', ['a,b']],
    ['"a,b",a*,!x,"@at"', ['a,b', 'a*', '!x', '@at']],
    ['@windows.txt', ['add', 'sub', 'two words']],
    ['@array.json', ['add', 'a,b']],
    ['@python.txt', ['add', 'sub']],
    ['@whole.txt', ['two words', 'pkg:m/f#g', '[method]x.y']],
    [[], []],
  ]) {
    test(JSON.stringify(list), () => assert.deepEqual(matched(list), expected));
  }

  for (const [list, message] of [
    ['add,sbu', /no export matches "sbu"; the nearest is "sub"/],
    ['_add', /the nearest is "add"/],
    ['z*', /no export matches "z\*"/],
    [' , ', /is empty/],
    ['@empty.txt', /empty\.txt: the list of exports to keep is empty/],
    ['@gone.txt', /gone\.txt: no such file/],
    ['@wide.txt', /wide\.txt: .*utf-8/],
  ] as const) {
    test(`${list} is refused`, () => assert.throws(() => matched(list), message));
  }
});

describe('the stage', () => {
  test('keeps all that is no function, and a dropped function that a reference still needs', async () => {
    const input = await wat(`(module (memory (export "memory") 1) (table (export "table") 1 funcref)
      (global (export "g") i32 (i32.const 1))
      (func $held (export "held") (result i32) (i32.const 5))
      (func (export "get") (result funcref) (ref.func $held))
      (func $helper (i32.store (i32.const 8) (i32.const 9)))
      (func (export "other") (call $helper)))`);
    const { bytes, report } = await optimizeWith(input, {
      dropExports: ['held', 'other'],
      verify: true,
      fallbacks: false,
    });
    assert.deepEqual(namesIn(bytes), ['memory', 'table', 'g', 'get']);
    assert.equal(new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports.get()(), 5);
    assert.deepEqual([report.droppedExports, report.interfaceCheck], [['held', 'other'], 'passed']);
    assert.equal(report.verified.wholeBytes, report.functions.totalBytes);
    assert.equal(
      report.stages.reduce((sum, { saved }) => sum + saved, 0),
      input.length - bytes.length,
    );
  });

  test('is not credited with code that was dead anyway, and lets constants follow', async () => {
    const run = async (dead: string) => {
      const input = await wat(`(module ${dead} (global $mode (mut i32) (i32.const 0))
        (func (export "set") (global.set $mode (i32.const 1)))
        (func (export "get") (result i32) (global.get $mode)))`);
      return optimizeWith(input, { dropExports: ['set'], strip: true, fallbacks: false });
    };
    const [clean, withDead] = [await run(''), await run('(func (drop (i64.const 123456789)))')];
    const dropped = ({ report }): number => report.stages.find(({ name }) => name === 'drop-exports').saved;
    assert.ok(dropped(clean) > 0);
    assert.equal(dropped(withDead), dropped(clean));
    const constant = await optimizeWith(await wat('(module (func (export "get") (result i32) (i32.const 0)))'));
    assert.deepEqual(clean.bytes, constant.bytes);
  });
});

describe('several modules', () => {
  const inputs = async (...texts: string[]) =>
    Promise.all(texts.map(async (text, at) => ({ path: `m${at}.wasm`, bytes: await wat(text) })));
  const main = '(module (func (export "a")) (func (export "b")) (func (export "shared")) (func (export "_start")))';

  test('what one imports stays in another, and one that the list does not speak of keeps all', async () => {
    const all = await inputs(main, '(module (import "env" "shared" (func)) (func (export "c")))', '(component)');
    const [first, second, component] = await chooseForInputs(all, { keepExports: 'a' }, 'the list');
    assert.deepEqual(first.dropped, ['b', '_start']);
    assert.match(first.warnings.join(), /drops _start, which hosts call by name/);
    assert.deepEqual(second, { dropped: [], warnings: ['keeps all its exports: the list names none of them'] });
    assert.match(component.warnings.join(), /it is a component/);
  });

  test('the modules beside the JavaScript count, and a side module keeps all', async () => {
    const [input, side] = await inputs(
      main,
      '(module (@custom "dylink.0" (before first) "") (import "env" "shared" (func)) (func (export "a")) (func (export "d")))',
    );
    const usedBy = folderWith({ 'app.mjs': 'new WebAssembly.Instance(m).exports.a();', 'lib/side.so': side.bytes });
    assert.deepEqual((await chooseForInputs([input], { usedBy }, ''))[0], { dropped: ['b'], warnings: [] });
    assert.match((await chooseForInputs([side], { usedBy }, ''))[0].warnings.join(), /linked dynamically/);
  });
});

test('optimize() takes keepExports and usedBy', async () => {
  const input = await wat('(module (func (export "add")) (func (export "sub")) (func (export "mul")))');
  const usedBy = folderWith({ 'app.mjs': 'new WebAssembly.Instance(m).exports.sub();' });
  assert.deepEqual(namesIn((await optimize(input, { keepExports: ['add', 'm*'] })).bytes), ['add', 'mul']);
  assert.deepEqual((await optimize(input, { usedBy })).report.droppedExports, ['add', 'mul']);
  await assert.rejects(optimize(input, { keepExports: 'sbu' }), {
    name: 'InputError',
    message: /the nearest is "sub"/,
  });
  await assert.rejects(optimize(input, { keepExports: 3 }), /keepExports must be a string or an array of strings/);
});

test('the command drops, reports, keys its cache, and refuses a wrong name', async () => {
  const root = folderWith({
    'in.wasm': await wat('(module (func (export "add")) (func (export "sub")) (func (export "mul")))'),
    'app.js': `import { wasm } from './glue/load.js'; wasm.sub();`,
    'glue/load.js': 'export const wasm = new WebAssembly.Instance(m).exports;',
  });
  const run = (...flags: string[]) => wasmfold(root, ['in.wasm', '-o', 'out.wasm', '--effort', 'fast', ...flags]);
  const shipped = (): string[] => namesIn(readFileSync(join(root, 'out.wasm')));

  assert.match(
    (await run('--keep-exports', 'add', '--keep-exports=s*')).stdout,
    /dropped exports +-\d+ raw bytes {2}\(mul\)/,
  );
  assert.deepEqual(shipped(), ['add', 'sub']);
  const same = JSON.parse((await run('--used-by', 'app.js', '--keep-exports', 'add', '--json')).stdout);
  assert.deepEqual([same.cached, same.droppedExports], [true, ['mul']]);
  await run('--used-by', 'app.js');
  assert.deepEqual(shipped(), ['sub']);
  const { status, stderr } = await run('--keep-exports', 'ad');
  assert.deepEqual([status, stderr], [2, 'wasmfold: in.wasm: no export matches "ad"; the nearest is "add"\n']);
  assert.match((await run('--used-by', 'gone')).stderr, /gone: no such file or folder/);
});
