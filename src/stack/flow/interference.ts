/** Which webs may not share a local: two of one type, where one is written while the other is live. */
import { ints } from '../../support/collections.js';
import { type Lists, ListsBuilder } from '../../support/lists.js';
import type { Instr } from '../../wasm/instr.js';
import { O } from '../../wasm/ops.js';
import { stepBudget, type Webs } from './webs.js';

/** The web whose value the write at `at` copies, as in `get a; set b` and `tee a; set b`, or -1. */
export function copySource(code: readonly Instr[], { webAt }: Webs, at: number): number {
  if (at === 0 || webAt[at] < 0 || code[at].op === O.localGet || code[at - 1].op === O.localSet) return -1;
  return webAt[at - 1];
}

function withoutRepeats({ starts, items }: Lists): Lists {
  const count = starts.length - 1;
  const seenIn = ints(count).fill(-1);
  let kept = 0;
  for (let web = 0; web < count; web++) {
    const start = starts[web];
    starts[web] = kept;
    for (let item = start; item < starts[web + 1]; item++) {
      if (seenIn[items[item]] === web) continue;
      seenIn[items[item]] = web;
      items[kept++] = items[item];
    }
  }
  starts[count] = kept;
  return { starts, items: items.slice(0, kept) };
}

/**
 * The neighbours of each web, or undefined if the body is past `stepBudget`. The entry adds no edges: a parameter's web
 * must keep its local, and a web that `readsZero` must stay out of parameters. With `shareCopies`, a copy does not part
 * its source from its target, since both then hold the same value.
 */
export function findInterference(code: readonly Instr[], webs: Webs, shareCopies: boolean): Lists | undefined {
  const { graph, types, webAt, liveOut } = webs;
  const edges = new ListsBuilder();
  // A sparse set (Briggs and Torczon): `live[0..size)` holds the members and `place` says where.
  const live = ints(types.length);
  const place = ints(types.length);
  let size = 0;
  const has = (web: number): boolean => place[web] < size && live[place[web]] === web;
  const add = (web: number): void => {
    if (has(web)) return;
    place[web] = size;
    live[size++] = web;
  };
  let steps = stepBudget(code);
  for (let block = 0; block < graph.starts.length; block++) {
    size = 0;
    for (let item = liveOut.starts[block]; item < liveOut.starts[block + 1]; item++) add(liveOut.items[item]);
    for (let at = graph.ends[block] - 1; at >= graph.starts[block]; at--) {
      const web = webAt[at];
      if (web < 0) continue;
      if (code[at].op === O.localGet) {
        add(web);
        continue;
      }
      if (has(web)) {
        live[place[web]] = live[--size];
        place[live[size]] = place[web];
      }
      steps -= 2 * size;
      if (steps < 0) return undefined;
      const source = shareCopies ? copySource(code, webs, at) : -1;
      for (let member = 0; member < size; member++) {
        const other = live[member];
        if (other === source || types[other] !== types[web]) continue;
        edges.add(web, other);
        edges.add(other, web);
      }
    }
  }
  return withoutRepeats(edges.finish(types.length));
}
