/** What the choices for the whole module need to know about each function. */
import { decodeBody } from '../wasm/decode-code.js';
import { instrSize } from '../wasm/encode-code.js';
import { mix, shapeHash } from './hash.js';
import type { Shard } from './shards.js';

export interface FunctionFacts {
  size: number;
  /** The function index of each call and reference. */
  callees: Int32Array;
  /** Hashes of the runs of instructions in it, blind to local indices. */
  shingles: Int32Array;
  usesDataSegments: boolean;
}

const SHINGLE_BYTES = 8;

function surveyBody(bytes: Uint8Array): FunctionFacts {
  const { code } = decodeBody(bytes);
  const hashes = code.map(shapeHash);
  const sizes = code.map(instrSize);
  const shingles: number[] = [];
  const callees: number[] = [];
  for (let start = 0; start < code.length; start++) {
    let hash = 0;
    for (let at = start, size = 0; size < SHINGLE_BYTES && at < code.length; size += sizes[at++])
      hash = mix(hash, hashes[at]);
    shingles.push(hash);
    // A long immediate, such as an address or a callee, is a likeness on its own.
    if (sizes[start] > 2) shingles.push(hashes[start]);
    if (code[start].op.space === 'func') callees.push(code[start].index);
  }
  return {
    size: bytes.length,
    callees: new Int32Array(callees),
    shingles: new Int32Array(shingles),
    usesDataSegments: code.some(({ op }) => op.space === 'data' || op.secondSpace === 'data'),
  };
}

export function surveyShard({ bodies }: Shard): FunctionFacts[] {
  return bodies.map(surveyBody);
}
