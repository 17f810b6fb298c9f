import { ONE_BYTE_INDICES } from '../../flow/assign-locals.js';
import { type Lists, ListsBuilder } from '../../flow/lists.js';
import { writeInstr } from '../../wasm/encode-code.js';
import { Writer } from '../../wasm/writer.js';
import { T } from '../tune.js';
import type { Frame } from './frame.js';

const HOLE = 256;
const HOLES_PER_WINDOW = 4;
const SELF = 0xff;
export const UNSET = 0xfe;
const FAR = 0x3fff_ffff;

const LEVELS = [
  { bits: T.b0 ?? 14, weight: T.w0 ?? 1, reach: T.r0 ?? 14 },
  { bits: T.b1 ?? 22, weight: T.w1 ?? 1, reach: T.r1 ?? 26 },
  { bits: T.b2 ?? 32, weight: T.w2 ?? 1, reach: T.r2 ?? 36 },
  { bits: T.b3 ?? 50, weight: T.w3 ?? 1, reach: T.r3 ?? 40 },
].filter((each) => each.weight > 0);

interface Text {
  symbols: Uint16Array;
  webAt: Int32Array;
  starts: number[];
}

function textOf(frames: readonly Frame[]): Text {
  const writer = new Writer();
  const starts: number[] = [];
  const holes: number[] = [];
  let firstWeb = 0;
  for (const { body, webs, indices } of frames) {
    body.code.forEach((each, at) => {
      starts.push(writer.length);
      writeInstr(writer, each);
      const web = webs.webAt[at];
      if (web >= 0 && indices[web] < ONE_BYTE_INDICES) holes.push(writer.length - 1, firstWeb + web);
    });
    firstWeb += indices.length;
  }
  const symbols = Uint16Array.from(writer.finish());
  const webAt = new Int32Array(symbols.length);
  for (let at = 0; at < holes.length; at += 2) {
    symbols[holes[at]] = HOLE;
    webAt[holes[at]] = holes[at + 1];
  }
  return { symbols, webAt, starts };
}

/** Bits of each symbol given the one before, at `before * 257 + symbol`. */
function symbolBits(symbols: Uint16Array): Float32Array {
  const size = HOLE + 1;
  const pairs = new Float32Array(size * (size + 1));
  const totals = new Float64Array(size + 1);
  for (let at = 1; at < symbols.length; at++) {
    pairs[symbols[at - 1] * size + symbols[at]]++;
    totals[symbols[at - 1]]++;
  }
  const mix = T.mix ?? 0.3;
  for (let symbol = 0; symbol < size; symbol++) {
    const alone = Math.log2((symbols.length + 1) / (totals[symbol] + 1));
    for (let before = 0; before < size; before++) {
      const at = before * size + symbol;
      pairs[at] =
        symbol === HOLE ? (T.hole ?? 4) : mix * alone + (1 - mix) * Math.log2((totals[before] + 1) / (pairs[at] + 1));
    }
  }
  return pairs;
}

export class Windows {
  readonly gains = new Float64Array(256);
  private readonly tuples: Int32Array;
  private readonly positions: Int32Array;
  /** window, mask, first, last, level */
  private readonly entries: Lists;
  private readonly classOf: Int32Array;
  private readonly classStarts: Int32Array;
  private readonly classWeights: number[] = [];
  private readonly classLevels: number[] = [];
  private readonly values = new Float64Array(LEVELS.length * 32);
  private readonly before = new Int32Array(256);
  private readonly seen = new Int32Array(256);
  private readonly touched = new Int32Array(256);
  private stamp = 0;
  steps = 0;

  constructor(
    frames: readonly Frame[],
    webCount: number,
    private readonly horizon: number,
  ) {
    const { symbols, webAt, starts } = textOf(frames);
    const bits = symbolBits(symbols);
    const members = new ListsBuilder();
    const ends: number[] = [];
    const size = 2 ** Math.ceil(Math.log2(2 * starts.length + 2));
    const keys = new Int32Array(size);
    const firsts = new Int32Array(size);
    const classes = new Int32Array(size);
    LEVELS.forEach((level, number) => {
      for (let zeros = 2; zeros < 32; zeros++) {
        const log = Math.max(T.near ?? 4, 32 - zeros);
        if (log <= (T.win ?? 22)) this.values[32 * number + zeros] = level.weight * Math.max(0, 1 - log / level.reach);
      }
      keys.fill(0);
      for (let item = 0; item + 1 < starts.length; item++) {
        const start = starts[item];
        let hash = 0;
        let holes = 0;
        let end = start;
        let weight = 0;
        for (let sum = 0, before = HOLE; sum < level.bits && end < symbols.length; end++) {
          const symbol = symbols[end];
          if (symbol === HOLE && ++holes > HOLES_PER_WINDOW) break;
          sum += bits[before * (HOLE + 1) + symbol];
          if (end < starts[item + 1]) weight = sum;
          before = symbol;
          hash = Math.imul(hash ^ (hash >>> 15), 0x2c1b3c6d) + symbol + 1;
        }
        if (holes === 0) continue;
        hash = Math.imul(hash ^ (hash >>> 15), 0x2c1b3c6d) | 1;
        let slot = (hash >>> 8) & (size - 1);
        while (keys[slot] !== 0 && keys[slot] !== hash) slot = (slot + 1) & (size - 1);
        if (keys[slot] === 0) {
          keys[slot] = hash;
          firsts[slot] = start;
          classes[slot] = -1;
          continue;
        }
        if (classes[slot] < 0) {
          classes[slot] = ends.push(end - start) - 1;
          this.classWeights.push(3 * (weight / 7) ** (T.wexp ?? 0.5));
          this.classLevels.push(32 * number);
          members.add(classes[slot], firsts[slot]);
        }
        members.add(classes[slot], start);
      }
    });
    const grouped = members.finish(ends.length);
    this.classStarts = grouped.starts;
    this.positions = grouped.items;
    this.tuples = new Int32Array(grouped.items.length);
    this.classOf = new Int32Array(grouped.items.length);
    const entries = new ListsBuilder();
    const holeWebs = new Int32Array(HOLES_PER_WINDOW);
    for (let group = 0; group < ends.length; group++) {
      for (let window = grouped.starts[group]; window < grouped.starts[group + 1]; window++) {
        this.classOf[window] = group;
        const start = this.positions[window];
        let holes = 0;
        for (let at = start; at < start + ends[group] && holes < HOLES_PER_WINDOW; at++) {
          if (symbols[at] === HOLE) holeWebs[holes++] = webAt[at];
        }
        for (let hole = 0; hole < holes; hole++) {
          let set = 0;
          for (let other = 0; other < holes; other++) if (holeWebs[other] === holeWebs[hole]) set |= 1 << other;
          if ((set & -set) === 1 << hole) entries.add(holeWebs[hole], (window << 4) | set);
        }
      }
    }
    this.entries = entries.finish(webCount);
  }

  write(web: number, index: number): void {
    const { tuples } = this;
    const { starts, items } = this.entries;
    for (let item = starts[web], end = starts[web + 1]; item < end; item++) {
      const window = items[item] >>> 4;
      const ones = Math.imul(items[item] & 15, 0x204081) & 0x01010101;
      tuples[window] = (tuples[window] & ~Math.imul(ones, 0xff)) | Math.imul(ones, index);
    }
  }

  /** Fills `gains` for the web, which must be written again afterwards. */
  score(web: number, wild: boolean): void {
    const { tuples, positions, gains, before, seen, touched, values, horizon, classStarts } = this;
    const { starts, items } = this.entries;
    this.write(web, SELF);
    gains.fill(0, 0, ONE_BYTE_INDICES);
    let { stamp } = this;
    if (stamp > FAR) {
      stamp = 0;
      seen.fill(0);
    }
    for (let item = starts[web], end = starts[web + 1]; item < end; item++) {
      const window = items[item] >>> 4;
      const ones = Math.imul(items[item] & 15, 0x204081) & 0x01010101;
      const mask = Math.imul(ones, 0xff);
      const shift = 31 - Math.clz32(ones);
      const mine = tuples[window];
      let keep = ~mask;
      const here = positions[window];
      const group = this.classOf[window];
      let weight = this.classWeights[group];
      if (wild) {
        for (let bit = 0; bit < 32; bit += 8) {
          if (((mine >>> bit) & 0xff) === UNSET) {
            keep &= ~(0xff << bit);
            weight *= T.wild ?? 0.6;
          }
        }
      }
      const level = this.classLevels[group];
      const first = Math.max(classStarts[group], window - horizon);
      const last = Math.min(classStarts[group + 1] - 1, window + horizon);
      this.steps += 8 + last - first;
      stamp += 2;
      let twin = FAR;
      let count = 0;
      for (let other = window - 1; other >= first; other--) {
        const tuple = tuples[other];
        if (((tuple ^ mine) & keep) !== 0) continue;
        const index = (tuple >>> shift) & 0xff;
        if (seen[index] === stamp || (tuple & mask) !== Math.imul(ones, index)) continue;
        if (index === SELF) {
          twin = here - positions[other];
          break;
        }
        seen[index] = stamp;
        before[index] = here - positions[other];
        touched[count++] = index;
      }
      const base = values[level + Math.clz32(twin)];
      for (let at = 0; at < count; at++) {
        gains[touched[at]] += weight * (values[level + Math.clz32(before[touched[at]])] - base);
      }
      if (wild) continue;
      for (let other = window + 1; other <= last; other++) {
        const tuple = tuples[other];
        if (((tuple ^ mine) & keep) !== 0) continue;
        const index = (tuple >>> shift) & 0xff;
        if (seen[index] > stamp || (tuple & mask) !== Math.imul(ones, index)) continue;
        const after = positions[other] - here;
        const gap = after + (seen[index] === stamp ? before[index] : twin);
        seen[index] = stamp + 1;
        gains[index] += weight * (values[level + Math.clz32(after)] - values[level + Math.clz32(gap)]);
      }
    }
    this.stamp = stamp;
  }
}
