/** Runs function bodies on the real engine. Operands and results travel through memory, so every bit survives. */

import { decodeModule } from '#src/wasm/decode-module.js';
import { encodeBody } from '#src/wasm/encode-code.js';
import { encodeModule } from '#src/wasm/encode-module.js';
import { type Body, constInstr, type Instr, instr, plain } from '#src/wasm/instr.js';
import { ADDRESS, O, op } from '#src/wasm/ops.js';
import { I32, type Signature, typeName } from '#src/wasm/types.js';
import { exportsOf } from './modules.js';
import { wat } from './wat.js';

/** A module with one page of memory and no functions. */
export const HOST = decodeModule(await wat('(module (type (func)) (memory (export "memory") 1 1))'));
const SLOTS = 0x9000;
const SLOT_BYTES = 16;

export interface Runnable {
  signature: Signature;
  body: Body;
}

function caller({ params, results }: Signature, callee: number): Body {
  const access = (type: number, verb: string, slot: number): Instr =>
    instr(op(`${typeName(type)}.${verb}`), 0, 0, SLOTS + slot * SLOT_BYTES);
  const zero = constInstr(I32, 0);
  const code = [
    ...results.map(() => zero),
    ...params.flatMap((type, at) => [zero, access(type, 'load', at + 1)]),
    instr(O.call, callee),
    ...results.map((type) => access(type, 'store', 0)),
    plain(O.end),
  ];
  return { locals: [], code };
}

export class Engine {
  readonly memory: Buffer;
  private readonly exports: WebAssembly.Exports;

  constructor(functions: readonly Runnable[]) {
    const types = [...HOST.types];
    for (const { signature } of functions) types.push({ ...types[0], ...signature, groupStart: types.length });
    const bytes = encodeModule({
      ...HOST,
      types,
      functions: functions.flatMap((_, at) => [at + 1, 0]),
      bodies: functions.flatMap(({ signature, body }, at) => [body, caller(signature, 2 * at)].map(encodeBody)),
      exports: [...HOST.exports, ...functions.map((_, at) => ({ name: `${at}`, kind: 'func', index: 2 * at + 1 }))],
    });
    this.exports = exportsOf(bytes);
    this.memory = Buffer.from(this.exports.memory.buffer);
    for (let at = 0; at < this.memory.length; at++) this.memory[at] = (at * 167) ^ (at >> 7);
  }

  /** Takes and gives unsigned bits. */
  call(index: number, operands: readonly bigint[]): bigint | 'trap' {
    const slots = new BigUint64Array(this.memory.buffer, SLOTS);
    for (const [at, bits] of [0n, ...operands].entries()) slots.set([bits, bits >> 64n], 2 * at);
    try {
      this.exports[index]();
    } catch (error) {
      if (error instanceof WebAssembly.RuntimeError) return 'trap';
      throw error;
    }
    return slots[0] | (slots[1] << 64n);
  }
}

/** A function that does nothing but `what`. */
export function wrapperOf(what: Instr): Runnable {
  const { params, results } = what.op.signature as Signature;
  const signature = { params: params.map((type) => (type === ADDRESS ? I32 : type)), results };
  const operands = signature.params.map((_, at) => instr(O.localGet, at));
  return { signature, body: { locals: [], code: [...operands, what, plain(O.end)] } };
}
