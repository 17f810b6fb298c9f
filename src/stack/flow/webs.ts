/**
 * Finds def-use webs and where they are live. A web is a set of accesses that must share a local: each `local.get`
 * with every definition that it may see. A parameter's value and the implicit zero count as definitions.
 *
 *   set 0; get 0; set 0; get 0   has two webs: the first two accesses, and the last two
 */
import { ints } from '../../support/collections.js';
import { DisjointSets, type Lists, ListsBuilder } from '../../support/lists.js';
import type { Body, Instr } from '../../wasm/instr.js';
import { O } from '../../wasm/ops.js';
import { isNullable, type Signature, type ValType } from '../../wasm/types.js';
import { buildFlowGraph, type FlowGraph } from './graph.js';

export interface Webs {
  graph: FlowGraph;
  paramCount: number;
  /** By web. Web `n` holds the incoming value of parameter `n`; the rest are in order of appearance. */
  types: ValType[];
  /** By position in the code: the web that is accessed, or -1. */
  webAt: Int32Array;
  /** By web: how many `local.get`s it has. */
  reads: Int32Array;
  /** By web: 1 if it may read the implicit zero, so that it cannot live in a parameter. */
  readsZero: Int32Array;
  /** By block: the webs whose value may still be read after it. */
  liveOut: Lists;
}

/** Many values that are live at once make these analyses quadratic, so they give up after this many steps. */
export function stepBudget(code: readonly Instr[]): number {
  return Math.min(1_000_000 + 300 * code.length, 30_000_000);
}

/** What the report says of a function that is past `stepBudget`. */
export const LOCALS_OVER_BUDGET = 'the locals of a function were over their work budget';

/** Accesses are joined by their node: the entry value of local `n` is node `n`, and code positions follow those. */
interface Nodes {
  sets: DisjointSets;
  firstPosition: number;
}

/**
 * For each read of a non-nullable local: the position of the set, in the same block or an enclosing one, that lets it
 * pass validation, whatever the flow of values is. It is -1 where there is none.
 */
export function forEachInitializer(
  code: readonly Instr[],
  types: readonly ValType[],
  visit: (read: number, initializer: number) => void,
): void {
  if (types.every(isNullable)) return;
  const initializers = types.map(() => -1);
  const undo: [local: number, initializer: number][] = [];
  const scopes = [0];
  code.forEach(({ op, index }, at) => {
    if (op.opens) {
      scopes.push(undo.length);
    } else if (op === O.end || op === O.delegate || op === O.else || op === O.catch || op === O.catchAll) {
      for (const [local, earlier] of undo.splice(scopes[scopes.length - 1]).reverse()) initializers[local] = earlier;
      if (op === O.end || op === O.delegate) scopes.pop();
    } else if (op.space === 'local' && !isNullable(types[index])) {
      if (op === O.localGet) visit(at, initializers[index]);
      else undo.push([index, initializers[index]]);
      if (op !== O.localGet) initializers[index] = at;
    }
  });
}

/** Walks back from each read to the definitions that reach it, one local at a time. Gives live-out nodes by block. */
function joinReachingDefinitions(code: readonly Instr[], graph: FlowGraph, nodes: Nodes): Lists | undefined {
  const { sets, firstPosition: localCount } = nodes;
  const blockAt = ints(code.length);
  const byLocal = new ListsBuilder();
  const { predecessors } = graph;
  const blockCount = graph.starts.length;
  for (let block = 0; block < blockCount; block++) {
    for (let at = graph.starts[block]; at < graph.ends[block]; at++) blockAt[at] = block;
  }
  for (let at = 0; at < code.length; at++) if (code[at].op.space === 'local') byLocal.add(code[at].index, at);
  const { starts, items: positions } = byLocal.finish(localCount);

  // By block: the local in hand if the block accesses it or passes it on, and then the node that leaves the block.
  const known = ints(blockCount).fill(-1);
  const leaving = ints(blockCount);
  const listed = ints(blockCount).fill(-1);
  const liveOut = new ListsBuilder();
  const pending: number[] = [];
  let steps = stepBudget(code);
  for (let local = 0; local < localCount; local++) {
    for (let item = starts[local]; item < starts[local + 1]; item++) {
      const at = positions[item];
      const block = blockAt[at];
      if (code[at].op === O.localGet) {
        if (known[block] === local) sets.union(leaving[block], localCount + at);
        else pending.push(localCount + at, block);
      }
      known[block] = local;
      leaving[block] = localCount + at;
    }
    while (pending.length > 0) {
      const block = pending.pop() as number;
      const node = pending.pop() as number;
      if (block === 0) sets.union(local, node);
      for (let item = predecessors.starts[block]; item < predecessors.starts[block + 1]; item++) {
        const before = predecessors.items[item];
        if (--steps < 0) return undefined;
        if (known[before] !== local) {
          known[before] = local;
          leaving[before] = node;
          pending.push(node, before);
        } else if (leaving[before] !== node) {
          sets.union(leaving[before], node);
        }
        if (listed[before] !== local) liveOut.add(before, node);
        listed[before] = local;
      }
    }
  }
  return liveOut.finish(blockCount);
}

/** Undefined if the body is past `stepBudget`. With `staysValid`, each read is kept with the set that validation needs. */
export function findWebs({ locals, code }: Body, { params }: Signature, staysValid = true): Webs | undefined {
  const localTypes = [...params, ...locals];
  const firstPosition = localTypes.length;
  const sets = new DisjointSets(firstPosition + code.length);
  const graph = buildFlowGraph(code);
  const liveOut = joinReachingDefinitions(code, graph, { sets, firstPosition });
  if (!liveOut) return undefined;
  if (staysValid) {
    forEachInitializer(code, localTypes, (read, initializer) => {
      sets.union(initializer < 0 ? code[read].index : firstPosition + initializer, firstPosition + read);
    });
  }

  const types = [...params];
  const webOfSet = ints(firstPosition + code.length).fill(-1);
  const webAt = ints(code.length).fill(-1);
  for (let param = 0; param < params.length; param++) webOfSet[param] = param;
  for (let at = 0; at < code.length; at++) {
    if (code[at].op.space !== 'local') continue;
    const set = sets.find(firstPosition + at);
    if (webOfSet[set] < 0) webOfSet[set] = types.push(localTypes[code[at].index]) - 1;
    webAt[at] = webOfSet[set];
  }
  const reads = ints(types.length);
  const readsZero = ints(types.length);
  for (let at = 0; at < code.length; at++) if (code[at].op === O.localGet) reads[webAt[at]]++;
  for (let local = params.length; local < firstPosition; local++) {
    if (webOfSet[local] >= 0) readsZero[webOfSet[local]] = 1;
  }
  const { items } = liveOut;
  for (let item = 0; item < items.length; item++) items[item] = webOfSet[sets.find(items[item])];
  return { graph, paramCount: params.length, types, webAt, reads, readsZero, liveOut };
}
