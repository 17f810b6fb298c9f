/** Calls exports. JavaScript would change NaNs and cannot hold vectors, so numbers go through a Wasm caller. */
import { functionType, type Module } from '#src/wasm/module.js';
import { F32, F64, Heap, heapOf, I32, I64, isRef, typeName } from '#src/wasm/types.js';
import { wat } from '../support/wat.js';
import { Skip } from './tally.js';
import { readSlot, SLOT_BYTES, writeSlot } from './values.js';

export interface Instance {
  module: Module;
  exports: WebAssembly.Exports;
}

const memory = new WebAssembly.Memory({ initial: 1 });
const callers = new Map<string, WebAssembly.Module>();

async function callerFor(params: string[], results: string[]): Promise<WebAssembly.Module> {
  const address = (slot: number) => `(i32.const ${slot * SLOT_BYTES})`;
  const saveResults = results.map((type, at) => `(local.set ${at}) (${type}.store ${address(at)} (local.get ${at}))`);
  const text = `(module
    (import "" "callee" (func (param ${params.join(' ')}) (result ${results.join(' ')})))
    (import "" "memory" (memory 1))
    (func (export "call") (local ${results.join(' ')})
      (call 0 ${params.map((type, at) => `(${type}.load ${address(at)})`).join('')})
      ${saveResults.reverse().join('')}))`;
  if (!callers.has(text)) callers.set(text, new WebAssembly.Module(await wat(text)));
  return callers.get(text);
}

const VIEWS = { [I32]: Int32Array, [I64]: BigInt64Array, [F32]: Float32Array, [F64]: Float64Array };

function toJavaScript(value: unknown, type: number): unknown {
  if (isRef(type)) return value;
  writeSlot(memory, 0, value);
  return new VIEWS[type](memory.buffer)[0];
}

function fromJavaScript(value: unknown, type: number): unknown {
  if (isRef(type)) return value;
  new VIEWS[type](memory.buffer)[0] = value;
  return readSlot(memory, 0);
}

function indexOf({ module }: Instance, name: string): number {
  return module.exports.find((each) => each.name === name).index;
}

export function getGlobal(instance: Instance, name: string): unknown {
  return fromJavaScript(instance.exports[name].value, instance.module.globals[indexOf(instance, name)].type);
}

export async function invoke(instance: Instance, name: string, args: unknown[]): Promise<unknown[]> {
  const callee = instance.exports[name];
  const { params, results, final, supertypes, groupSize } = functionType(instance.module, indexOf(instance, name));
  const references = [...params, ...results].filter(isRef);
  if (references.some((type) => heapOf(type) === Heap.exn || heapOf(type) === Heap.noexn)) {
    throw new Skip('JavaScript cannot hold an exnref');
  }
  const callerCanImport = references.length === 0 && final && supertypes.length === 0 && groupSize === 1;
  if (!callerCanImport) {
    const returned = callee(...args.map((value, at) => toJavaScript(value, params[at])));
    return results.map((type, at) => fromJavaScript(results.length > 1 ? returned[at] : returned, type));
  }
  const caller = await callerFor(params.map(typeName), results.map(typeName));
  for (const [slot, bits] of args.entries()) writeSlot(memory, slot, bits);
  new WebAssembly.Instance(caller, { '': { callee, memory } }).exports.call();
  return results.map((_, slot) => readSlot(memory, slot));
}
