/** The maps on the command line, and `wasmfold symbolicate`. */

import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { findSourceMap } from '#src/debug/find-source-map.js';
import { Symbolicator } from '#src/debug/symbolicate.js';
import { wasmfold } from '../support/cli.js';
import { folderWith } from '../support/scratch.js';
import { tracesOf, trapProgram } from '../support/traps.js';
import { wat } from '../support/wat.js';

const script = trapProgram('as');
/** Function 3, `f`, takes the bytes from 0x40. Its code from 0x50 is line 12 of `a.c`, and from 0x60 it was merged. */
const MAP = JSON.stringify({
  version: 3,
  sources: ['a.c'],
  mappings: 'gE,gBAWI,gBACA',
  x_wasmfold: { buildId: 'beef', functions: [[3, 0x40, 0x70, 'f']], merged: [0x60], frames: [], inlined: [] },
});
const rewrite = (line: string, map = MAP) =>
  new Symbolicator(Buffer.from(map), { name: String, path: String }).rewrite(line);

for (const [engine, line, expected] of [
  ['V8', '    at wasm://wasm/1a2b:wasm-function[3]:0x5c', '    at f (a.c:12:5)'],
  ['V8', '    at m.g(int) (http://h/a%20b.wasm:wasm-function[3]:0x50)', '    at f (a.c:12:5)'],
  ['V8', '    at wasm://wasm/1a2b:wasm-function[3]:0x4f', '    at f (wasm://wasm/1a2b:wasm-function[3]:0x4f)'],
  ['SpiderMonkey', '@http://h/a.js line 2 > WebAssembly.Module:wasm-function[3]:0x5c', 'f@a.c:12:5'],
  ['JavaScriptCore', '<?>.wasm-function[3]@[wasm code]', 'f@[wasm code]'],
  ['JavaScriptCore', '3@<?>:wasm-function[3]', 'f@<?>:wasm-function[3]'],
  ['Wasmtime', '    0:     0x5c - <unknown>!<wasm function 3>', '    0:     0x5c - f at a.c:12:5'],
  ['Wasmtime', '   12: 0x5c - a.wasm!g', '   12: 0x5c - f at a.c:12:5'],
]) {
  test(`a frame of ${engine}: ${line.trim()}`, () => assert.equal(rewrite(line), expected));
}

test('merged code is marked, and a symbol map gives names alone', () => {
  assert.match(rewrite('@a:wasm-function[3]:0x61'), /^f@a\.c:13:5 \[merged with identical code/);
  assert.equal(rewrite('@a:wasm-function[3]:0x61', '\uFEFF2:e\r\n3:ns::g\r\n'), 'ns::g@a:wasm-function[3]:0x61');
});

test('other lines pass through, and frames of another build get a warning', async () => {
  const lines = ['RuntimeError: a - b', '    at run (app.js:1:2)', '', '    at wasm://wasm/1:wasm-function[4]:0x5c'];
  const input = `${lines.join('\r\n')}\r\n`;
  const { status, stdout, stderr } = await wasmfold(folderWith({ 'a.map': MAP }), ['symbolicate', 'a.map'], { input });
  assert.deepEqual([status, stdout], [0, `${lines.join('\n')}\n`]);
  assert.match(stderr, /^wasmfold: a\.map: warning: 1 frame did not fit build beef/);
});

test('names are demangled and stay text, and a file that is no map is refused', async () => {
  const dir = folderWith({ 'a.symbols': '1:_ZN2ns1gEv\n2:\x1b[2J\n', 'a.txt': 'hello' });
  const input = '@wasm-function[1]\n@wasm-function[2]\n';
  const { stdout } = await wasmfold(dir, ['symbolicate', 'a.symbols'], { input });
  assert.equal(stdout, 'ns::g()@wasm-function[1]\n\\u001b[2J@wasm-function[2]\n');
  const refused = await wasmfold(dir, ['symbolicate', 'a.txt']);
  assert.equal(refused.status, 2);
  assert.match(refused.stderr, /^wasmfold: a\.txt: not a usable source map.*not JSON\n$/);
});

test('the command follows the link to the input map, and writes maps from the cache too', async () => {
  const dir = folderWith({ 'my src/as.wasm': script.bytes, 'my src/as.wasm.map': script.map });
  for (const out of ['first', 'cached']) {
    const maps = ['-osm', `${out}/a.map`, '-osu=a.map', `--symbolmap=${out}/a.symbols`];
    const args = ['my src/as.wasm', '-o', `${out}/a.wasm`, '--strip', '--effort', 'fast', ...maps];
    const { status, stdout, stderr } = await wasmfold(dir, args);
    assert.deepEqual([status, stderr, stdout.includes('(cached)')], [0, '', out === 'cached']);
    assert.match(readFileSync(join(dir, out, 'a.symbols'), 'utf8'), /^\d+:traps\/trap$/m);
  }
  const [input] = tracesOf(readFileSync(join(dir, 'cached/a.wasm')));
  const { stdout } = await wasmfold(dir, ['symbolicate', 'cached/a.map'], { input });
  assert.match(stdout, /^RuntimeError: divide by zero\n {4}at traps\/trap \(.*traps\.ts:56:\d+\)\n/);
});

test('a link is a path, a URL or the map itself, and nothing is fetched', async () => {
  const dir = folderWith({ 'a b.map': MAP });
  const follow = async (url: string) => {
    const section = `\\${url.length.toString(16).padStart(2, '0')}${url}`;
    const found = findSourceMap(await wat(`(module (@custom "sourceMappingURL" "${section}"))`), join(dir, 'a.wasm'));
    return found.sourceMap ?? found.warnings.join();
  };
  assert.equal(await follow('a b.map'), MAP);
  assert.equal(await follow('./a%20b.map?v=1'), MAP);
  assert.equal(await follow('data:application/json;base64,e30='), '{}');
  assert.match(await follow('gone.map'), /"gone.map".*there is no such file/);
  assert.match(await follow('https://example.invalid/a.map'), /it is not a local file/);
});

test('a map that is missing, or would replace another file, is refused before any work', async () => {
  const dir = folderWith({ 'a.wasm': script.bytes, 'b.wasm': script.bytes });
  for (const [args, cause] of [
    ['a.wasm -o c.wasm -ism gone.map', 'gone.map: no such file'],
    ['a.wasm -o c.wasm -osm ./a.wasm', 'would replace a.wasm'],
    ['a.wasm -o c.wasm -osm m --symbolmap m', 'would replace m'],
    ['a.wasm b.wasm -o out -osm m', 'go with one module'],
  ]) {
    const { status, stderr } = await wasmfold(dir, args.split(' '));
    assert.deepEqual([status, stderr.includes(cause)], [2, true], stderr);
  }
  assert.deepEqual(readdirSync(dir), ['a.wasm', 'b.wasm']);
});
