/** Other ways to write an operation with a constant, which are exactly equal, as fast and no longer. */
import { type Instr, instr, plain } from '../../wasm/instr.js';
import { O, type Op, op } from '../../wasm/ops.js';
import { signedSize } from '../../wasm/writer.js';

interface Twin {
  op: Op;
  /** The constant for the twin, or undefined if there is none. */
  constant(value: bigint): bigint | undefined;
}

const TWINS = new Map<Op, Twin>();

for (const width of [32, 64]) {
  const named = (name: string): Op => op(`i${width}.${name}`);
  TWINS.set(named('add'), { op: named('sub'), constant: (value) => BigInt.asIntN(width, -value) });
  TWINS.set(named('sub'), { op: named('add'), constant: (value) => BigInt.asIntN(width, -value) });
  for (const [sign, wrap] of [
    ['s', BigInt.asIntN],
    ['u', BigInt.asUintN],
  ] as const) {
    for (const [from, to, step] of [
      ['lt', 'le', -1n],
      ['le', 'lt', 1n],
      ['gt', 'ge', 1n],
      ['ge', 'gt', -1n],
    ] as const) {
      const constant = (value: bigint): bigint | undefined => {
        const stepped = wrap(width, value) + step;
        return wrap(width, stepped) === stepped ? BigInt.asIntN(width, stepped) : undefined;
      };
      TWINS.set(named(`${from}_${sign}`), { op: named(`${to}_${sign}`), constant });
    }
  }
}

/** `x + C` as `x - (-C)`, `x <= C` as `x < C + 1`, and the like. */
export function twinOf(operand: Instr, operation: Instr): Instr[] | undefined {
  if (operand.op !== O.i32Const && operand.op !== O.i64Const) return undefined;
  const twin = TWINS.get(operation.op);
  if (!twin) return undefined;
  const constant = twin.constant(BigInt(operand.constant));
  if (constant === undefined || signedSize(constant) > signedSize(operand.constant)) return undefined;
  return [instr(operand.op, 0, 0, operand.op === O.i32Const ? Number(constant) : constant), plain(twin.op)];
}
