/**
 * Finds stores of zero to a local that still holds the zero that it began with.
 *
 *   i32.const 0; local.set 1; loop; …   →   loop; …
 */

import type { Instr } from '../../wasm/instr.js';
import { isNumberConstant, O } from '../../wasm/ops.js';
import type { FlowGraph } from '../flow/graph.js';
import type { Webs } from '../flow/webs.js';

/** Locals are followed in batches, with a bit each. Each is then live from the entry on, so there is a limit. */
const BATCH = 30;
const MOST_LOCALS = 4 * BATCH;

function storesZero(code: readonly Instr[], at: number): boolean {
  if (code[at].op !== O.localSet && code[at].op !== O.localTee) return false;
  const source = code[at - 1];
  return source.op === O.refNull || (isNumberConstant(source.op) && Number(source.constant) === 0);
}

/** By block: the locals that may hold something other than zero on entry. `run` takes such a set through a block. */
function findDirty({ starts, successors }: FlowGraph, run: (block: number, dirty: number) => number): number[] {
  const dirty = starts.map(() => 0);
  const written = starts.map((_, block) => run(block, 0));
  const spared = starts.map((_, block) => run(block, -1));
  const pending = starts.map((_, block) => block).filter((block) => written[block] !== 0);
  for (let block = pending.pop(); block !== undefined; block = pending.pop()) {
    const leaving = written[block] | (dirty[block] & spared[block]);
    for (let item = successors.starts[block]; item < successors.starts[block + 1]; item++) {
      const next = successors.items[item];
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
    for (let at = graph.starts[block]; at < graph.ends[block]; at++) {
      const bit = webAt[at] < 0 ? 0 : bits[webAt[at]];
      if (bit === 0 || code[at].op === O.localGet) continue;
      if (!storesZero(code, at)) dirty |= bit;
      else if (dirty & bit) dirty ^= bit;
      else needless?.add(at);
    }
    return dirty;
  };
  const dirty = findDirty(graph, run);
  for (let block = 0; block < dirty.length; block++) run(block, dirty[block], found);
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
