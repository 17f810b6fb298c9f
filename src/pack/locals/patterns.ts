/**
 * Finds the places where a choice of local indices could make the code repeat itself.
 *
 * The code is read as a text with a hole for each local index. A window is a short run of it from the start of an
 * instruction, and a pattern is the set of windows that are equal apart from what goes into their holes:
 *
 *   get _; i32.load 8; tee _; br_if 0
 */
import { ONE_BYTE_INDICES } from '../../stack/locals/assign-locals.js';
import { mix } from '../../support/hash.js';
import { type Lists, ListsBuilder } from '../../support/lists.js';
import { writeInstr } from '../../wasm/encode-code.js';
import { Writer } from '../../wasm/writer.js';
import { firstRepeats } from '../hash.js';
import { HOLE, LiteralModel } from '../model.js';
import type { Weights } from '../weights.js';
import type { Frame } from './frame.js';

/** The indices of a window fit in one i32. */
export const HOLES_PER_WINDOW = 4;

export interface Pattern {
  /** An index into `Weights.windows`. */
  size: number;
  holes: number;
  /** The bits of its first instruction, which is as much as it adds to the windows that overlap it. */
  leadBits: number;
}

export interface Patterns {
  /** Only those with holes and with more than one window. */
  patterns: Pattern[];
  /** By pattern: its windows in order, each as the number of the instruction that it starts at. */
  windows: Lists;
  text: Text;
}

interface Text {
  symbols: Uint16Array;
  /** By instruction, and one more: where it starts, and how many holes come before it. */
  offsets: Int32Array;
  holesBefore: Int32Array;
  /** By hole: its web, counting on from one frame to the next. */
  webs: number[];
}

function textOf(frames: readonly Frame[]): Text {
  const count = frames.reduce((sum, { body }) => sum + body.code.length, 0);
  const offsets = new Int32Array(count + 1);
  const holesBefore = new Int32Array(count + 1);
  const webs: number[] = [];
  const writer = new Writer();
  let number = 0;
  let firstWeb = 0;
  for (const { body, webs: found, indices } of frames) {
    for (let at = 0; at < body.code.length; at++) {
      const web = found.webAt[at];
      if (web >= 0 && indices[web] < ONE_BYTE_INDICES) webs.push(firstWeb + web);
      writeInstr(writer, body.code[at]);
      offsets[++number] = writer.length;
      holesBefore[number] = webs.length;
    }
    firstWeb += indices.length;
  }
  const symbols = new Uint16Array(writer.finish());
  for (let at = 1; at <= count; at++) if (holesBefore[at] > holesBefore[at - 1]) symbols[offsets[at] - 1] = HOLE;
  return { symbols, offsets, holesBefore, webs };
}

/** One window for each instruction. They grow from size to size, and each is dropped once it is like no other. */
class GrowingWindows {
  starts: Int32Array;
  readonly hashes: Int32Array;
  readonly holes: Uint8Array;
  private readonly ends: Int32Array;
  private readonly bits: Float32Array;
  /** By symbol: its bits, and those as the first of a window, since what comes before must not decide where that ends. */
  private readonly symbolBits: Float64Array;
  private readonly firstBits: Float64Array;

  constructor(
    private readonly text: Text,
    weights: Weights,
  ) {
    const count = text.offsets.length - 1;
    this.starts = new Int32Array(count);
    for (let start = 0; start < count; start++) this.starts[start] = start;
    this.hashes = new Int32Array(count);
    this.holes = new Uint8Array(count);
    this.ends = text.offsets.slice();
    this.bits = new Float32Array(count);
    const { symbols } = text;
    const model = new LiteralModel(symbols, weights);
    const bitsAfter = (before: number, symbol: number): number =>
      symbol === HOLE ? weights.holeBits : model.bits(before, symbol);
    this.symbolBits = new Float64Array(symbols.length);
    for (let at = 1; at < symbols.length; at++) this.symbolBits[at] = bitsAfter(symbols[at - 1], symbols[at]);
    this.firstBits = Float64Array.from({ length: HOLE + 1 }, (_, symbol) => bitsAfter(HOLE, symbol));
  }

  private bitsAt(first: number, at: number): number {
    return at > first ? this.symbolBits[at] : this.firstBits[this.text.symbols[at]];
  }

  leadBits(start: number): number {
    const { offsets } = this.text;
    let sum = 0;
    for (let at = offsets[start]; at < Math.min(offsets[start + 1], this.ends[start]); at++)
      sum += this.bitsAt(offsets[start], at);
    return sum;
  }

  growTo(wanted: number): void {
    const { starts, hashes, holes, ends, bits } = this;
    const { symbols, offsets } = this.text;
    for (let item = 0; item < starts.length; item++) {
      const start = starts[item];
      let at = ends[start];
      let hash = hashes[start];
      let sum = bits[start];
      for (; sum < wanted && at < symbols.length; at++) {
        if (symbols[at] === HOLE) {
          if (holes[start] === HOLES_PER_WINDOW) break;
          holes[start]++;
        }
        sum = Math.fround(sum + this.bitsAt(offsets[start], at));
        hash = mix(hash, symbols[at]);
      }
      hashes[start] = hash;
      bits[start] = sum;
      ends[start] = at;
    }
  }

  /** Drops the windows that are like no other. Sets `firstLike` of the rest to the first window with the same hash. */
  keepRepeated(firstLike: Int32Array): void {
    const { starts, hashes } = this;
    const present = new Int32Array(starts.length);
    for (let item = 0; item < starts.length; item++) present[item] = hashes[starts[item]];
    const firsts = firstRepeats(present);
    let kept = 0;
    for (let item = 0; item < starts.length; item++) {
      if (firsts[item] < 0) continue;
      firstLike[starts[item]] = starts[firsts[item]];
      present[kept++] = starts[item];
    }
    this.starts = present.subarray(0, kept);
  }
}

export function findPatterns(frames: readonly Frame[], weights: Weights): Patterns {
  const text = textOf(frames);
  const growing = new GrowingWindows(text, weights);
  const firstLike = new Int32Array(text.offsets.length);
  const shapeAt = new Int32Array(text.offsets.length);
  const patterns: Pattern[] = [];
  const windows = new ListsBuilder();
  weights.windows.forEach(({ bits }, size) => {
    growing.growTo(bits);
    growing.keepRepeated(firstLike);
    const { starts, holes } = growing;
    for (let item = 0; item < starts.length; item++) {
      const start = starts[item];
      const first = firstLike[start];
      if (holes[start] === 0 || holes[start] !== holes[first]) continue;
      if (first === start)
        shapeAt[start] = patterns.push({ size, holes: holes[start], leadBits: growing.leadBits(start) }) - 1;
      windows.add(shapeAt[first], start);
    }
  });
  return { patterns, windows: windows.finish(patterns.length), text };
}
