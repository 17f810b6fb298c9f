/**
 * Finds stores of zero to a local that still holds the zero that it began with.
 *
 *   i32.const 0; local.set 1; loop; …   →   loop; …
 */
import type { FlowGraph } from '../flow/graph.js';
import type { Webs } from '../flow/webs.js';
import type { Instr } from '../wasm/instr.js';
import { isNumberConstant, O } from '../wasm/ops.js';

/** Locals are followed in batches, with a bit each. Each is then live from the entry on, so there is a limit. */
const BATCH = 30;
const MOST_LOCALS = 4 * BATCH;

function storesZero(code: readonly Instr[], at: number): boolean {
  if (code[at].op !== O.localSet && code[at].op !== O.localTee) return false;
  const source = code[at - 1];
  return isNumberConstant(source.op) && Number(source.constant) === 0;
}

/** By block: the locals that may hold something other than zero on entry. `run` takes such a set through a block. */
function findDirty(graph: FlowGraph, run: (block: number, dirty: number) => number): number[] {
  const dirty = graph.map(() => 0);
  const written = graph.map((_, block) => run(block, 0));
  const spared = graph.map((_, block) => run(block, -1));
  const pending = graph.map((_, block) => block).filter((block) => written[block] !== 0);
  for (let block = pending.pop(); block !== undefined; block = pending.pop()) {
    const leaving = written[block] | (dirty[block] & spared[block]);
    for (const next of graph[block].successors) {
      if (leaving & ~dirty[next]) pending.push(next);
      dirty[next] |= leaving;
    }
  }
  return dirty;
}

function findInBatch(code: readonly Instr[], { graph, webAt, types }: Webs, batch: number[], found: Set<number>): void {
  const bits = types.map(() => 0);
  for (const [place, web] of batch.entries()) bits[web] = 1 << place;
  const run = (block: number, entering: number, needless?: Set<number>): number => {
    let dirty = entering;
    for (let at = graph[block].start; at < graph[block].end; at++) {
      const bit = webAt[at] < 0 ? 0 : bits[webAt[at]];
      if (bit === 0 || code[at].op === O.localGet) continue;
      if (!storesZero(code, at)) dirty |= bit;
      else if (dirty & bit) dirty ^= bit;
      else needless?.add(at);
    }
    return dirty;
  };
  for (const [block, dirty] of findDirty(graph, run).entries()) run(block, dirty, found);
}

/** The positions of the stores that change nothing. */
export function findZeroStores(code: readonly Instr[], webs: Webs): Set<number> {
  const zeroed = new Set<number>();
  for (let at = 0; at < code.length && zeroed.size < MOST_LOCALS; at++) {
    if (webs.webAt[at] >= webs.paramCount && storesZero(code, at)) zeroed.add(webs.webAt[at]);
  }
  const found = new Set<number>();
  for (const left = [...zeroed]; left.length > 0; ) findInBatch(code, webs, left.splice(0, BATCH), found);
  return found;
}
