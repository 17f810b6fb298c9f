/** The objects and functions that immutable globals are known to hold. */
import { readExpression } from '../wasm/decode-code.js';
import type { Instr } from '../wasm/instr.js';
import type { Declarations, ModuleFacts } from '../wasm/module.js';
import { Reader } from '../wasm/reader.js';
import { signatureOf } from '../wasm/signature.js';

/** A constant expression as a tree. */
export interface Initializer {
  instr: Instr;
  operands: Initializer[];
}

const decoded = new WeakMap<ModuleFacts, Map<number, Initializer>>();

function decode(module: Declarations, bytes: Uint8Array): Initializer {
  const stack: Initializer[] = [];
  for (const instr of readExpression(new Reader(bytes)).slice(0, -1)) {
    const count = signatureOf(instr, module)?.params.length ?? 0;
    stack.push({ instr, operands: stack.splice(stack.length - count, count) });
  }
  return stack[0];
}

export function initializerOf(module: Declarations, global: number): Initializer | undefined {
  const { facts } = module;
  if (!facts || !(facts.initializerStarts[global] >= 0)) return undefined;
  const known = decoded.get(facts) ?? new Map<number, Initializer>();
  decoded.set(facts, known);
  if (!known.has(global))
    known.set(global, decode(module, facts.initializers.subarray(facts.initializerStarts[global])));
  return known.get(global);
}
