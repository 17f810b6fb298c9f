/** The values in assertions. Numbers are kept as bits, so that NaNs and vectors compare exactly. */
import { exportsOf } from '../support/modules.js';
import { wat } from '../support/wat.js';
import { type List, lists } from './script.js';

export const SLOT_BYTES = 16;

const FLOAT_BITS = {
  32: { sign: 0x8000_0000n, quietNan: 0x7fc0_0000n },
  64: { sign: 0x8000_0000_0000_0000n, quietNan: 0x7ff8_0000_0000_0000n },
};

export function readSlot(memory: WebAssembly.Memory, slot: number): bigint {
  const [low, high] = new BigUint64Array(memory.buffer, slot * SLOT_BYTES, 2);
  return low | (high << 64n);
}

export function writeSlot(memory: WebAssembly.Memory, slot: number, bits: bigint): void {
  new BigUint64Array(memory.buffer, slot * SLOT_BYTES, 2).set([bits, bits >> 64n]);
}

function constantsIn(list: List): List[] {
  if (list.head === 'module') return [];
  return list.head.endsWith('.const') ? [list] : lists(list).flatMap(constantsIn);
}

export class Values {
  private readonly hostValues = new Map<string, object>();

  private constructor(private readonly bits: Map<string, bigint>) {}

  /** Lets the assembler and the engine work out the bits of every constant in a script. */
  static async of(commands: List[]): Promise<Values> {
    const constants = [...new Set(commands.flatMap(constantsIn).map(({ text }) => text))];
    const stores = constants.map((text, slot) => {
      const type = /\w+/.exec(text)[0];
      return `(${type}.store (i32.const ${slot * SLOT_BYTES}) ${text.replace(/nan:(canonical|arithmetic)/g, 'nan')})`;
    });
    const pages = Math.ceil((constants.length * SLOT_BYTES) / 0x10000);
    const bytes = await wat(`(module (memory (export "memory") ${pages}) (start 0) (func ${stores.join('')}))`);
    const { memory } = exportsOf(bytes);
    return new Values(new Map(constants.map((text, slot) => [text, readSlot(memory, slot)])));
  }

  /** Bits for a number or vector, and a JavaScript value for a reference. */
  get({ head, items: [name], text }: List): unknown {
    if (head.endsWith('.const')) return this.bits.get(text);
    if (head === 'ref.null') return null;
    if (!this.hostValues.has(name)) this.hostValues.set(name, { name });
    return this.hostValues.get(name);
  }

  matches(actual: unknown, pattern: List): boolean {
    const { head, items } = pattern;
    if (head === 'either') return lists(pattern).some((each) => this.matches(actual, each));
    if (head.endsWith('.const')) return typeof actual === 'bigint' && this.lanesMatch(actual, pattern);
    if (head === 'ref.null' || items.length > 0) return actual === this.get(pattern);
    const kinds = {
      'ref.func': ['function'],
      'ref.i31': ['number'],
      'ref.struct': ['object'],
      'ref.array': ['object'],
    };
    return actual !== null && (kinds[head] ?? ['number', 'object']).includes(typeof actual);
  }

  private lanesMatch(actual: bigint, { head, items, text }: List): boolean {
    const [shape, ...lanes] = head === 'v128.const' ? items : [head, ...items];
    const width = Number.parseInt(shape.slice(1), 10);
    return lanes.every((lane, position) => {
      const laneOf = (bits: bigint) => BigInt.asUintN(width, bits >> BigInt(position * width));
      const { sign, quietNan } = FLOAT_BITS[width] ?? {};
      if (lane === 'nan:canonical') return (laneOf(actual) & ~sign) === quietNan;
      if (lane === 'nan:arithmetic') return (laneOf(actual) & quietNan) === quietNan;
      return laneOf(actual) === laneOf(this.bits.get(text));
    });
  }
}
