/**
 * Chooses the order of the functions. The most called get the short indices, and functions that share code are put side
 * by side, where the compressor can copy from one to the next at a short distance.
 */
import { unsignedSize } from '../wasm/writer.js';
import { cluster, type Link } from './cluster.js';
import type { FunctionFacts } from './survey.js';
import { T } from './tune.js';

export interface OrderTask {
  functions: FunctionFacts[];
  /** The function index of `functions[0]`. */
  first: number;
  bySimilarity: boolean;
}

const LINKS_PER_FUNCTION = T.links ?? 24;
const PEERS_PER_SHINGLE = T.peers ?? 16;

/** Links each function to those that it shares most with. The more functions have a shingle, the less it says. */
function similarities(functions: readonly FunctionFacts[]): Link[] {
  const owners = new Map<number, number[]>();
  functions.forEach(({ shingles }, owner) => {
    for (const shingle of shingles) {
      if (!owners.get(shingle)?.push(owner)) owners.set(shingle, [owner]);
    }
  });
  const shared = new Float64Array(functions.length);
  return functions.flatMap(({ shingles }, a) => {
    const peers: number[] = [];
    for (const shingle of shingles) {
      const all = owners.get(shingle) as number[];
      const stride = Math.ceil(all.length / PEERS_PER_SHINGLE);
      for (let at = (a + (shingle >>> 8)) % stride; at < all.length; at += stride) {
        const b = all[at];
        if (b === a) continue;
        if (shared[b] === 0) peers.push(b);
        shared[b] += stride / all.length ** (T.idf ?? 1);
      }
    }
    const links = peers.map((b) => ({ a, b, weight: shared[b] }));
    for (const b of peers) shared[b] = 0;
    const density = ({ b, weight }: Link): number => weight / Math.sqrt(functions[b].size);
    return links.sort((x, y) => density(y) - density(x)).slice(0, LINKS_PER_FUNCTION);
  });
}

/** Gives the positions in `functions`, in their new order. */
export function orderFunctions({ functions, first, bySimilarity }: OrderTask): number[] {
  const calls = new Int32Array(functions.length);
  for (const { callees } of functions) for (const callee of callees) if (callee >= first) calls[callee - first]++;
  const byCalls = [...functions.keys()].sort((a, b) => calls[b] - calls[a]);
  if (!bySimilarity) return byCalls;
  const indexSize = new Int32Array(functions.length);
  byCalls.forEach((each, rank) => {
    indexSize[each] = T.hot === 0 ? 1 : calls[each] < (T.hot ?? 0) ? 9 : unsignedSize(first + rank);
  });
  const links = similarities(functions).filter(({ a, b }) => (indexSize[a] === 1) === (indexSize[b] === 1));
  const sizes = functions.map(({ size }) => size);
  return cluster(sizes, links).sort((a, b) => Math.min(2, indexSize[a]) - Math.min(2, indexSize[b]));
}
