/** Constants from the edges of each type, and near relations of earlier ones, since folds ask for both. */
import type { Bits } from '#src/wasm/instr.js';
import { F32, F64, I32, I64, V128, type ValType } from '#src/wasm/types.js';
import type { Random } from '../random.js';

export const EDGE_FLOATS = [
  ...[0, 1, 2, 0.5, 1.5, 3, 0.1, 255, 2 ** 24, 2 ** 31, 2 ** 32, 2 ** 53, 2 ** 63, 2 ** -149, 1e38, Infinity].flatMap(
    (each) => [each, -each],
  ),
  Number.NaN,
];

const view = new DataView(new ArrayBuffer(8));

export class Constants {
  private last = 1n;

  constructor(private readonly random: Random) {}

  of(type: ValType): Bits {
    if (type === I32) return Number(BigInt.asIntN(32, this.integer(32)));
    if (type === I64) return BigInt.asIntN(64, this.integer(64));
    if (type === F32) return Number(BigInt.asIntN(32, this.float(32)));
    if (type === F64) return BigInt.asIntN(64, this.float(64));
    return type === V128 ? this.vector() : 0;
  }

  private integer(width: number): bigint {
    const { random, last } = this;
    const power = 1n << BigInt(random.percent(50) ? random.below(width) : random.pick([7, 8, 15, 16, 31, width - 1]));
    this.last = random.choose(
      [6, () => BigInt(random.pick([0, 0, 1, 1, -1, 2]))],
      [4, () => BigInt(random.between(-3, 12))],
      [2, () => BigInt(random.pick([8, 16, 24, 31, 32, 33, width - 1, width]))],
      [4, () => random.pick([power, power - 1n, -power, power + 1n])],
      [4, () => random.pick([last, last, -last, ~last, last + 1n, last - 1n, (1n << (last & 63n)) - 1n])],
      [1, () => random.bits(width)],
    );
    return this.last;
  }

  private float(width: number): bigint {
    const { random } = this;
    const signallingNaN = width === 32 ? 0x7fa00001n : 0x7ff4000000000001n;
    if (random.percent(10)) return random.percent(50) ? signallingNaN : random.bits(width);
    const number = random.pick(EDGE_FLOATS);
    if (width === 32) view.setFloat32(0, number);
    else view.setFloat64(0, number);
    return view.getBigUint64(0) >> BigInt(64 - width);
  }

  private vector(): bigint {
    const width = this.random.pick([8, 16, 32, 64]);
    const floats = width >= 32 && this.random.percent(30);
    const splat = this.random.percent(60);
    let bits = 0n;
    let lane = 0n;
    for (let filled = 0; filled < 128; filled += width) {
      if (filled === 0 || !splat) lane = BigInt.asUintN(width, floats ? this.float(width) : this.integer(width));
      bits = (bits << BigInt(width)) | lane;
    }
    return bits;
  }
}
