/** Source maps, line tables, symbol maps and build ids, through `optimize()`. */

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { customSectionsOf, withSectionsAppended } from '#src/debug/layout.js';
import { readPositions } from '#src/debug/read-positions.js';
import { writeMaps } from '#src/debug/write-maps.js';
import { optimize } from '#src/index.js';
import { optimizeWith } from '#src/optimize.js';
import { programOf } from '#src/program/program.js';
import { decodeModule } from '#src/wasm/decode-module.js';
import { encodeModule } from '#src/wasm/encode-module.js';
import { Random } from '../fuzz/random.js';
import { fault, fixture, fixtureBytes } from '../support/fixtures.js';
import { withoutCustomSections } from '../support/modules.js';
import { blamedLine, lineFinder, offsetsIn, symbolicated, tracesOf, trapProgram } from '../support/traps.js';
import { wat } from '../support/wat.js';

const c = trapProgram('c-O2');
const script = trapProgram('as');
const run = (bytes, options = {}) => optimizeWith(bytes, { fallbacks: false, effort: 'fast', ...options });
const buildIdOf = (bytes) => Buffer.from(customSectionsOf(bytes).get('build_id')).toString('hex');
const lineOf = (text: string) =>
  fixture('traps/traps.c')
    .split('\n')
    .findIndex((line) => line.includes(text)) + 1;

function withSection(bytes, name, edit) {
  const module = decodeModule(bytes);
  const customSections = module.customSections.map((each) =>
    each.name === name ? { ...each, bytes: edit(Uint8Array.from(each.bytes)) } : each,
  );
  return encodeModule({ ...module, customSections });
}

test('the code is the same with and without maps, and the stages still add up', async () => {
  const all = { outputSourceMap: true, outputSourceMapUrl: 'a.map', debugLines: true, symbolMap: true };
  const [plain, full] = [await run(c.bytes, { effort: 'normal' }), await run(c.bytes, { ...all, effort: 'normal' })];
  assert.deepEqual(full.bytes.subarray(0, plain.bytes.length), plain.bytes);
  assert.deepEqual(Object.keys(plain).sort(), ['bytes', 'report']);
  assert.deepEqual(full.report.warnings, []);
  assert.equal(Buffer.from(customSectionsOf(full.bytes).get('sourceMappingURL')).toString(), '\x05a.map');
  assert.equal(
    full.report.stages.reduce((size, { saved }) => size - saved, c.bytes.length),
    full.bytes.length,
  );
});

for (const name of ['c-O0', 'c-O2']) {
  test(`a trap in ${name} leads to the line that has it, with the folder that the DWARF names`, async () => {
    const { bytes, sourceMap } = await run(trapProgram(name).bytes, { outputSourceMap: true });
    const [offset] = offsetsIn(tracesOf(bytes)[17]);
    assert.equal(lineFinder(sourceMap)(offset), `/project/traps.c:${lineOf('sum / count')}`);
  });
}

test('a map keeps the sources of the input, which may be given parsed or with a byte order mark', async () => {
  const given = JSON.parse(script.map);
  const { sourceMap } = await optimize(script.bytes, { inputSourceMap: given, outputSourceMap: true, effort: 'fast' });
  const { sources, sourcesContent, sourceRoot } = JSON.parse(sourceMap);
  assert.deepEqual([sources, sourcesContent, sourceRoot], [given.sources, given.sourcesContent, given.sourceRoot]);
  const marked = await run(script.bytes, { inputSourceMap: `\uFEFF${script.map}\r\n`, outputSourceMap: true });
  assert.equal(marked.sourceMap, sourceMap);
});

test('the output, with its map or its line tables, can be optimized again', async () => {
  const first = await run(c.bytes, { outputSourceMap: true, debugLines: true, effort: 'normal' });
  const lines = (map, bytes) => tracesOf(bytes).map((trace) => blamedLine(symbolicated(map, trace)));
  for (const inputSourceMap of [first.sourceMap, undefined]) {
    const second = await run(first.bytes, { inputSourceMap, outputSourceMap: true });
    assert.deepEqual(lines(second.sourceMap, second.bytes), lines(c.bytes, c.bytes));
  }
});

test('a symbol map has the names that a stripped module has lost, at their new indices', async () => {
  const named = await run(c.bytes, { symbolMap: true, effort: 'normal' });
  const stripped = await run(c.bytes, { symbolMap: true, strip: true, effort: 'normal' });
  assert.equal(customSectionsOf(stripped.bytes).has('name'), false);
  assert.equal(stripped.symbolMap, named.symbolMap);
  const [, index] = /wasm-function\[(\d+)\]/.exec(tracesOf(stripped.bytes)[28]);
  assert.match(stripped.symbolMap, new RegExp(`^0:note$[^]*^${index}:depth$`, 'm'));
});

test('build_id changes with the code and with the earlier id, and the map names it', async () => {
  const input = fixtureBytes('faults/build_id.wasm');
  const idAfter = async (bytes, options = {}) => buildIdOf((await run(bytes, { effort: 'normal', ...options })).bytes);
  const id = await idAfter(input);
  assert.match(id, /^04(?!deadbeef)[\da-f]{8}$/);
  assert.equal(await idAfter(input, { keepDebugInfo: true }), id);
  assert.equal(await idAfter(input, { strip: true }), id);
  assert.notEqual(await idAfter(input, { without: ['module'] }), id);
  assert.notEqual(await idAfter(withSection(input, 'build_id', (bytes) => bytes.with(1, 0))), id);
  const map = JSON.parse((await run(input, { effort: 'normal', outputSourceMap: true })).sourceMap);
  assert.equal(map.x_wasmfold.buildId, id.slice(2));
  assert.equal(map.debugId, `${id.slice(0, 8)}-${id.slice(8)}00-0000-0000-000000000000`);
});

test("a map's debugId is what Sentry takes from the output's build_id", async () => {
  const { bytes, sourceMap } = await run(await fault('sentry_debug_id'), { outputSourceMap: true });
  assert.equal(JSON.parse(sourceMap).debugId.replaceAll('-', ''), buildIdOf(bytes).slice(0, 32));
});

test('a malformed build_id is dropped with a warning', async () => {
  const { bytes, report } = await run(await wat('(module (func) (@custom "build_id" "\\09ab"))'));
  assert.equal(customSectionsOf(bytes).has('build_id'), false);
  assert.match(report.warnings.join(), /malformed build_id/);
});

test('keepDebugInfo still leaves the module alone, and gives the maps of it as it is', async () => {
  const options = { keepDebugInfo: true, outputSourceMap: true, outputSourceMapUrl: 'a.map' };
  const { bytes, sourceMap, report } = await run(c.bytes, options);
  assert.ok(c.bytes.equals(bytes));
  assert.match(report.warnings.join(), /left unchanged.*no line tables or link were added/);
  assert.match(lineFinder(sourceMap)(offsetsIn(tracesOf(bytes)[0])[0]), new RegExp(`:${lineOf('case 0:')}$`));
});

const editedMap = (changes) => JSON.stringify({ ...JSON.parse(script.map), ...changes });
for (const [inputSourceMap, cause] of [
  [script.map.slice(0, 100), 'it is not JSON'],
  ['null', 'not a source map of version 3'],
  [editedMap({ mappings: 7 }), 'lacks mappings'],
  [editedMap({ mappings: 'AA!A' }), 'not base64 VLQ'],
  [editedMap({ mappings: 'AAAA;AACA' }), 'several lines'],
  [editedMap({ sources: [] }), 'names source'],
  [editedMap({ mappings: 'gggEAAA' }), 'outside the code'],
  [
    editedMap({ x_wasmfold: { buildId: 'ab', functions: [], merged: [], frames: [], inlined: [] } }),
    'another build, ab',
  ],
]) {
  test(`a damaged source map is named, and the module is optimized: ${cause}`, async () => {
    const { bytes, report } = await run(script.bytes, { inputSourceMap, outputSourceMap: true });
    assert.equal(report.warnings.length, 1);
    assert.match(report.warnings[0], new RegExp(`^could not use the source map: .*${cause}`));
    assert.ok(withoutCustomSections(bytes).length < withoutCustomSections(script.bytes).length);
  });
}

for (const [section, edit, cause] of [
  ['.debug_line', (bytes) => bytes.subarray(0, 90), '.debug_line ends too early'],
  ['.debug_line', (bytes) => bytes.with(4, 9), '.debug_line has the unknown version 9'],
  ['.debug_line', (bytes) => bytes.fill(0xff, 0, 4), '.debug_line is in the 64-bit format'],
  ['.debug_line_str', (bytes) => bytes.subarray(0, 1), '.debug_line_str ends too early'],
]) {
  test(`damaged DWARF is named, and the module is optimized: ${cause}`, async () => {
    const { bytes, report } = await run(withSection(c.bytes, section, edit), { debugLines: true });
    assert.deepEqual(
      report.warnings.map((text) => text.startsWith(`could not use the DWARF: ${cause}`)),
      [true],
    );
    assert.deepEqual(bytes, (await run(c.bytes)).bytes);
  });
}

test('damage to the units of the DWARF loses the inlined calls, and keeps the lines', async () => {
  const frames = async (input) => {
    const { bytes, sourceMap, report } = await run(input, { outputSourceMap: true });
    return [symbolicated(sourceMap, tracesOf(bytes)[21]).map((frame) => /at (\w+)/.exec(frame)[1]), report.warnings];
  };
  assert.deepEqual(await frames(c.bytes), [['scaled', 'in_thousands', 'trap'], []]);
  assert.deepEqual(await frames(withSection(c.bytes, '.debug_abbrev', (bytes) => bytes.subarray(0, 9))), [
    ['trap'],
    ['could not use the units of the DWARF: .debug_abbrev ends too early'],
  ]);
});

test('no change to one byte of the DWARF makes reading or writing it fail', () => {
  for (const { bytes } of [c, trapProgram('c-O0')]) {
    const input = Uint8Array.from(bytes);
    const module = decodeModule(input);
    const program = programOf(module, input);
    const sections = module.customSections.filter(({ name }) => name.startsWith('.debug_'));
    const random = new Random(1);
    let warnings = 0;
    for (let round = 0; round < 100; round++) {
      const section = sections[round % sections.length].bytes;
      const at = random.below(section.length);
      const earlier = section[at];
      section[at] = random.below(256);
      const positions = readPositions(module, input, undefined, () => warnings++);
      const output = writeMaps(program, input, positions, { outputSourceMap: true, debugLines: true });
      assert.ok(WebAssembly.validate(output.bytes));
      section[at] = earlier;
    }
    assert.ok(warnings > 0);
  }
});

test('DWARF that points past the code is from another build', async () => {
  const dwarf = [...customSectionsOf(c.bytes)].filter(([name]) => name.startsWith('.debug_'));
  const input = withSectionsAppended(await wat('(module (func (export "f")))'), new Map(dwarf));
  assert.match((await run(input, { outputSourceMap: true })).report.warnings.join(), /belongs to another build/);
});

test('where there can be no positions, a warning says why', async () => {
  const warnings = async (bytes) => (await run(bytes, { debugLines: true })).report.warnings.join();
  assert.match(await warnings(await wat('(module (func))')), /the input has no source positions/);
  assert.match(await warnings(await wat('(component (core module))')), /since the input is a component/);
});
