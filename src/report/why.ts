/** Finds a function by a part of its name, and says what keeps it and what it keeps. */
import { InputError } from '../support/errors.js';
import { decodeModule } from '../wasm/decode-module.js';
import { NameKind, readNames } from '../wasm/names.js';
import { validateModule } from '../wasm/validate/validate-module.js';
import { functionLabel, listFunctions, measureSections, placeLabel, retainedSizes } from './measure.js';
import type { Explanation, FunctionRef, WhyReport } from './model.js';
import { matchesQuery, pathWithoutParameters } from './names.js';
import { chainsTo } from './retention/chains.js';
import { ReferenceGraph, type Root } from './retention/graph.js';
import { Retention } from './retention/retention.js';

interface Candidate {
  ref: FunctionRef;
  /** All that it may be asked for by. */
  names: string[];
  explain(mostChains: number): Explanation;
}

function rootLabel(root: Root): string {
  if (root.kind === 'export') return `export "${root.name}"`;
  return root.kind === 'start' ? 'start function' : placeLabel('table', root);
}

function candidatesIn(bytes: Uint8Array, number: number | undefined): Candidate[] {
  const module = decodeModule(bytes);
  validateModule(module);
  const graph = new ReferenceGraph(module);
  const retention = new Retention(graph);
  const defined = listFunctions(module, bytes);
  const retained = retainedSizes(defined, retention);
  const imported = module.imports
    .filter(({ kind }) => kind === 'func')
    .map((each) => ({ index: each.index, name: `import ${each.module}.${each.name}`, bytes: 0 }));
  const refs = [...imported, ...defined].map((each) => ({
    module: number,
    index: each.index,
    name: functionLabel({ ...each, module: number }),
    bytes: each.bytes,
    retained: retained[each.index],
  }));
  const nodeLabel = (node: number): string => {
    if (node < refs.length) return refs[node].name;
    const index = graph.globals.indexOf(node);
    return index < 0 ? 'an element segment' : placeLabel('global', { index });
  };
  const explain = (index: number, mostChains: number): Explanation => {
    const chains: Explanation['chains'] = [];
    for (const { root, nodes } of chainsTo(index, graph)) {
      if (chains.push({ from: rootLabel(root), through: nodes.map(nodeLabel) }) === mostChains) break;
    }
    const keeps = retention.keptBy(index).flatMap((node) => refs[node] ?? []);
    return { chains, isUsed: retention.isLive[index], keeps: keeps.sort((a, b) => b.bytes - a.bytes) };
  };
  const symbols = readNames(module).direct.get(NameKind.func);
  return refs.map((ref) => {
    const exports = (graph.roots.get(ref.index) ?? []).flatMap((root) => (root.kind === 'export' ? root.name : []));
    const names = [ref.name, symbols?.get(ref.index) ?? [], exports].flat();
    return { ref, names, explain: (mostChains) => explain(ref.index, mostChains) };
  });
}

/** A whole name goes before an index, that before the end of a path, and that before any part. */
function find(candidates: Candidate[], query: string): Candidate[] {
  const endsPath = (name: string): boolean => `::${pathWithoutParameters(name)}`.endsWith(`::${query}`);
  const tests: ((candidate: Candidate) => boolean)[] = [
    ({ names }) => names.includes(query),
    ({ ref }) => [String(ref.index), `func[${ref.index}]`, placeLabel('func', ref)].includes(query),
    ({ ref }) => query.includes('::') && endsPath(ref.name),
    ({ names }) => names.some((name) => matchesQuery(name, query)),
  ];
  for (const test of tests) {
    const found = candidates.filter(test);
    if (found.length > 0) return found;
  }
  throw new InputError(`no function matches ${JSON.stringify(query)}; \`wasmfold size\` lists them`);
}

export function whyReport(file: Uint8Array, query: string, mostChains: number): WhyReport {
  const { modules } = measureSections(file);
  const candidates = modules.flatMap((core, number) => candidatesIn(core, core === file ? undefined : number));
  const found = find(candidates, query).sort((a, b) => b.ref.retained - a.ref.retained);
  const explanation = found.length === 1 ? found[0].explain(mostChains) : undefined;
  return { kind: 'why', version: 1, matches: found.map(({ ref }) => ref), explanation };
}
