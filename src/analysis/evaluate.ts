/** Runs one instruction on constants, bit for bit as an engine does. */
import type { Bits, Instr } from '../wasm/instr.js';
import { O } from '../wasm/ops.js';
import type { Signature } from '../wasm/types.js';
import { convert, operationOf } from './arithmetic.js';
import { evaluateVector } from './evaluate-vector.js';
import { constantBits, shapeOfType, unsignedBits } from './shapes.js';

/**
 * Undefined if the instruction is not numeric, touches memory or traps, or if engines may differ on its result: that
 * is, if it is relaxed or computes a NaN.
 */
export function evaluate(what: Instr, operands: readonly Bits[]): Bits | undefined {
  const { op } = what;
  if (op === O.select) return operands[operands[2] === 0 ? 1 : 0];
  const { shape, verb } = op;
  if (!shape || op.width > 0 || op.feature === 'relaxed-simd') return undefined;
  const { params, results } = op.signature as Signature;
  const a = unsignedBits(params[0], operands[0]);
  const b = operands.length > 1 ? unsignedBits(params[1], operands[1]) : 0n;
  let result: bigint | boolean | undefined;
  if (shape.lanes > 1) result = evaluateVector(what, shape, a, b, BigInt(operands[2] ?? 0));
  else {
    const operation = operationOf(shape, verb);
    result = operation ? operation(shape, a, b) : convert(op, shape, shapeOfType(params[0]), a);
  }
  return result === undefined ? undefined : constantBits(results[0], BigInt(result));
}
