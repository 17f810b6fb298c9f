/** What an LZ77 compressor pays for bytes that it must spell out, and what it saves on bytes that it can copy. */
import type { Weights } from './weights.js';

/** Stands for a byte that is still to be chosen. */
export const HOLE = 0x100;
const SYMBOLS = HOLE + 1;
/** The distance to a copy that does not exist. Two of these still add up to an i32. */
export const NO_COPY = 0x3fff_ffff;

/**
 * The worth of a copy, by `Math.clz32` of its distance. It falls from 1 with the bits that the distance takes, and is
 * gone at `reach` bits: a short run is only worth copying from nearby.
 */
export function copyValues(reach: number, { nearBits, windowBits }: Weights): Float64Array {
  return Float64Array.from({ length: 33 }, (_, zeros) => {
    const bits = Math.max(nearBits, 32 - zeros);
    return Math.max(0, Math.min(1, windowBits + 1 - bits)) * Math.max(0, 1 - bits / reach);
  });
}

/** The bits that a byte takes when it is spelled out, from its frequency in a text. */
export class LiteralModel {
  private readonly pairBits = new Float32Array(SYMBOLS * SYMBOLS);
  private readonly contextBits: Float64Array;
  private readonly aloneBits: Float64Array;

  constructor(text: Uint8Array | Uint16Array, { contextShare }: Weights) {
    const { pairBits } = this;
    const totals = new Float64Array(SYMBOLS).fill(1);
    for (let at = 1; at < text.length; at++) {
      pairBits[text[at - 1] * SYMBOLS + text[at]]++;
      totals[text[at - 1]]++;
    }
    for (let pair = 0; pair < pairBits.length; pair++) {
      if (pairBits[pair] > 0) pairBits[pair] = contextShare * Math.log2(pairBits[pair] + 1);
    }
    this.contextBits = totals.map((total) => contextShare * Math.log2(total));
    this.aloneBits = totals.map((total) => (1 - contextShare) * Math.log2((text.length + 1) / total));
  }

  bits(before: number, symbol: number): number {
    return this.aloneBits[symbol] + this.contextBits[before] - this.pairBits[before * SYMBOLS + symbol];
  }
}
