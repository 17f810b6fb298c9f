/** Each option of wasm-opt binds our stages, cannot matter to them, or is refused. */
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { warningsOf } from '#src/cli/wasm-opt/bindings.js';
import { optionsOfLine, sortFlags } from '#src/cli/wasm-opt/flags.js';
import { WASM_OPT_OPTIONS } from '#src/cli/wasm-opt/option-table.js';
import { flagsOfWasmOpt } from '#src/cli/wasm-opt/process.js';
import { refuseUnknownFlags } from '#src/cli/wasm-opt/route.js';
import { COUNTERPARTS, PART_OF_PACKING } from '#src/cli/wasm-opt/skipped-passes.js';
import { settingsFrom } from '#src/options.js';
import { refuseUnknownPasses } from '#src/pipeline/pass-names.js';
import { fault } from '../support/fixtures.js';
import { exportsOf } from '../support/modules.js';
import { run, STAND_IN } from '../support/wasm-opt.js';

const sorted = (line) => sortFlags(line.split(' '), {}, true);
const settingsOf = (line) => settingsFrom(optionsOfLine(sorted(line), true));
const withRoles = (isWanted) => [...WASM_OPT_OPTIONS].filter(([, { role }]) => isWanted(role));

describe("wasm-opt's options", () => {
  test('are each in the table, which has no others', () => {
    assert.deepEqual([...WASM_OPT_OPTIONS.keys()].sort(), [...flagsOfWasmOpt()].sort());
  });

  test('change our settings exactly if the table says that they bind', () => {
    const values = { '--skip-pass': 'inlining', '--pass-arg': 'no-inline@f' };
    const unbound = JSON.stringify(settingsOf('in.wasm'));
    for (const [spelling, { name, role }] of withRoles((role) => role !== 'own')) {
      const binds = JSON.stringify(settingsOf(`${spelling}=${values[name] ?? 1}`)) !== unbound;
      assert.equal(binds, role.startsWith('binds'), spelling);
    }
  });

  test('are refused by name where wasmfold cannot take part', () => {
    for (const [spelling] of withRoles((role) => role === 'refused')) {
      assert.throws(() => refuseUnknownFlags(sorted(spelling)), new RegExp(`cannot take ${spelling}:`));
    }
  });

  test('get a warning if only another release has them', () => {
    const { foreign } = sorted('--jspi -pa jspi-imports@a -pa asyncify-imports@b -pa no-inline@c --asyncify');
    assert.deepEqual(
      warningsOf(foreign).map((warning) => /know (\S+),/.exec(warning)[1]),
      ['jspi', 'jspi-imports'],
    );
  });

  test('limit inlining by the last value given, in either spelling', () => {
    const { inlineLimits } = settingsOf('-aimfs 9 --always-inline-max-function-size=0 -fimfs=5 -ocimfs -1 -imcbs 300');
    assert.deepEqual(inlineLimits, { always: 0, flexible: 5, oneCaller: 2 ** 32 - 1, combinedBytes: 300 });
  });

  test('skip passes that exist on both sides', () => {
    const theirs = [...Object.values(COUNTERPARTS).flat(), ...PART_OF_PACKING];
    for (const pass of theirs) assert.ok(WASM_OPT_OPTIONS.has(`--${pass}`), pass);
    const settings = settingsOf(theirs.map((pass) => `-sp ${pass}`).join(' '));
    assert.deepEqual([settings.skipPasses, settings.without], [Object.keys(COUNTERPARTS), ['pack']]);
    refuseUnknownPasses(settings);
  });

  test("--fast-math changes no rounding under the stand-in, as wasmfold's own may", async () => {
    const input = await fault('fast_math_division');
    const resultsUnder = async (launcher) => {
      const { tenth, rows } = exportsOf((await run(input, '--traps-never-happen --fast-math -O3', { launcher })).bytes);
      return [tenth(3), rows(49)];
    };
    assert.deepEqual(await Promise.all([STAND_IN, undefined].map(resultsUnder)), [
      [0.3, 1],
      [3 * 0.1, 0],
    ]);
  });
});
