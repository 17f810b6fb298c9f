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

/** Lists each web of a pair under the other, once, in the order of the pairs. */
function bothWays(pairs: Int32Array, length: number, count: number): Lists {
  const starts = ints(count + 1);
  const items = ints(length);
  for (let at = 0; at < length; at++) starts[pairs[at]]++;
  for (let web = 0; web < count; web++) starts[web + 1] += starts[web];
  for (let at = length - 1; at >= 0; at--) items[--starts[pairs[at]]] = pairs[at ^ 1];
  const seenIn = ints(count).fill(-1);
  let kept = 0;
  for (let web = 0; web < count; web++) {
    const start = starts[web];
    starts[web] = kept;
    for (let item = start, end = starts[web + 1]; item < end; item++) {
      const other = items[item];
      if (seenIn[other] === web) continue;
      seenIn[other] = web;
      items[kept++] = other;
    }
  }
  starts[count] = kept;
  return { starts, items: 2 * kept < length ? items.slice(0, kept) : items.subarray(0, kept) };
}

/**
 * The neighbours of each web, or undefined if the body is past `stepBudget`. The entry adds no edges: a parameter's web
 * must keep its local, and a web that `readsZero` must stay out of parameters. With `shareCopies`, a copy does not part
 * its source from its target, since both then hold the same value.
 */
export function findInterference(code: readonly Instr[], webs: Webs, shareCopies: boolean): Lists | undefined {
  const { graph, types, webAt, liveOut } = webs;
  let pairs: Int32Array = scratch;
  let length = 0;
  // A sparse set (Briggs and Torczon): `live[0..size)` holds the members and `place` says where.
  const live = ints(types.length);
  const place = ints(types.length);
  let size = 0;
  let steps = stepBudget(code);
  for (let block = 0; block < graph.starts.length; block++) {
    size = 0;
    for (let item = liveOut.starts[block]; item < liveOut.starts[block + 1]; item++) {
      place[liveOut.items[item]] = size;
      live[size++] = liveOut.items[item];
    }
    for (let at = graph.ends[block] - 1; at >= graph.starts[block]; at--) {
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
      steps -= 2 * size;
      if (steps < 0) return undefined;
      const source = shareCopies ? copySource(code, webs, at) : -1;
      pairs = withRoom(pairs, length + 2 * size);
      for (let member = 0; member < size; member++) {
        const other = live[member];
        if (other === source || types[other] !== types[web]) continue;
        pairs[length++] = web;
        pairs[length++] = other;
      }
    }
  }
  return bothWays(pairs, length, types.length);
}
