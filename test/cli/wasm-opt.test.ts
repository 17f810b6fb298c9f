/** wasm-opt's command lines: a few that are quick. `npm run test:toolchains` and `test:command-lines` have the rest. */

import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { optionsOfLine, sortFlags } from '#src/cli/wasm-opt/flags.js';
import { isForWasmOptAlone } from '#src/cli/wasm-opt/route.js';
import { MAIN, wasmfold } from '../support/cli.js';
import { fault } from '../support/fixtures.js';
import { exportsOf, sectionNames } from '../support/modules.js';
import { folderWith } from '../support/scratch.js';
import { plain, run } from '../support/wasm-opt.js';
import { wat } from '../support/wat.js';

const OWN = { output: { short: 'o', value: 'PATH' }, goal: { value: 'GOAL' }, 'traps-never-happen': {} };
const sorted = (line, standsIn = false) => sortFlags(line.split(' '), OWN, standsIn);

test('a line keeps its order and its repeats for wasm-opt, and our own flags stay with us', () => {
  const line = sorted('in -o out -Os --gufa -pa a@b --goal raw -tnh --no-inline=f* -Os -- -O3');
  assert.equal(line.forwarded.join(' '), '-Os --gufa -pa a@b -tnh --no-inline=f* -Os');
  assert.equal(line.rest.join(' '), 'in --output out --goal raw --traps-never-happen -- -O3');
  assert.deepEqual(
    line.foreign.map(({ flag }) => flag),
    ['--gufa', '-pa', '--no-inline'],
  );
  assert.deepEqual(sorted('-Oz -O0 --enable-simd -g --strip-debug').foreign, []);
});

test('what a flag says binds our own stages, in each of its spellings', () => {
  const bound = (line) => optionsOfLine(sorted(line), false);
  assert.deepEqual(bound('--no-inline=a --no-full-inline=b -pa no-inline@c --pass-arg=no-inline@d@e').noInline, [
    'a',
    'b',
    'c',
    'd@e',
  ]);
  for (const line of ['--zero-filled-memory --low-memory-unused', '-uim -lmu']) {
    assert.deepEqual([bound(line).zeroFilledMemory, bound(line).lowMemoryUnused], [true, true]);
  }
  assert.deepEqual([bound('-cw').zeroFilledMemory, bound('-cw').lowMemoryUnused], [false, false]);
  const levels = ['--optimize-level=3 --shrink-level=0', '-ol 2 -s 2', '-O3 -Os', '-O3 -O0'].map(
    (line) => bound(line).level,
  );
  assert.deepEqual(levels, ['O3', 'Oz', 'Os', undefined]);
});

test('the stand-in leaves to wasm-opt only the lines that ask for no optimized module', () => {
  for (const line of ['in -o out', 'in -o out -O0 --asyncify', 'in -Oz --print', 'in --print-function-map', '--help']) {
    assert.ok(isForWasmOptAlone(sorted(line, true)), line);
  }
  for (const line of [
    'in -o=out -O',
    '--output=out -Oz in',
    'in --goal raw',
    '- -Oz',
    'in -o in --optimize-stack-ir',
  ]) {
    assert.ok(!isForWasmOptAlone(sorted(line, true)), line);
  }
});

describe('through the command', { concurrency: 2 }, () => {
  test('a flag that wasm-opt does not know either is refused by name', async () => {
    const folder = folderWith({ 'in.wasm': plain });
    const { status, stderr } = await wasmfold(folder, ['in.wasm', '-o', 'out.wasm', '--vacuum', '--gaol=raw']);
    assert.deepEqual([status, stderr], [2, "wasmfold: unknown option '--gaol'; see --help\n"]);
    assert.deepEqual(readdirSync(folder), ['in.wasm']);
  });

  test('each of a repeated flag counts, and the report starts from the input', async () => {
    const input = await fault('repeated_flag');
    const { bytes, stdout } = await run(input, '--remove-exports=malloc --remove-exports=free -Oz --json');
    assert.deepEqual(Object.keys(exportsOf(bytes)), ['keep']);
    const { before, stages } = JSON.parse(stdout);
    assert.deepEqual([before.raw, stages[0].name], [input.length, 'requested']);
    assert.equal(
      stages.reduce((sum, { saved }) => sum + saved, 0),
      input.length - bytes.length,
    );
  });

  test("under a link of wasm-opt's name, names go and producers stay, and standard output is empty", async () => {
    const folder = folderWith({});
    symlinkSync(MAIN, join(folder, 'wasm-opt'));
    const launcher = [process.execPath, join(folder, 'wasm-opt')];
    assert.match((await wasmfold(folder, ['--version'], { launcher })).stdout, /^wasm-opt version \d{3} \(wasmfold /);
    const { stdout, module } = await run(plain, '-O2 --enable-reference-types', { launcher });
    assert.deepEqual([stdout, sectionNames(module)], ['', ['producers']]);
  });

  test('a module that standard output cannot hold is an error', async () => {
    const folder = folderWith({ 'in.wasm': await wat(`(module (@custom "large" "${'x'.repeat(5000)}"))`) });
    const script = 'trap "" XFSZ; ulimit -f 1; exec "$0" "$1" in.wasm -o - --no-cache > out.wasm';
    const [status, stderr] = await new Promise((resolve) => {
      execFile('sh', ['-c', script, process.execPath, MAIN], { cwd: folder }, (error, _, text) =>
        resolve([error?.code, text]),
      );
    });
    assert.equal(status, 2);
    assert.match(stderr, /cannot write standard output: the file is larger/);
  });
});
