/** The folds of `fixtures/cases` with other constants, widths and operand orders, through every stage. */
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { SHAPES } from '#src/analysis/shapes.js';
import { parseRule } from '#src/combine/language/syntax.js';
import { Typer } from '#src/combine/language/typing.js';
import { optimizeWith } from '#src/optimize.js';
import { decodeModule } from '#src/wasm/decode-module.js';
import { encodeBody } from '#src/wasm/encode-code.js';
import { encodeModule } from '#src/wasm/encode-module.js';
import { instr, plain } from '#src/wasm/instr.js';
import { O } from '#src/wasm/ops.js';
import { HOST } from '../support/engine.js';
import { codeOf } from '../support/witness.js';

const VARIANTS = {
  'i32 i64': [
    'y + (1 + (77 ^ (x | -78))) => y - (x & 77)',
    '(x & 6 ^ 7) + y => y - (x | -7)',
    '~x + 1000 => 999 - x',
    '(x & 0xffff ^ 0x8000) - 0x8000 => extend16_s(x)',
    '~((1 << n) - 1) & x => -1 << n & x',
    'sel(x <s 0, -16, 0) | x >>u N - 4 => x >>s N - 4',
    '(x >>u N - 12) - sel(x >s -1, 0, 4096) => x >>s N - 12',
    '(x >>u N - 8) + sel(x >=s 0, 0, -256) => x >>s N - 8',
    '(x >>u N - ((y & 7) + 2)) + sel(x <s 0, -1 << (y & 7) + 2, 0) => x >>s N - 2 - (y & 7)',
    '(y & x) + (x | y) => x + y',
    'x /u 7 %u 9 * 7 + x %u 7 => x %u 63',
    'x %u 10 + x /u 10 %u 8 * 10 => x %u 80',
    'x %u 16 + x /u 16 %u 5 * 16 => x %u 80',
    'x %u 8 + x /u 8 %u 4 * 8 => x & 31',
    'x %s 10 + x /s 10 %s 6 * 10 => x %s 60',
    '(y + x) - sel(y >=s x, y, x) => min_s(x, y)',
    'sel(y <u x, x - y, 0) + y => max_u(x, y)',
    '~x - ~y => y - x',
    'N - popcnt(~x) => popcnt(x)',
    'popcnt(x & 15) + popcnt(x & 48) => popcnt(x & 63)',
    'x * x - y * y => (x + y) * (x - y)',
    '(1 << n) * x => x << n',
    '-x * -y => x * y',
    '(x - 4) * 6 + 30 => x * 6 + 6',
    '(x + 5) * 8 + 2 => (x << 3) + 42',
    'x - x /u 10 * 10 => x %u 10',
    'x - x /s 7 * 7 => x %s 7',
    'x - x /s 8 * 8 => x %s 8',
    'x - x /u 8 * 8 => x & 7',
    'x /s 4 /s 6 => x /s 24',
    'x /u 4 /u 6 => x /u 24',
    '(x & 255) * 40 /u 10 => (x & 255) << 2',
    '(x & 255) * 8 /u 24 => (x & 255) /u 3',
    '(x >>s 20) * 12 /s 4 => (x >>s 20) * 3',
    '(x >>s 20) * 16 /s 8 => x >>s 20 << 1',
    '(x >>s 20) * 3 /s 15 => (x >>s 20) /s 5',
    '(x - x %u 10) /u 10 => x /u 10',
    '(x - x %u 16) /u 16 => x >>u 4',
    'x %u 60 %u 10 => x %u 10',
    'x %u 48 %u 16 => x & 15',
    'x %s 60 %s 4 => x %s 4',
    'x %u sel(c, 16, 64) => x & sel(c, 15, 63)',
    '(x >>u 1) %s 64 => x >>u 1 & 63',
    '(x << 4) /s 16 => x << 4 >>s 4',
    '1 %u (x | 2) => 1',
    'sel(c, x * z, x * z * y) => x * z * sel(c, 1, y)',
    'sel(y <s z, x - 1, x) => x - wide(y <s z)',
    'sel(y <s z, x, x + 1) => x + wide(y >=s z)',
    'sel(y == z, 8, 7) => wide(y == z) + 7',
    'sel(x != 0, ctz(x), N) => ctz(x)',
    'sel(x & 8 != 0, y | 8, y) => y | x & 8',
    'sel(x & 64 == 0, 0, 64) => x & 64',
    'sel(x >s -1, 0, -1) => x >>s N - 1',
    'sel(x != y, x, y) => x',
    'max_s(max_s(x, 10), 20) => max_s(x, 20)',
    'sel(max_u(x, 5) <u 9, 9, max_u(x, 5)) => max_u(x, 9)',
    'max_u(y, min_u(x, y)) => y',
    'abs(abs(x)) => abs(x)',
    'sel(c, x - 9, x + 9) => x + sel(c, -9, 9)',
    '(x >s 47) & (x <s 58) => x - 48 <u 10',
    '(x >=u 200) | (100 >u x) => x - 100 >u 99',
    'x >>u 9 | x << N - 9 => rotr(x, 9)',
    'x << (n & N - 1) | x >>u (-n & N - 1) => rotl(x, n)',
  ],
  i64: [
    'wrap(zext(a) >>u 11 | zext(a) << 21) => rotr(a, 11)',
    'wrap(x * sext(a)) => wrap(x) * a',
    'wrap(clz(zext(a)) - 32) => clz(a)',
    'zext(wrap(x) & 4095 ^ 5) => x & 4095 ^ 5',
    'x << zext(wrap(y) & 63) => x << y',
    'zext(a) /u zext(b) => zext(a /u b)',
    'wrap(sext(a) /s 10) => a /s 10',
    'zext((a & 255) + 7) + 3 => zext(a & 255) + 10',
    'sext((a >>s 3) - 9) + 9 => sext(a >>s 3)',
    'sext(i32.load16_s(p, 0)) => load16_s(p, 0)',
    'load(p & 0xff, 0) & 0xffff => load16_u(p & 0xff, 0)',
  ],
  'f32 f64': [
    'float(bits(y) & MIN | MAX & bits(x)) => copysign(x, y)',
    'y * -x + z => z - y * x',
    'x - -y / z => x + y / z',
    '-(3 * x) => x * -3',
    'abs(x) / abs(y) => abs(x / y)',
    '1 * sqrt(x) => sqrt(x)',
    '2 * x => x + x',
    'min(y, x) + max(x, y) => x + y',
    '-sel(c, x, -y) => sel(c, -x, y)',
    '6 / sel(c, 2, 3) => sel(c, 3, 2)',
    'convert_i32_s(a & 255) + convert_i32_s(b & 255) => convert_i32_s((a & 255) + (b & 255))',
    'i32.trunc_f32_s(f32.convert_i32_u(a & 255)) => a & 255',
    'demote(floor(promote(f32.add(x, y)))) => f32.floor(f32.add(x, y))',
    'demote(1.5 / promote(x)) => f32.div(1.5, x)',
  ],
  'i8x16 i16x8 i32x4': [
    '(x + z) - (z + y) => x - y',
    'bitselect(y, x, x >u y) => min_u(x, y)',
    '(x + y) - min_s(y, x) => max_s(x, y)',
    'x << 2 << 3 => x << 5',
    '~x + 5 => 4 - x',
  ],
  'i8x16 i16x8': ['y + min_u(~y, x) => add_sat_u(x, y)', 'sub_sat_u(x, y) + y => max_u(x, y)'],
};

function functionsOf(text: string, shape: string) {
  const { pattern, replacement } = parseRule(text);
  const typer = new Typer(SHAPES[shape]);
  const result = typer.shapeOf(pattern);
  const [input, wanted] = [pattern, replacement].map((side) => {
    const code = codeOf(typer.term(side, result), [], ({ slot }) => [instr(O.localGet, slot)]);
    return encodeBody({ locals: [], code: [...code, plain(O.end)] });
  });
  assert.equal(typer.misfit, undefined, text);
  const signature = { params: typer.variables.map(({ type }) => type), results: [result.type] };
  return { name: `${shape} ${text}`, signature, input, wanted };
}

test('each variant comes out no larger than its folded form', async () => {
  const functions = Object.entries(VARIANTS).flatMap(([shapes, texts]) =>
    shapes.split(' ').flatMap((shape) => texts.map((text) => functionsOf(text, shape))),
  );
  // One function is there twice, in its folded form too, so that the module has the sign extensions.
  const extension = functions.find(({ name }) => name.includes('extend16_s'));
  const all = [...functions, { ...extension, name: 'extension', input: extension.wanted }];
  const input = encodeModule({
    ...HOST,
    types: all.map(({ signature }, at) => ({ ...HOST.types[0], ...signature, groupStart: at })),
    functions: all.map((_, at) => at),
    bodies: all.map((each) => each.input),
    exports: all.map(({ name }, index) => ({ name, kind: 'func', index })),
  });
  const { bodies, exports } = decodeModule((await optimizeWith(input, { goal: 'raw', fallbacks: false })).bytes);
  const sizeOf = (name: string): number => bodies[exports.find((each) => each.name === name).index].length;
  const misses = functions.filter(({ name, wanted }) => sizeOf(name) > wanted.length);
  assert.deepEqual(
    misses.map(({ name, wanted }) => `${name}: ${sizeOf(name)} bytes, not ${wanted.length}`),
    [],
  );
});
