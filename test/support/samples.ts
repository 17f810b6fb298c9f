/** Seeded numbers that favour the edges, where wrong folds show. */
import { floatBits, floatFrom } from '#src/analysis/arithmetic.js';
import { fromLanes, laneOf, SHAPES, type Shape, shapeOfType } from '#src/analysis/shapes.js';
import { type Instr, instr } from '#src/wasm/instr.js';
import { OPS, type Op } from '#src/wasm/ops.js';
import { V128 } from '#src/wasm/types.js';
import type { Random } from '../fuzz/random.js';

const FLOAT_EDGES = [
  0,
  1,
  2,
  3,
  5,
  0.5,
  0.75,
  1.5,
  2.5,
  0.1,
  2 ** 24,
  2 ** 31,
  2 ** 32,
  2 ** 63,
  2 ** 64,
  1e30,
  Infinity,
];

function sampleLane(random: Random, shape: Shape): bigint {
  const { bits, sign, mask } = shape;
  const power = 1n << BigInt(random.below(bits));
  if (!shape.isFloat) {
    const small = BigInt(random.below(random.pick([3, 9, 70])));
    return (
      random.pick([small, small, -small, power, power - 1n, -power, sign + small, sign - small, random.bits(bits)]) &
      mask
    );
  }
  const infinity = floatBits(shape, Infinity) as bigint;
  const edge = floatBits(shape, random.pick(FLOAT_EDGES)) as bigint;
  const nan = infinity | (power % (infinity & -infinity) || 1n);
  const size = random.pick([edge, edge, edge, edge + 1n, edge - 1n, nan, power, random.bits(bits)]);
  return (size & (sign - 1n)) | (random.percent(40) ? sign : 0n);
}

/** The unsigned bits of a value of `shape`. */
export function sample(random: Random, shape: Shape): bigint {
  return fromLanes(shape, () => sampleLane(random, shape));
}

/** Whether two results are the same, but for which NaN the engine chose. */
export function agree(shape: Shape, a: bigint | 'trap', b: bigint | 'trap'): boolean {
  if (a === b || a === 'trap' || b === 'trap' || !shape.isFloat) return a === b;
  return Array.from({ length: shape.lanes }).every((_, lane) =>
    Object.is(floatFrom(shape, laneOf(shape, a, lane)), floatFrom(shape, laneOf(shape, b, lane))),
  );
}

/** An instruction for each numeric op that does not touch memory and whose result Wasm defines. */
export const ARITHMETIC: readonly Instr[] = OPS.filter(
  (op) => op.shape && op.signature.params.length > 0 && op.width === 0 && op.feature !== 'relaxed-simd',
).map((op) => instr(op, 0, 0, op.immediate === 'v128' ? 0x001f100f0102030418191a1b05150515n : 0, 1));

export function operandsFor(op: Op, random: Random): bigint[] {
  const lanes = SHAPES[/_([if]\d+x\d+)/.exec(op.name)?.[1]] ?? op.shape;
  return op.signature.params.map((type) => sample(random, type === V128 ? lanes : shapeOfType(type)));
}

/** Whether any lane is a NaN. */
export function isNanOrTrap(shape: Shape, result: bigint | 'trap'): boolean {
  if (result === 'trap') return true;
  const lanes = Array.from({ length: shape.lanes }, (_, lane) => laneOf(shape, result, lane));
  return shape.isFloat && lanes.some((bits) => Number.isNaN(floatFrom(shape, bits)));
}
