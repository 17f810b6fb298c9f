/**
 * Exact ways to write a constant in fewer bytes than its own instruction takes.
 *
 *   f64.const 1   →   i32.const 1; f64.convert_i32_s
 */
import { instrSize } from '../../wasm/encode-code.js';
import { type Instr, instr, plain } from '../../wasm/instr.js';
import { O, op } from '../../wasm/ops.js';

const view = new DataView(new ArrayBuffer(8));
const SHORTEST_ROTATION = 5;

const i32 = (value: number | bigint): Instr => instr(O.i32Const, 0, 0, Number(BigInt.asIntN(32, BigInt(value))));
const i64 = (value: number | bigint): Instr => instr(O.i64Const, 0, 0, BigInt.asIntN(64, BigInt(value)));
const named = (name: string): Instr => plain(op(name));

export function codeSize(code: readonly Instr[]): number {
  return code.reduce((size, each) => size + instrSize(each), 0);
}

/** A rotation of a small number gives any constant whose bits are mostly one run of zeros or of ones. */
function rotated(value: bigint, width: 32 | 64): Instr[] {
  const bits = BigInt.asUintN(width, value);
  let best = { turn: 0, magnitude: 1n << 64n, source: 0n };
  for (let turn = 1; turn < width; turn++) {
    const source = BigInt.asIntN(width, (bits >> BigInt(turn)) | (bits << BigInt(width - turn)));
    const magnitude = source < 0n ? ~source : source;
    if (magnitude < best.magnitude) best = { turn, magnitude, source };
  }
  const constant = width === 32 ? i32 : i64;
  return [constant(best.source), constant(best.turn), named(`i${width}.rotl`)];
}

function converted(type: 'f32' | 'f64', value: number): Instr[][] {
  if (Object.is(value, -0)) return [[i32(0), named(`${type}.convert_i32_s`), named(`${type}.neg`)]];
  if (value === (value | 0)) return [[i32(value), named(`${type}.convert_i32_s`)]];
  return value === value >>> 0 ? [[i32(value), named(`${type}.convert_i32_u`)]] : [];
}

function splats(bits: bigint): Instr[][] {
  return [8, 16, 32, 64].flatMap((width) => {
    const lane = BigInt.asUintN(width, bits);
    if (bits !== (lane * ((1n << 128n) - 1n)) / ((1n << BigInt(width)) - 1n)) return [];
    const scalar = width === 64 ? i64(lane) : i32(BigInt.asIntN(width, lane));
    return [[...shortestForm(scalar), named(`i${width}x${128 / width}.splat`)]];
  });
}

function otherForms({ op: kind, constant }: Instr): Instr[][] {
  const bits = BigInt(constant);
  if (kind === O.v128Const) return splats(bits);
  if (kind === O.i32Const) return [rotated(bits, 32)];
  if (kind === O.i64Const) {
    return bits >> 32n === 0n ? [[i32(bits), named('i64.extend_i32_u')], rotated(bits, 64)] : [rotated(bits, 64)];
  }
  view.setBigInt64(0, bits);
  if (kind === O.f32Const) return converted('f32', view.getFloat32(4));
  const value = view.getFloat64(0);
  view.setFloat32(0, value);
  const promoted = [instr(O.f32Const, 0, 0, view.getInt32(0)), named('f64.promote_f32')];
  return Math.fround(value) === value ? [...converted('f64', value), promoted] : converted('f64', value);
}

export function shortestForm(constant: Instr): Instr[] {
  if (constant.op !== O.f32Const && instrSize(constant) <= SHORTEST_ROTATION) return [constant];
  return otherForms(constant).reduce((best, form) => (codeSize(form) < codeSize(best) ? form : best), [constant]);
}
