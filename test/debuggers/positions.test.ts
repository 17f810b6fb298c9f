/** On compiler output of every kind: whatever can fail has a position. `WASM_FILES` lists other paths to check. */

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { basename, delimiter } from 'node:path';
import { test } from 'node:test';
import { optimizeWith } from '#src/optimize.js';
import { fixturePath } from '../support/fixtures.js';
import { failuresWithoutPosition, mapOfOffsets } from '../support/origins.js';

const FIXTURES = ['fresh/as-O0', 'fresh/cpp-O2', 'fresh/dart', 'traps/rust'].map((name) => fixturePath(`${name}.wasm`));

for (const path of process.env.WASM_FILES?.split(delimiter) ?? FIXTURES) {
  test(`every call and every instruction that can trap in ${basename(path)} has a position`, async (t) => {
    const input = readFileSync(path);
    const options = { inputSourceMap: mapOfOffsets(input), outputSourceMap: true, fallbacks: false, jobs: 1 };
    const { bytes, sourceMap } = await optimizeWith(input, options);
    const { checked, lost } = failuresWithoutPosition(bytes, sourceMap);
    t.diagnostic(`${checked - lost.length} of ${checked}`);
    assert.ok(checked > 100);
    assert.deepEqual(lost, []);
  });
}
