/** Which webs may not share a local: two of one type, where one is written while the other is live. */
import { ints } from '../../support/collections.js';
import type { Lists } from '../../support/lists.js';
import type { Instr } from '../../wasm/instr.js';
import { O } from '../../wasm/ops.js';
import { stepBudget, type Webs } from './webs.js';

/** The web whose value the write at `at` copies, as in `get a; set b` and `tee a; set b`, or -1. */
export function copySource(code: readonly Instr[], { webAt }: Webs, at: number): number {
  if (at === 0 || webAt[at] < 0 || code[at].op === O.localGet || code[at - 1].op === O.localSet) return -1;
  return webAt[at - 1];
}

/** Pairs of webs, kept from one function to the next while they are few. */
const scratch = new Int32Array(0x40000);

function withRoom(pairs: Int32Array, length: number): Int32Array {
  if (length <= pairs.length) return pairs;
  const larger = new Int32Array(2 * length);
  larger.set(pairs);
  return larger;
}

/** Lists each web of a pair under the other, in the order of the pairs. */
function bothWays(pairs: Int32Array, length: number, count: number): Lists {
  const lists = { starts: runningTotals(occurrences(pairs, length, count + 1)), items: ints(length) };
  const { starts, items } = lists;
  for (let at = length - 1; at >= 0; at--) items[--starts[pairs[at]]] = pairs[at ^ 1];
  return lists;
}

function occurrences(webs: Int32Array, length: number, count: number): Int32Array {
  const counts = ints(count);
  for (let at = 0; at < length; at++) counts[webs[at]]++;
  return counts;
}

function runningTotals(counts: Int32Array): Int32Array {
  for (let at = 1; at < counts.length; at++) counts[at] += counts[at - 1];
  return counts;
}

/** Moves the first of each item in a list to the front, list after list. Gives how many those are. */
function dropRepeats({ starts, items }: Lists): number {
  const seenIn = ints(starts.length).fill(-1);
  let kept = 0;
  for (let web = 0; web < starts.length; web++) {
    const start = starts[web];
    starts[web] = kept;
    for (let item = start, end = web + 1 < starts.length ? starts[web + 1] : start; item < end; item++) {
      const other = items[item];
      if (seenIn[other] === web) continue;
      seenIn[other] = web;
      items[kept++] = other;
    }
  }
  return kept;
}

/**
 * The pairs of webs that interfere, with repeats. Each long loop here ends its function: when V8 optimizes a loop in
 * mid-run, it gives up on reaching code that has not run yet, and Node 20 may then do so again in every later call.
 */
class Pairs {
  webs: Int32Array = scratch;
  length = 0;
  steps: number;
  // A sparse set (Briggs and Torczon): `live[0..size)` holds the members and `place` says where.
  private readonly live: Int32Array;
  private readonly place: Int32Array;

  constructor(
    private readonly code: readonly Instr[],
    private readonly found: Webs,
    private readonly shareCopies: boolean,
  ) {
    this.steps = stepBudget(code);
    this.live = ints(found.types.length);
    this.place = ints(found.types.length);
  }

  addBlock(block: number): void {
    const { code, live, place } = this;
    const { graph, webAt, liveOut } = this.found;
    let size = 0;
    for (let item = liveOut.starts[block]; item < liveOut.starts[block + 1]; item++) {
      place[liveOut.items[item]] = size;
      live[size++] = liveOut.items[item];
    }
    for (let at = graph.ends[block] - 1; at >= graph.starts[block] && this.steps >= 0; at--) {
      const web = webAt[at];
      if (web < 0) continue;
      const isLive = place[web] < size && live[place[web]] === web;
      if (code[at].op === O.localGet) {
        if (isLive) continue;
        place[web] = size;
        live[size++] = web;
        continue;
      }
      if (isLive) {
        live[place[web]] = live[--size];
        place[live[size]] = place[web];
      }
      this.addWrite(web, this.shareCopies ? copySource(code, this.found, at) : -1, size);
    }
  }

  private addWrite(web: number, source: number, liveCount: number): void {
    const { live, found } = this;
    const webs = withRoom(this.webs, this.length + 2 * liveCount);
    this.webs = webs;
    this.steps -= 2 * liveCount;
    for (let member = 0; member < liveCount; member++) {
      const other = live[member];
      if (other === source || found.types[other] !== found.types[web]) continue;
      webs[this.length++] = web;
      webs[this.length++] = other;
    }
  }
}

/**
 * The neighbours of each web, or undefined if the body is past `stepBudget`. The entry adds no edges: a parameter's web
 * must keep its local, and a web that `readsZero` must stay out of parameters. With `shareCopies`, a copy does not part
 * its source from its target, since both then hold the same value.
 */
export function findInterference(code: readonly Instr[], webs: Webs, shareCopies: boolean): Lists | undefined {
  const pairs = new Pairs(code, webs, shareCopies);
  for (let block = 0; block < webs.graph.starts.length && pairs.steps >= 0; block++) pairs.addBlock(block);
  if (pairs.steps < 0) return undefined;
  const { starts, items } = bothWays(pairs.webs, pairs.length, webs.types.length);
  const kept = dropRepeats({ starts, items });
  return { starts, items: 2 * kept < items.length ? items.slice(0, kept) : items.subarray(0, kept) };
}
