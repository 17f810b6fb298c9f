import assert from 'node:assert/strict';
import { test } from 'node:test';
import { floatFrom } from '#src/analysis/arithmetic.js';
import { constantBits, shapeOfType } from '#src/analysis/shapes.js';
import { optimizeWith } from '#src/optimize.js';
import { decodeModule } from '#src/wasm/decode-module.js';
import { encodeModule } from '#src/wasm/encode-module.js';
import { featuresOf } from '#src/wasm/features.js';
import { functionType, type Module } from '#src/wasm/module.js';
import { Random } from '../fuzz/random.js';
import { fixture, fixturesIn } from '../support/fixtures.js';
import { exportsOf } from '../support/modules.js';
import { sample } from '../support/samples.js';
import { wat } from '../support/wat.js';

const SIZES = JSON.parse(fixture('cases/sizes.json'));
const CALLS = 300;

const optimized = async (bytes, options = {}) =>
  (await optimizeWith(bytes, { goal: 'raw', fallbacks: false, ...options })).bytes;

function outcome(func, args) {
  try {
    return func(...args);
  } catch (error) {
    if (error instanceof WebAssembly.RuntimeError) return 'trap';
    throw error;
  }
}

function argument(type, bits) {
  const shape = shapeOfType(type);
  return shape.isFloat ? floatFrom(shape, bits) : constantBits(type, bits);
}

/** Every mix of a few extremes, then random inputs. */
function inputs(params) {
  const random = new Random(1);
  const extremes = ({ mask, sign }) => [0n, 1n, mask, sign, sign - 1n, 0x7fa00000n, 0x20000020000001n & mask];
  let rows = [[]];
  for (const type of params.slice(0, 3)) {
    rows = rows.flatMap((row) => extremes(shapeOfType(type)).map((bits) => [...row, bits]));
  }
  return [...rows, ...Array.from({ length: CALLS }, () => [])].map((row) =>
    params.map((type, at) => argument(type, row[at] ?? sample(random, shapeOfType(type)))),
  );
}

function assertSameBehaviour(before: Uint8Array, after: Uint8Array) {
  const module = decodeModule(before);
  const [expected, actual] = [before, after].map((bytes) => exportsOf(bytes));
  for (const { name, index } of module.exports) {
    for (const args of inputs(functionType(module, index).params)) {
      const [wanted, found] = [expected, actual].map((side) => outcome(side[name], args));
      if (!Object.is(wanted, found)) assert.fail(`${name}(${args.join(', ')}) gives ${found}, not ${wanted}`);
    }
  }
}

function only(module: Module, names: string[]): Module {
  const kept = names.map((name) => module.exports.find((each) => each.name === name));
  return {
    ...module,
    functions: kept.map(({ index }) => module.functions[index]),
    bodies: kept.map(({ index }) => module.bodies[index]),
    exports: kept.map((each, index) => ({ ...each, index })),
    customSections: [],
  };
}

function bodyOf(bytes: Uint8Array, name: string): Uint8Array {
  const { bodies, exports } = decodeModule(bytes);
  return bodies[exports.find((each) => each.name === name).index];
}

const GROUPS = fixturesIn('cases').flatMap((file) => /^(?!unsound\.)(.*)\.wat$/.exec(file)?.[1] ?? []);

for (const group of GROUPS) {
  test(`each ${group} case reaches the wanted size and keeps its behaviour`, async () => {
    const module = decodeModule(await wat(fixture(`cases/${group}.wat`)));
    const misses = [];
    for (const name of module.exports.flatMap((each) => /^(.*)\.want$/.exec(each.name)?.[1] ?? [])) {
      assert.ok(name in SIZES, `${name} has no size in fixtures/cases/sizes.json`);
      // We never add a feature, so a case that wants a new one is optimized beside the function that uses it.
      const [alone, paired] = [[name], [name, `${name}.want`]].map((names) => only(module, names));
      const before = encodeModule(featuresOf(paired).size > featuresOf(alone).size ? paired : alone);
      const after = await optimized(before);
      assertSameBehaviour(before, after);
      const size = bodyOf(after, name).length;
      if (size > SIZES[name].want) misses.push(`${name}: ${size} bytes, not ${SIZES[name].want}`);
    }
    assert.deepEqual(misses, []);
  });
}

test('no function that invites a wrong fold changes its behaviour', async () => {
  const before = await wat(fixture('cases/unsound.wat'));
  assertSameBehaviour(before, await optimized(before, { without: ['keep-smaller'] }));
});

const MIN = -(2 ** 31);
/** The results that the comment at the head of each file gives, as `[function, arguments, result]`. */
const EXPECTED_RESULTS = {
  features_without_section: [
    ['spread', [1], 16843009],
    ['clamp', [1e30], 2 ** 31 - 1],
  ],
  float_identity_bits: [
    ['plus_zero', [MIN], 0],
    ...['minus_zero', 'times_one', 'times_m1'].map((name) => [name, [0x7fa00000], 1]),
  ],
  guarded_trap_not_select: [
    ['peek', [-4], 17],
    ['ratio', [9, 0], -1],
  ],
  neg_add_operand_order: [
    ['int', [5], 13],
    ['flt', [5], 13],
  ],
  no_new_features: [
    ['narrow', [200], -56],
    ['via', [0, 4], 5],
  ],
  range_check_merge: [
    ['outside', [-1], 1],
    ['outside', [99], 0],
    ['outside', [100], 1],
  ],
  round_trip_no_growth: [
    ['mix', [7, 2], 14],
    ['under', [3], 6],
  ],
  shift_pair_not_sign_extend: [
    ['uneven', [1], 16],
    ['wrapped', [128], -128],
    ['wide', [1n], 256n],
  ],
  signed_div_rem_edges: [
    ['by_min', [MIN], 1],
    ['rem8', [-3], -3],
    ['div8', [-3], 0],
    ['rem_m1', [MIN], 0],
    ['div_m1', [MIN], 'trap'],
  ],
  sub_compare_wraps: [
    ['below', [MIN, 1], 0],
    ['above', [2 ** 31 - 1, -1], 0],
  ],
};

for (const file of fixturesIn('regressions')) {
  test(`regression ${file}`, async () => {
    const before = await wat(fixture(`regressions/${file}`));
    const after = await optimized(before);
    const exports = exportsOf(after);
    for (const [name, args, result] of EXPECTED_RESULTS[file.replace('.wat', '')] ?? []) {
      assert.equal(outcome(exports[name], args), result, `${name}(${args})`);
    }
    assertSameBehaviour(before, after);
    assert.ok(after.length <= before.length);
    const allowed = featuresOf(decodeModule(before));
    for (const feature of featuresOf(decodeModule(after))) assert.ok(allowed.has(feature), feature);
  });
}

test('two bounds from zero become one unsigned test', async () => {
  const after = await optimized(await wat(fixture('regressions/range_check_merge.wat')));
  const mostBytes = { outside: 8, inside: 8, branches: 19 };
  for (const [name, most] of Object.entries(mostBytes)) assert.ok(bodyOf(after, name).length <= most, name);
});
