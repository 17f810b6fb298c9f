/** What an LZ77 compressor pays for bytes that it must spell out, and what it saves on bytes that it can copy. */
import type { Goal } from '../run/options.js';

/** Stands for a byte that is still to be chosen. */
export const HOLE = 0x100;
const SYMBOLS = HOLE + 1;
/** The distance to a copy that does not exist. Two of these still add up to an i32. */
export const NO_COPY = 0x3fff_ffff;

/** How far back each compressor can copy from, in bits. */
const WINDOW_BITS: Readonly<Record<Goal, number>> = { brotli: 22, gzip: 15, raw: 0 };
/** Distances shorter than this many bits all cost about the same. */
const NEAR_BITS = 4;

/**
 * The worth of a copy, by `Math.clz32` of its distance. It falls from 1 with the bits that the distance takes, and is
 * gone at `reach` bits: a short run is only worth copying from nearby.
 */
export function copyValues(reach: number, goal: Goal): Float64Array {
  return Float64Array.from({ length: 33 }, (_, zeros) => {
    const bits = Math.max(NEAR_BITS, 32 - zeros);
    return bits > WINDOW_BITS[goal] ? 0 : Math.max(0, 1 - bits / reach);
  });
}

/** Brotli chooses its codes by the bytes before, but only roughly; gzip not at all. */
const CONTEXT_SHARE = 0.7;

/** The bits that a byte takes when it is spelled out, from its frequency in a text. */
export class LiteralModel {
  private readonly pairBits = new Float32Array(SYMBOLS * SYMBOLS);
  private readonly contextBits: Float64Array;
  private readonly aloneBits: Float64Array;

  constructor(text: Uint8Array | Uint16Array) {
    const { pairBits } = this;
    const totals = new Float64Array(SYMBOLS).fill(1);
    for (let at = 1; at < text.length; at++) {
      pairBits[text[at - 1] * SYMBOLS + text[at]]++;
      totals[text[at - 1]]++;
    }
    for (let pair = 0; pair < pairBits.length; pair++) {
      if (pairBits[pair] > 0) pairBits[pair] = CONTEXT_SHARE * Math.log2(pairBits[pair] + 1);
    }
    this.contextBits = totals.map((total) => CONTEXT_SHARE * Math.log2(total));
    this.aloneBits = totals.map((total) => (1 - CONTEXT_SHARE) * Math.log2((text.length + 1) / total));
  }

  bits(before: number, symbol: number): number {
    return this.aloneBits[symbol] + this.contextBits[before] - this.pairBits[before * SYMBOLS + symbol];
  }
}
