import { ONE_BYTE_INDICES } from '../../flow/assign-locals.js';
import { O } from '../../wasm/ops.js';
import { T } from '../tune.js';
import type { Frame } from './frame.js';
import { UNSET, Windows } from './windows.js';

const LIT = T.lit ?? 0.4;
const ALPHA = T.alpha ?? 0.5;
const LOC = T.loc ?? 0;

class Search {
  private readonly windows: Windows;
  private readonly firstWebs: number[] = [];
  private readonly uses: Int32Array;
  private readonly regrets: Float64Array;
  private readonly bits = new Float64Array(ONE_BYTE_INDICES);
  private readonly blocked = new Float64Array(256);
  private readonly noise = Float64Array.from({ length: 1024 }, (_, at) => -Math.log(-Math.log((at + 0.5) / 1024)));
  private seed = T.seed ?? 1;
  private frame: Frame;
  private firstWeb = 0;
  private temperature = 0;
  private wild = false;
  private readonly local = new Float64Array(256);
  tries = 0;
  wins = 0;

  constructor(private readonly frames: readonly Frame[]) {
    let count = 0;
    for (const { indices } of frames) {
      this.firstWebs.push(count);
      count += indices.length;
    }
    this.frame = frames[0];
    this.windows = new Windows(frames, count, T.K ?? 24);
    this.uses = new Int32Array(count);
    this.regrets = new Float64Array(count);
    frames.forEach(({ webs, indices, body }, at) => {
      webs.webAt.forEach((web, p) => {
        if (web >= 0) this.uses[this.firstWebs[at] + web] += body.code[p].op === O.localGet ? 1 : 1;
      });
      for (let web = 0; web < indices.length; web++) this.windows.write(this.firstWebs[at] + web, indices[web]);
    });
  }

  private weighLiterals(): void {
    const counts = new Float64Array(ONE_BYTE_INDICES).fill(1);
    this.frames.forEach(({ indices }, at) => {
      indices.forEach((index, web) => {
        if (index < ONE_BYTE_INDICES) counts[index] += this.uses[this.firstWebs[at] + web];
      });
    });
    counts.forEach((count, index) => {
      this.bits[index] = LIT * Math.log2(count);
    });
  }

  /** Scores the web's indices, and gives the best that no neighbour has. */
  private choose(web: number): number {
    const { blocked, regrets, firstWeb, bits, local } = this;
    const { webs, neighbours, slots, indices } = this.frame;
    const { gains } = this.windows;
    this.windows.score(firstWeb + web, this.wild);
    const count = Math.min(slots.length, ONE_BYTE_INDICES);
    const lowest = webs.readsZero[web] ? webs.paramCount : 0;
    const type = webs.types[web];
    for (let index = 0; index < count; index++)
      blocked[index] = index >= lowest && slots[index] === type ? 0 : Infinity;
    for (let item = neighbours.starts[web]; item < neighbours.starts[web + 1]; item++) {
      const other = neighbours.items[item];
      if (indices[other] < count)
        blocked[indices[other]] += other < webs.paramCount ? Infinity : 0.01 + regrets[firstWeb + other];
    }
    const uses = this.uses[firstWeb + web];
    let best = -1;
    let bestScore = -Infinity;
    let top = -Infinity;
    let second = -Infinity;
    for (let index = 0; index < count; index++) {
      if (blocked[index] === Infinity) continue;
      gains[index] += uses * bits[index];
      if (LOC) {
        const n = local[index] - (index === indices[web] ? uses : 0) + 2;
        gains[index] += LOC * ((n + uses) * Math.log2(n + uses) - n * Math.log2(n));
      }
      if (blocked[index] > 0) continue;
      second = Math.max(second, Math.min(top, gains[index]));
      top = Math.max(top, gains[index]);
      const score = gains[index] + this.jitter();
      if (score > bestScore) {
        bestScore = score;
        best = index;
      }
    }
    if (best >= 0) regrets[firstWeb + web] = Math.min(top - second, 4 * uses);
    return best;
  }

  private jitter(): number {
    this.seed = (Math.imul(this.seed, 1664525) + 1013904223) | 0;
    return this.temperature * this.noise[this.seed >>> 22];
  }

  private move(web: number, index: number): void {
    this.local[this.frame.indices[web]] -= this.uses[this.firstWeb + web];
    this.local[index] += this.uses[this.firstWeb + web];
    this.frame.indices[web] = index;
    this.windows.write(this.firstWeb + web, index);
  }

  private improve(web: number): void {
    const { blocked } = this;
    const { gains } = this.windows;
    const { neighbours, indices, slots } = this.frame;
    const free = this.choose(web);
    let wanted = -1;
    let hope = gains[free] + this.jitter();
    for (let index = Math.min(slots.length, ONE_BYTE_INDICES) - 1; index >= 0; index--) {
      if (blocked[index] === 0 || blocked[index] === Infinity) continue;
      const estimate = gains[index] - ALPHA * blocked[index] + this.jitter();
      if (estimate > hope) {
        hope = estimate;
        wanted = index;
      }
    }
    if (wanted < 0) {
      this.move(web, free);
      return;
    }
    this.tries++;
    let gain = gains[wanted] - gains[free] + this.jitter() - this.jitter();
    const evicted: number[] = [];
    this.move(web, wanted);
    for (let item = neighbours.starts[web]; item < neighbours.starts[web + 1] && gain > -(T.slack ?? 3); item++) {
      const other = neighbours.items[item];
      if (indices[other] !== wanted) continue;
      evicted.push(other);
      const refuge = this.choose(other);
      gain = refuge < 0 ? -Infinity : gain + gains[refuge] - gains[wanted];
      this.move(other, refuge < 0 ? wanted : refuge);
    }
    if (gain > 0) {
      this.wins++;
      return;
    }
    for (const other of evicted) this.move(other, wanted);
    this.move(web, free);
  }

  private enter(at: number): void {
    this.frame = this.frames[at];
    this.firstWeb = this.firstWebs[at];
    this.local.fill(0);
    this.frame.indices.forEach((index, web) => {
      this.local[index] += this.uses[this.firstWeb + web];
    });
  }

  private movable(): number[] {
    const { indices, webs } = this.frame;
    return [...indices.keys()].filter((web) => web >= webs.paramCount && indices[web] < ONE_BYTE_INDICES);
  }

  restart(): void {
    this.temperature = 0;
    this.wild = true;
    for (let index = 0; index < ONE_BYTE_INDICES; index++) this.bits[index] = -(T.slit ?? 0.6) * Math.log2(1 + index);
    if (T.pref)
      for (let index = 0; index < T.pref; index++)
        this.bits[index] = -(T.slit ?? 0.6) * Math.log2(1 + (T.pref - 1 - index));
    for (let at = 0; at < this.frames.length; at++) {
      this.enter(at);
      const original = this.frame.indices.slice();
      const order = this.movable();
      const { starts } = this.frame.neighbours;
      const priority = (web: number): number =>
        this.uses[this.firstWeb + web] / (starts[web + 1] - starts[web] + 1) ** (T.dexp ?? 1);
      if (T.start === 2) order.sort((a, b) => priority(b) - priority(a));
      for (const web of order) this.move(web, UNSET);
      const done = order.every((web) => {
        const index = this.choose(web);
        if (index >= 0) this.move(web, index);
        return index >= 0;
      });
      if (!done) for (const web of order) this.move(web, original[web]);
    }
    this.wild = false;
  }

  sweep(temperature: number): void {
    this.temperature = temperature;
    this.weighLiterals();
    for (let at = 0; at < this.frames.length; at++) {
      this.enter(at);
      const { indices, webs } = this.frame;
      for (let web = webs.paramCount; web < indices.length; web++)
        if (indices[web] < ONE_BYTE_INDICES) this.improve(web);
    }
  }
}

export function searchIndices(frames: readonly Frame[], sweeps: number, fresh: boolean): void {
  if (frames.length === 0) return;
  const search = new Search(frames);
  if (fresh && T.start) search.restart();
  for (let left = sweeps - 1; left >= 0; left--)
    search.sweep(((fresh ? (T.temp ?? 1) : (T.temp2 ?? 0.5)) * left) / sweeps);
}
