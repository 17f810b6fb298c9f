/** Numeric instructions on constants. The engine runs them, so the checker needs no arithmetic of its own. */
import { decodeModule } from '../../wasm/decode-module.js';
import { encodeBody } from '../../wasm/encode-code.js';
import { encodeModule } from '../../wasm/encode-module.js';
import { type Instr, instr, plain } from '../../wasm/instr.js';
import { O, op } from '../../wasm/ops.js';
import { F32, F64, I32, I64, type Signature, typeName, V128, type ValType } from '../../wasm/types.js';

const SLOT_BYTES = 16;
const EMPTY_MODULE = Uint8Array.of(0, 0x61, 0x73, 0x6d, 1, 0, 0, 0);

let memory: WebAssembly.Memory | undefined;
const compiled = new Map<number | string, () => void>();

/** It takes its operands from the first slots of the memory, and leaves its result in the very first. */
function compile(each: Instr, { params, results }: Signature): () => void {
  const access = (type: ValType, verb: string, slot: number): Instr =>
    instr(op(`${typeName(type)}.${verb}`), 0, 0, slot * SLOT_BYTES);
  const start = instr(O.i32Const);
  const loads = params.flatMap((type, slot) => [start, access(type, 'load', slot)]);
  const code = [start, ...loads, each, access(results[0], 'store', 0), plain(O.end)];
  const bytes = encodeModule({
    ...decodeModule(EMPTY_MODULE),
    types: [
      { kind: 'func', params: [], results: [], fields: [], final: true, supertypes: [], groupStart: 0, groupSize: 1 },
    ],
    imports: [{ module: 'checker', name: 'memory', kind: 'memory', index: 0 }],
    memories: [{ min: 1, max: undefined, shared: false, addressType: I32 }],
    functions: [0],
    exports: [{ name: 'run', kind: 'func', index: 0 }],
    bodies: [encodeBody({ locals: [], code })],
  });
  const module = new WebAssembly.Module(bytes as BufferSource);
  return new WebAssembly.Instance(module, { checker: { memory: memory as WebAssembly.Memory } }).exports
    .run as () => void;
}

const ARITHMETIC = new Set('add sub mul div min max sqrt ceil floor trunc nearest demote promote'.split(' '));

/** Engines may differ in the bits of a NaN that arithmetic makes. */
function makesNaN({ op }: Instr, view: DataView): boolean {
  const { shape, stem } = op;
  if (!shape?.isFloat || !ARITHMETIC.has(stem)) return false;
  const isDouble = shape.bits === 64;
  const lanes = Array.from({ length: shape.lanes }, (_, lane) => (lane * shape.bits) / 8);
  return lanes.some((at) => Number.isNaN(isDouble ? view.getFloat64(at, true) : view.getFloat32(at, true)));
}

/** The bits of the result, or undefined if the standard allows several. */
export function evaluate(each: Instr, operands: readonly bigint[]): bigint | 'trap' | undefined {
  const { op, lane, constant } = each;
  if (op.feature === 'relaxed-simd') return undefined;
  const signature = op.signature as Signature;
  memory ??= new WebAssembly.Memory({ initial: 1 });
  const key = op.immediate === 'none' ? op.id : `${op.id} ${lane} ${constant}`;
  const run = compiled.get(key) ?? compile(each, signature);
  compiled.set(key, run);
  const view = new DataView(memory.buffer);
  operands.forEach((bits, slot) => {
    view.setBigInt64(slot * SLOT_BYTES, bits, true);
    view.setBigInt64(slot * SLOT_BYTES + 8, bits >> 64n, true);
  });
  try {
    run();
  } catch (error) {
    if (error instanceof WebAssembly.RuntimeError) return 'trap';
    throw error;
  }
  if (makesNaN(each, view)) return undefined;
  const low = view.getBigUint64(0, true);
  return signature.results[0] === V128 ? (view.getBigUint64(8, true) << 64n) | low : low;
}

/** The type of the terms that hold a numeric type's bits. */
export function bitsType(type: ValType): ValType {
  return type === F32 ? I32 : type === F64 ? I64 : type;
}
