/** Data as programs have it: tables of many widths, text, zeros, noise and repeats. */
import type { Random } from './random.js';

export function generateTables(random: Random, length: number): Uint8Array {
  const bytes = Buffer.alloc(length + 4);
  for (let at = 0; at < length; ) {
    const end = Math.min(length, at + random.between(20, length / 2));
    const width = random.pick([1, 2, 4]);
    const values = Array.from({ length: random.pick([1, 1, 2, 3]) }, () => random.int32());
    const steps = values.map(() => random.pick([0, 1, 7, 1001, -3]));
    const distance = random.between(1, Math.max(1, at));
    const kind = random.pick(['table', 'table', 'table', 'text', 'zeros', 'noise', 'repeat']);
    for (let item = 0; at < end; item++) {
      const column = item % values.length;
      values[column] = (values[column] + steps[column] + Number(random.percent(5))) | 0;
      if (kind === 'table') at = bytes.writeInt32LE(values[column], at) - 4 + width;
      else if (kind === 'repeat') bytes[at] = bytes[at++ - distance] ?? 0;
      else bytes[at++] = kind === 'zeros' ? 0 : kind === 'text' ? random.between(97, 102) : random.below(256);
    }
  }
  return bytes.subarray(0, length);
}
