/** Runs one vector instruction on constants. Operands and results are unsigned bits. */
import type { Instr } from '../wasm/instr.js';
import { isShift, type Op } from '../wasm/ops.js';
import { convert, operationOf, saturate, signed } from './arithmetic.js';
import { fromLanes, laneOf, type Shape } from './shapes.js';

/** Gives a lane of the result. A comparison gives a boolean, and a NaN is undefined. */
type LaneAt = (lane: number) => bigint | boolean | undefined;

function lanesOf(shape: Shape, vector: bigint): bigint[] {
  return Array.from({ length: shape.lanes }, (_, lane) => laneOf(shape, vector, lane));
}

/** For an op that names the shape of its operands, such as `i32x4.extmul_high_i16x8_s`. */
function reshaping(op: Op, to: Shape, a: bigint, b: bigint): LaneAt {
  const from = op.source as Shape;
  const first = op.modifiers.includes('high') ? to.lanes : 0;
  const read = (vector: bigint, lane: number): bigint =>
    op.isSigned ? signed(from, laneOf(from, vector, lane)) : laneOf(from, vector, lane);
  const product = (lane: number): bigint => read(a, lane) * read(b, lane);
  switch (op.stem) {
    case 'extend':
      return (lane) => read(a, first + lane);
    case 'extmul':
      return (lane) => product(first + lane);
    case 'extadd':
      return (lane) => read(a, 2 * lane) + read(a, 2 * lane + 1);
    case 'dot':
      return (lane) => product(2 * lane) + product(2 * lane + 1);
    case 'narrow':
      return (lane) => saturate(to, signed(from, laneOf(from, a | (b << 128n), lane)), op.isSigned === true);
    default:
      return (lane) => (lane < from.lanes ? convert(op, to, from, laneOf(from, a, lane)) : 0n);
  }
}

function laneByLane({ op, lane: chosen, constant }: Instr, shape: Shape, a: bigint, b: bigint): LaneAt {
  const { verb } = op;
  switch (verb) {
    case 'splat':
      return () => a;
    case 'replace_lane':
      return (lane) => (lane === chosen ? b : laneOf(shape, a, lane));
    case 'shuffle':
      return (lane) => laneOf(shape, a | (b << 128n), Number(laneOf(shape, constant as bigint, lane)));
    case 'swizzle':
      return (lane) => laneOf(shape, a, Number(laneOf(shape, b, lane)));
  }
  const operation = operationOf(shape, verb);
  if (!operation) return reshaping(op, shape, a, b);
  return (lane) => operation(shape, laneOf(shape, a, lane), isShift(op) ? b : laneOf(shape, b, lane));
}

/** Undefined if it computes a NaN. The instruction must not be relaxed. */
export function evaluateVector(
  what: Instr,
  shape: Shape,
  a: bigint,
  b: bigint,
  c: bigint,
): bigint | boolean | undefined {
  switch (what.op.verb) {
    case 'extract_lane_s':
      return signed(shape, laneOf(shape, a, what.lane));
    case 'extract_lane_u':
    case 'extract_lane':
      return laneOf(shape, a, what.lane);
    case 'any_true':
      return a !== 0n;
    case 'all_true':
      return !lanesOf(shape, a).includes(0n);
    case 'bitmask':
      return lanesOf(shape, a).reduceRight((mask, lane) => (mask << 1n) | BigInt(lane >= shape.sign), 0n);
    case 'bitselect':
      return (a & c) | (b & ~c);
  }
  const laneAt = laneByLane(what, shape, a, b);
  const lanes = Array.from({ length: shape.lanes }, (_, lane) => laneAt(lane));
  if (lanes.includes(undefined)) return undefined;
  return fromLanes(shape, (lane) => (lanes[lane] === true ? -1n : BigInt(lanes[lane] as bigint | false)));
}
