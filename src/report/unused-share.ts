/** Guesses what dropping exports would save, without optimizing. */
import { readModule } from '../program/read.js';
import { sizeUnderSync } from '../support/compress.js';
import { encodeModule } from '../wasm/encode-module.js';
import { firstBodyIndex } from '../wasm/module.js';
import { ReferenceGraph } from './retention/graph.js';

/** The share of the module's compressed size, from 0 to 1, that only these exports lead to. */
export function shareBehind(bytes: Uint8Array, exportNames: readonly string[]): number {
  const { module } = readModule(bytes);
  const dropped = new Set(exportNames);
  const { roots, edges } = new ReferenceGraph(module);
  const kept = [...roots].filter(([, ways]) => ways.some((way) => way.kind !== 'export' || !dropped.has(way.name)));
  const reached = new Set(kept.map(([node]) => node));
  for (const node of reached) for (const next of edges[node]) reached.add(next);
  const first = firstBodyIndex(module);
  const bodies = module.bodies.map((body, at) => (reached.has(first + at) ? body : new Uint8Array()));
  const exports = module.exports.filter(({ name }) => !dropped.has(name));
  return 1 - sizeUnderSync('gzip', encodeModule({ ...module, bodies, exports })) / sizeUnderSync('gzip', bytes);
}
