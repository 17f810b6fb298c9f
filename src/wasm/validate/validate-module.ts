/**
 * Validation for Wasm 3.0, threads and legacy exceptions. The engine cannot do this job, since Node 20 knows nothing of
 * GC, exnref, memory64 or multi-memory, and neither can Binaryen, which accepts some invalid modules.
 */
import { UnknownProposalError } from '../../support/errors.js';
import { firstBodyIndex, functionType, importCount, type Limits, type Module } from '../module.js';
import { Proposal } from '../proposals.js';
import { I32, I64, isNullable } from '../types.js';
import type { Context } from './checker.js';
import { entryAt, invalid } from './invalid.js';
import { TypeSystem } from './type-system.js';
import { checkIndex, validateConstant, validateFunction } from './validate-code.js';

const MAX_PAGES = { [I32]: 2 ** 16, [I64]: 2 ** 48 };
const MAX_TABLE_SIZE = { [I32]: 2 ** 32 - 1, [I64]: 2n ** 64n - 1n };

function validateLimits({ min, max, shared }: Limits, largest: number | bigint, what: string): void {
  if (min > largest || (max ?? 0) > largest) invalid(`a ${what} is too large`);
  if (max !== undefined && min > max) invalid(`a ${what}'s minimum size is above its maximum`);
  if (shared && max === undefined) invalid(`a shared ${what} has no maximum size`);
}

function validateDeclarations({ module, types }: Context): void {
  for (const type of module.functions) types.definition(type, 'func');
  for (const type of module.tags) {
    if (types.definition(type, 'func').results.length > 0) throw new UnknownProposalError(Proposal.stackSwitching);
  }
  for (const memory of module.memories) validateLimits(memory, MAX_PAGES[memory.addressType], 'memory');
  for (const { type } of module.globals) types.checkValType(type);
  for (const table of module.tables) {
    types.checkValType(table.elementType);
    validateLimits(table, MAX_TABLE_SIZE[table.addressType], 'table');
  }
}

function validateInitializers(context: Context): void {
  const { module } = context;
  const importedGlobals = importCount(module, 'global');
  for (const { elementType, init } of module.tables.slice(importCount(module, 'table'))) {
    if (init) validateConstant(context, init, elementType, importedGlobals);
    else if (!isNullable(elementType)) invalid('a table of non-null references has no initial value');
  }
  module.globals.forEach(({ type, init }, index) => {
    if (init) validateConstant(context, init, type, index);
  });
}

function validateSegments(context: Context): void {
  const { module, types } = context;
  const globalCount = module.globals.length;
  for (const { type, items, table, offset } of module.elements) {
    types.checkValType(type);
    for (const item of items) {
      if (typeof item === 'number') declareFunction(context, item);
      else validateConstant(context, item, type, globalCount);
    }
    if (!offset) continue;
    const { addressType, elementType } = entryAt(module.tables, table, 'table');
    if (!types.matches(type, elementType)) invalid(`an element segment does not fit table ${table}`);
    validateConstant(context, offset, addressType, globalCount);
  }
  for (const { memory, offset } of module.data) {
    if (offset) validateConstant(context, offset, entryAt(module.memories, memory, 'memory').addressType, globalCount);
  }
}

function declareFunction({ module, declaredFunctions }: Context, index: number): void {
  checkIndex(module, 'func', index);
  declaredFunctions.add(index);
}

function validateEntryPoints(context: Context): void {
  const { module } = context;
  const names = new Set<string>();
  for (const { name, kind, index } of module.exports) {
    if (names.has(name)) invalid(`two exports are named ${JSON.stringify(name)}`);
    names.add(name);
    if (kind === 'func') declareFunction(context, index);
    else checkIndex(module, kind, index);
  }
  if (module.start === undefined) return;
  checkIndex(module, 'func', module.start);
  const { params, results } = functionType(module, module.start);
  if (params.length + results.length > 0) invalid('the start function has parameters or results');
}

/** Throws an `InputError` that gives the cause, unless the module is valid and its bodies are well formed. */
export function validateModule(module: Module): void {
  const context: Context = { module, types: new TypeSystem(module.types), declaredFunctions: new Set() };
  validateDeclarations(context);
  validateInitializers(context);
  validateSegments(context);
  validateEntryPoints(context);
  const first = firstBodyIndex(module);
  try {
    for (const [position, body] of module.bodies.entries()) validateFunction(context, first + position, body);
  } catch (error) {
    // The decoder sees one instruction at a time, and cannot know that there is no array to access.
    const isOfArray = error instanceof UnknownProposalError && error.proposal === Proposal.multibyteArrays;
    if (isOfArray && !module.types.some(({ kind }) => kind === 'array'))
      invalid('the alignment is larger than the access');
    throw error;
  }
}
