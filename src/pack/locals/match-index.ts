/**
 * Says what the compressor could copy for each index that a web might take.
 *
 * A window is worth something if an earlier one of its pattern holds the same indices, and more the nearer that is. The
 * windows of a pattern lie side by side, each with its indices packed in one i32. So one short scan around each of a web's
 * windows scores all indices at once.
 */

import { ONE_BYTE_INDICES } from '../../stack/locals/assign-locals.js';
import type { Lists } from '../../support/lists.js';
import { copyValues, NO_COPY } from '../model.js';
import type { Weights } from '../weights.js';
import { HOLES_PER_WINDOW, type Patterns } from './patterns.js';

/** The index of a web that has none yet. */
export const UNSET = 0xfe;
/** The index of the web that is being scored. */
const SCORED = 0xff;
const LOW_BITS = 0x01010101;

/** From one bit for each hole, to the lowest bit of each hole's byte. */
const spread = (holes: number): number => Math.imul(holes & 0xf, 0x204081) & LOW_BITS;

/** The lowest bit of each byte that is `UNSET`. No index has its top bit set, and `SCORED` is odd. */
const unsetIn = (tuple: number): number => (tuple >>> 7) & ~tuple & LOW_BITS;

/** One bit for each of a window's holes that holds the same web as `hole`, or 0 unless `hole` is the first of those. */
function holesLike(webs: readonly number[], first: number, holes: number, hole: number): number {
  let own = 0;
  for (let other = 0; other < holes; other++) if (webs[first + other] === webs[first + hole]) own |= 1 << other;
  return (own & -own) === 1 << hole ? own : 0;
}

/** Counts each web's windows. */
function countEntries({ patterns, windows, text }: Patterns, webCount: number): Int32Array {
  const counts = new Int32Array(webCount + 1);
  for (let pattern = 0; pattern < patterns.length; pattern++) {
    const { holes } = patterns[pattern];
    for (let window = windows.starts[pattern]; window < windows.starts[pattern + 1]; window++) {
      const first = text.holesBefore[windows.items[window]];
      for (let hole = 0; hole < holes; hole++)
        if (holesLike(text.webs, first, holes, hole)) counts[text.webs[first + hole]]++;
    }
  }
  return counts;
}

/** There are several entries for each instruction, so they are counted first and then put in place, from the last. */
function entriesOf(found: Patterns, webCount: number, horizon: number, weights: Weights): Lists {
  const { patterns, windows, text } = found;
  const starts = countEntries(found, webCount);
  for (let web = 0, end = 0; web <= webCount; web++) starts[web] = end += 2 * starts[web];
  const items = new Int32Array(starts[webCount]);
  for (let pattern = patterns.length - 1; pattern >= 0; pattern--) {
    const { size, holes, leadBits } = patterns[pattern];
    const weight = Math.min(0xff, Math.round(16 * weights.windows[size].worth * Math.sqrt(leadBits)));
    for (let window = windows.starts[pattern + 1] - 1; window >= windows.starts[pattern]; window--) {
      const first = text.holesBefore[windows.items[window]];
      const back = Math.min(horizon, window - windows.starts[pattern]);
      const ahead = Math.min(horizon, windows.starts[pattern + 1] - 1 - window);
      for (let hole = 0; hole < holes; hole++) {
        const own = holesLike(text.webs, first, holes, hole);
        if (own === 0) continue;
        const web = text.webs[first + hole];
        items[--starts[web]] = (size << 24) | (weight << 16) | (ahead << 8) | back;
        items[--starts[web]] = (window << HOLES_PER_WINDOW) | own;
      }
    }
  }
  return { starts, items };
}

export class MatchIndex {
  /** By index: the bits that it saves, as `score` left them. */
  readonly gains = new Float64Array(0x100);
  /** By window. */
  private readonly tuples: Int32Array;
  private readonly offsets: Int32Array;
  /** By web, two numbers for each of its windows: the window and its holes there; then a byte each for its size, its
   * weight in sixteenths, and how far to scan ahead and back. */
  private readonly entries: Lists;
  /** By size of window. */
  private readonly values: Float64Array[];
  private readonly chances: Float64Array;
  /** By index: the stamp of the last scan that met it, and the distance back to it. */
  private readonly metIn = new Float64Array(0x100);
  private readonly distances = new Int32Array(0x100);
  /** The indices that the last scan back met. */
  private readonly met = new Uint8Array(0x100);
  private stamp = 0;

  /** `horizon` is how many windows are scanned on each side, at most 255. */
  constructor(patterns: Patterns, webCount: number, horizon: number, weights: Weights) {
    const { items } = patterns.windows;
    this.entries = entriesOf(patterns, webCount, horizon, weights);
    this.chances = new Float64Array(weights.windows.map(({ chance }) => chance));
    this.tuples = new Int32Array(items.length);
    this.offsets = new Int32Array(items.length);
    for (let window = 0; window < items.length; window++) this.offsets[window] = patterns.text.offsets[items[window]];
    this.values = weights.windows.map(({ reach }) => copyValues(reach, weights));
  }

  write(web: number, index: number): void {
    const { tuples } = this;
    const { starts, items } = this.entries;
    for (let item = starts[web], end = starts[web + 1]; item < end; item += 2) {
      const window = items[item] >>> HOLES_PER_WINDOW;
      const ones = spread(items[item]);
      tuples[window] = (tuples[window] & ~Math.imul(ones, 0xff)) | Math.imul(ones, index);
    }
  }

  /** Fills `gains`. The web's index must be written again afterwards. */
  score(web: number): void {
    const { starts, items } = this.entries;
    this.write(web, SCORED);
    this.gains.fill(0, 0, ONE_BYTE_INDICES);
    for (let item = starts[web], end = starts[web + 1]; item < end; item += 2) {
      this.scoreWindow(items[item] >>> HOLES_PER_WINDOW, spread(items[item]), items[item + 1]);
    }
  }

  private scoreWindow(window: number, ones: number, fields: number): void {
    const { tuples, offsets, gains, met, metIn, distances } = this;
    const mine = tuples[window];
    const own = Math.imul(ones, 0xff);
    const shift = 31 - Math.clz32(ones);
    const unset = unsetIn(mine);
    const fixed = ~(own | Math.imul(unset, 0xff));
    const values = this.values[fields >>> 24];
    let weight = ((fields >>> 16) & 0xff) / 16;
    for (let rest = unset; rest !== 0; rest &= rest - 1) weight *= this.chances[fields >>> 24];
    this.stamp += 2;
    const { stamp } = this;

    // A twin is an earlier window that is equal whichever index the web takes. Only nearer copies improve on it.
    let twin = NO_COPY;
    let metCount = 0;
    for (let other = window - 1, first = window - (fields & 0xff); other >= first; other--) {
      const tuple = tuples[other];
      if (((tuple ^ mine) & fixed) !== 0) continue;
      const index = (tuple >>> shift) & 0xff;
      if (metIn[index] === stamp || (tuple & own) !== Math.imul(ones, index)) continue;
      if (index === SCORED) {
        twin = offsets[window] - offsets[other];
        break;
      }
      metIn[index] = stamp;
      distances[index] = offsets[window] - offsets[other];
      met[metCount++] = index;
    }
    const twinValue = values[Math.clz32(twin)];
    for (let at = 0; at < metCount; at++)
      gains[met[at]] += weight * (values[Math.clz32(distances[met[at]])] - twinValue);
    // A later window gains by having this one to copy, in place of the one before it.
    for (let other = window + 1, last = window + ((fields >>> 8) & 0xff); other <= last; other++) {
      const tuple = tuples[other];
      if (((tuple ^ mine) & fixed) !== 0) continue;
      const index = (tuple >>> shift) & 0xff;
      if (metIn[index] > stamp || (tuple & own) !== Math.imul(ones, index)) continue;
      const distance = offsets[other] - offsets[window];
      const without = distance + (metIn[index] === stamp ? distances[index] : twin);
      metIn[index] = stamp + 1;
      gains[index] += weight * (values[Math.clz32(distance)] - values[Math.clz32(without)]);
    }
  }
}
