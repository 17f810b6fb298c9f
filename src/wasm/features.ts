/** Finds the proposals that a module uses from what it holds, since most modules have no `target_features` section. */
import { addInstrFeatures, addTypeFeatures, summaryOf } from './body-summary.js';
import type { Instr } from './instr.js';
import { importCount, type Module } from './module.js';
import { O } from './ops.js';
import { type Feature, FUNCREF, I64 } from './types.js';

function addTypeDefs(found: Set<Feature>, { types }: Module): void {
  for (const { kind, final, supertypes, groupSize, params, results, fields } of types) {
    if (kind !== 'func' || !final || supertypes.length > 0 || groupSize > 1) found.add('gc');
    if (results.length > 1) found.add('multivalue');
    for (const type of [...params, ...results, ...fields.map((field) => field.type)]) addTypeFeatures(found, type);
  }
}

function addDeclarations(found: Set<Feature>, module: Module): void {
  const { tables, memories, globals } = module;
  if (tables.length > 1) found.add('reference-types');
  if (memories.length > 1) found.add('multi-memory');
  if (module.tags.length > 0) found.add('tags');
  for (const { addressType, shared } of [...tables, ...memories]) {
    if (addressType === I64) found.add('memory64');
    if (shared) found.add('threads');
  }
  for (const { elementType, init } of tables) {
    if (elementType !== FUNCREF) addTypeFeatures(found, elementType);
    if (init) found.add('function-references');
  }
  for (const { type } of globals) addTypeFeatures(found, type);
  for (const { kind, index } of [...module.imports, ...module.exports]) {
    if (kind === 'global' && globals[index].mutable) found.add('mutable-globals');
  }
}

function addSegments(found: Set<Feature>, { hasDataCount, data, elements }: Module): void {
  if (hasDataCount) found.add('bulk-memory');
  for (const { mode } of [...data, ...elements]) {
    if (mode !== 'active') found.add(mode === 'passive' ? 'bulk-memory' : 'reference-types');
  }
  for (const { usesExpressions, type } of elements) if (usesExpressions) addTypeFeatures(found, type);
}

function addConstantExpressions(found: Set<Feature>, module: Module): void {
  const importedGlobals = importCount(module, 'global');
  const expressions = [
    ...[...module.globals, ...module.tables].map(({ init }) => init),
    ...[...module.elements, ...module.data].map(({ offset }) => offset),
    ...module.elements.flatMap(({ items, usesExpressions }) => (usesExpressions ? (items as Instr[][]) : [])),
  ];
  for (const instr of expressions.flatMap((code) => code ?? [])) {
    addInstrFeatures(found, instr);
    if (instr.op === O.globalGet && instr.index >= importedGlobals) found.add('gc');
    // The only constant instructions of WebAssembly 1.0's own set that take operands are add, sub and mul.
    if (!instr.op.feature && instr.op.signature?.params.length) found.add('extended-const');
  }
}

/** The module must be valid. `bulk-memory-opt` is `memory.copy` and `memory.fill`, and `bulk-memory` is the rest. */
export function featuresOf(module: Module): Set<Feature> {
  const found = new Set<Feature>();
  addTypeDefs(found, module);
  addDeclarations(found, module);
  addSegments(found, module);
  addConstantExpressions(found, module);
  for (const body of module.bodies) for (const feature of summaryOf(body).features) found.add(feature);
  return found;
}

/** The proposals that each one is built on. An engine that has the one has these too. */
const FOUNDATIONS: Partial<Record<Feature, Feature[]>> = {
  gc: ['function-references'],
  'function-references': ['reference-types'],
  exnref: ['tags', 'reference-types'],
  'legacy-exceptions': ['tags'],
  'reference-types': ['bulk-memory'],
  'bulk-memory': ['bulk-memory-opt'],
  'relaxed-simd': ['simd'],
};

/** What an engine has for certain, if it runs a module that uses these features. */
export function withFoundations(features: ReadonlySet<Feature>): Set<Feature> {
  const all = new Set(features);
  for (const feature of all) for (const foundation of FOUNDATIONS[feature] ?? []) all.add(foundation);
  return all;
}
