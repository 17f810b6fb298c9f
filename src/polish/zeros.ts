/**
 * Removes stores of zero to a local that still holds the zero that it began with.
 *
 *   i32.const 0; local.set 1; loop; …   →   loop; …
 */
import type { FlowGraph } from '../flow/graph.js';
import { findWebs } from '../flow/webs.js';
import { type Body, type Instr, instr } from '../wasm/instr.js';
import { O } from '../wasm/ops.js';
import type { Signature } from '../wasm/types.js';

/** Each local that is followed takes a bit, and is then live from the entry on, so there is a limit. */
const MOST_LOCALS = 96;

function storesZero(code: readonly Instr[], at: number): boolean {
  if (code[at].op !== O.localSet && code[at].op !== O.localTee) return false;
  const source = code[at - 1];
  return source.op.name.endsWith('.const') && Number(source.constant) === 0;
}

/** By block: the locals that may hold something else than zero on entry. `run` takes such a set through a block. */
function findDirty(graph: FlowGraph, run: (block: number, dirty: bigint) => bigint): bigint[] {
  const dirty = graph.map(() => 0n);
  const written = graph.map((_, block) => run(block, 0n));
  const spared = graph.map((_, block) => run(block, -1n));
  const pending = [...graph.keys()].reverse();
  for (let block = pending.pop(); block !== undefined; block = pending.pop()) {
    const leaving = written[block] | (dirty[block] & spared[block]);
    for (const next of graph[block].successors) {
      if ((dirty[next] | leaving) !== dirty[next]) pending.push(next);
      dirty[next] |= leaving;
    }
  }
  return dirty;
}

export function removeZeroStores(body: Body, signature: Signature): Body {
  const { code } = body;
  const webs = code.some((_, at) => storesZero(code, at)) ? findWebs(body, signature) : undefined;
  if (!webs) return body;
  const { graph, webAt, paramCount } = webs;
  const bits = new Map<number, bigint>();
  webAt.forEach((web, at) => {
    if (web < paramCount || bits.has(web) || bits.size === MOST_LOCALS || !storesZero(code, at)) return;
    bits.set(web, 1n << BigInt(bits.size));
  });
  const run = (block: number, entering: bigint, needless?: Set<number>): bigint => {
    let dirty = entering;
    for (let at = graph[block].start; at < graph[block].end; at++) {
      const bit = webAt[at] < 0 || code[at].op === O.localGet ? undefined : bits.get(webAt[at]);
      if (!bit) continue;
      if (!storesZero(code, at)) dirty |= bit;
      else if (dirty & bit) dirty ^= bit;
      else needless?.add(at).add(code[at].op === O.localSet ? at - 1 : at);
    }
    return dirty;
  };
  const needless = new Set<number>();
  for (const [block, dirty] of findDirty(graph, run).entries()) run(block, dirty, needless);
  return {
    locals: webs.types.slice(paramCount),
    code: code
      .map((each, at) => (webAt[at] < 0 ? each : instr(each.op, webAt[at])))
      .filter((_, at) => !needless.has(at)),
  };
}
