/** Declares a program's globals, memories, tags, tables and segments. The names of imports mean something to the host. */

import { constInstr, type Instr } from '#src/wasm/instr.js';
import {
  type DataSegment,
  type ElementSegment,
  type ExternalKind,
  functionType,
  PAGE_BYTES,
} from '#src/wasm/module.js';
import { FUNCREF, heapOf, I32, I64, isNullable, isRef, refType, V128, type ValType } from '#src/wasm/types.js';
import { generateTables } from '../tables.js';
import { END, i32, named, zero } from '../tree.js';
import { initializer, simplest } from './initializers.js';
import { TABLE_SLOTS } from './tables.js';
import { EXNREF, type World } from './world.js';

export const crossesToHost = (type: ValType): boolean => type !== V128 && type !== EXNREF;

/** A name that is imported again gets the same thing, which a module cannot tell from its imports. */
export function addImport({ module }: World, kind: ExternalKind, name: string, index: number): void {
  const isRepeat = module.imports.some((each) => each.name === name);
  module.imports.push({ module: isRepeat && kind !== 'func' ? 'again' : 'host', name, kind, index });
}

function declareGlobals(world: World): void {
  const { random, module, readable, writable } = world;
  const imported = random.percent(35)
    ? random.list(1, 3, () => random.pick(['var', 'var', 'var2', 'const2', 'const4', 'const24']))
    : [];
  for (const name of imported)
    addImport(
      world,
      'global',
      name,
      module.globals.push({ type: I32, mutable: name.startsWith('var'), init: undefined }) - 1,
    );
  world.hostWrittenGlobal = module.globals.length;
  const defined = [I32, ...random.list(0, random.pick([2, 2, 5]), () => random.pick(world.types))];
  if (world.has('gc'))
    defined.push(
      ...random.list(1, 3, () =>
        refType(heapOf(random.pick(world.references.filter((type) => heapOf(type) >= 0))), random.percent(25)),
      ),
    );
  defined.forEach((type, at) => {
    const model = module.globals.findLast((each) => each.type === type)?.init;
    const init = model && random.percent(30) ? model : [...initializer(world, type), END];
    const index = module.globals.push({ type, mutable: at === 0 || random.percent(isRef(type) ? 35 : 70), init }) - 1;
    if (crossesToHost(type) && random.percent(at === 0 ? 70 : 40))
      module.exports.push({ name: `g${at}`, kind: 'global', index });
  });
  module.globals.forEach(({ mutable }, index) => {
    if (random.percent(88)) readable.push(index);
    if (index === world.hostWrittenGlobal || (mutable && random.percent(75))) writable.push(index);
  });
}

/** Where a segment goes: `at`, or sometimes the value of an imported global that is no more than `most`. */
function placement(world: World, at: number, most: number, addressType = I32): Instr[] {
  const { random, module } = world;
  if (addressType === I64) return [constInstr(I64, BigInt(at)), END];
  const base = random.pick(
    module.imports.filter(({ name }) => name.startsWith('const') && Number(name.slice(5)) <= most),
  );
  if (!base || random.percent(40)) return [i32(at), END];
  const isMoved = world.has('extended-const') && random.percent(50);
  return [named('global.get', base.index), ...(isMoved ? [i32(-1), named('i32.add')] : []), END];
}

/** Segments that overlap, touch, and hold runs of zeros. A few do not fit, so that instantiation stops midway. */
function dataSegment(world: World, isPassive = world.has('bulk-memory') && world.random.percent(30)): DataSegment {
  const { random, module } = world;
  const run = (): number[] => {
    const zeros = random.percent(35);
    return random.list(1, zeros ? random.pick([14, 14, 60]) : 8, () => (zeros ? 0 : random.below(256)));
  };
  const isLong = !isPassive && random.percent(15);
  const bytes = isLong ? generateTables(random, 900) : Uint8Array.from(random.list(isPassive ? 3 : 0, 6, run).flat());
  if (isPassive) return { mode: 'passive', memory: 0, offset: undefined, bytes };
  const memory = random.below(module.memories.length);
  const at = random.percent(world.failsToStart ? 40 : 85)
    ? random.below(48)
    : PAGE_BYTES - bytes.length - (random.percent(world.failsToStart ? 80 : 3) ? -1 : random.pick([0, 0, 5]));
  return { mode: 'active', memory, offset: placement(world, at, 48, module.memories[memory].addressType), bytes };
}

function declareMemories(world: World): void {
  const { random, module } = world;
  const count = world.has('multi-memory') ? random.between(2, 3) : 1;
  const imported = random.percent(count > 1 ? 40 : 20) ? random.between(1, count) : 0;
  for (let index = 0; index < count; index++) {
    const isWide = world.has('memory64') && random.percent(count > 1 ? 55 : 100);
    const shared = world.has('threads') && !isWide && random.percent(70);
    module.memories.push({
      min: 1,
      max: random.percent(50) || shared ? 2 : undefined,
      shared,
      addressType: isWide ? I64 : I32,
    });
    if (index < imported) addImport(world, 'memory', isWide ? 'memory64' : shared ? 'memoryShared' : 'memory', index);
    else if (random.percent(index === 0 ? 92 : 70)) module.exports.push({ name: `m${index}`, kind: 'memory', index });
  }
  module.data = random.list(0, 3, () => dataSegment(world));
  if (module.types.some(({ kind }) => kind === 'array') && random.percent(60))
    module.data.push(dataSegment(world, true));
  module.hasDataCount = module.data.some((segment) => segment.mode === 'passive');
}

function declareTags(world: World): void {
  const { random, module } = world;
  const imported = 'raise' in world.host ? random.pick([['tag'], ['tag', 'tag'], ['tag', 'tag2']]) : [];
  for (const name of imported)
    addImport(world, 'tag', name, module.tags.push(world.typeIndex({ params: [I32], results: [] })) - 1);
  for (let count = random.between(imported.length > 0 ? 0 : 1, 3); count > 0; count--) {
    const params = random.choose<readonly ValType[]>(
      [3, () => [I32]],
      [4, () => random.list(0, 3, () => random.pick(world.types))],
      // So that a clause of `try_table` can go straight to the end of a function.
      [2, () => functionType(module, module.functions.length - 1).results],
    );
    const index = module.tags.push(world.typeIndex({ params, results: [] })) - 1;
    if (params.every(crossesToHost) && random.percent(50))
      module.exports.push({ name: `e${index}`, kind: 'tag', index });
  }
}

/** As a list of function indices where it can be one. */
function elementSegment(world: World, type: ValType, items: Instr[][], table = 0, offset?: Instr[]): ElementSegment {
  const isPlain = type === FUNCREF && items.every(([{ op }]) => op.name === 'ref.func');
  const usesExpressions = !isPlain || (world.has('reference-types') && world.random.percent(15));
  const written = usesExpressions ? items.map((item) => [...item, END]) : items.map(([{ index }]) => index);
  return { mode: offset ? 'active' : 'passive', table, offset, type, items: written, usesExpressions };
}

const references = (functions: number[]): Instr[][] => functions.map((index) => [named('ref.func', index)]);

/** Its functions stand in runs with holes between them, sometimes on top of an earlier segment. */
function fillDirectory(world: World): void {
  const { random, module, directory, callProfiles } = world;
  const slots = Number(module.tables[directory.table].min);
  const chance = random.pick([0, 30, 60, 100]);
  const isListed = (index: number): boolean =>
    index < 2 ||
    (index === world.host.subtyped && index < slots) ||
    (index < slots && !callProfiles[index].isRecursive && random.percent(chance));
  directory.functions = [...module.functions.keys()].filter(isListed);
  directory.isWritten = world.has('bulk-memory') && random.percent(25);
  const add = (at: number, functions: number[]): unknown =>
    module.elements.push(elementSegment(world, FUNCREF, references(functions), directory.table, [i32(at), END]));
  if (random.percent(25))
    add(
      1,
      random.list(1, slots - 1, () => random.below(2)),
    );
  const runs: number[][] = [];
  for (const index of directory.functions) {
    if (runs.at(-1)?.at(-1) === index - 1) runs.at(-1)?.push(index);
    else runs.push([index]);
  }
  for (const run of runs) add(run[0], run);
}

function fillTable(world: World, table: number): void {
  const { random, module } = world;
  const { elementType } = module.tables[table];
  const callable = world.functionsFor(elementType);
  const usual = callable.length > 0 ? module.functions[random.pick(callable.slice(-4))] : undefined;
  if (usual !== undefined) world.usualCallee.set(table, usual);
  const item = (): Instr[] => {
    if (isNullable(elementType) && random.percent(3)) return [zero(elementType)];
    if (usual === undefined || random.percent(5)) return initializer(world, elementType, 1);
    return [named('ref.func', random.pick(world.functionsFor(refType(usual, false))))];
  };
  const add = (length: number, offset?: Instr[]): unknown =>
    module.elements.push(elementSegment(world, elementType, random.list(length, length, item), table, offset));
  add(random.percent(75) ? TABLE_SLOTS : TABLE_SLOTS - 2, [i32(0), END]);
  if (random.percent(50)) add(random.between(0, 3), placement(world, random.below(6), 4));
  if (random.percent(50)) add(random.between(4, 5));
}

function declareTables(world: World): void {
  const { random, module, directory } = world;
  const others = world.has('reference-types') ? random.pick([0, 1, 2, 2]) : 0;
  const imported = random.percent(world.failsToStart ? 80 : 20) ? random.between(1, others + 1) : 0;
  directory.table = random.below(others + 1);
  for (let index = 0; index <= others; index++) {
    const isDirectory = index === directory.table;
    const elementType = isDirectory || index < imported || random.percent(40) ? FUNCREF : random.pick(world.references);
    const min = isDirectory && index >= imported ? module.functions.length + 1 : TABLE_SLOTS;
    const init = isNullable(elementType) ? undefined : [...simplest(world, elementType), END];
    module.tables.push({
      min,
      max: isDirectory ? undefined : 2 * TABLE_SLOTS,
      shared: false,
      addressType: I32,
      elementType,
      init,
    });
    if (index < imported) addImport(world, 'table', isDirectory ? 'directory' : 'table', index);
    else if (random.percent(isDirectory ? 12 : 35)) module.exports.push({ name: `t${index}`, kind: 'table', index });
    if (isDirectory) fillDirectory(world);
    else fillTable(world, index);
  }
  if (!world.failsToStart || random.percent(40)) return;
  const offset = [i32(Number(module.tables[directory.table].min) - random.below(2)), END];
  const misfit = elementSegment(world, FUNCREF, references([0, 1]), directory.table, offset);
  module.elements.splice(random.between(0, module.elements.length), 0, misfit);
}

/** The segments that no table starts with: those for arrays, and the one that lets code name functions. */
function declareOtherSegments(world: World): void {
  const { random, module } = world;
  for (const { kind, fields } of module.types) {
    if (kind !== 'array' || !isRef(fields[0].type) || random.percent(40)) continue;
    module.elements.push(
      elementSegment(
        world,
        fields[0].type,
        random.list(4, 5, () => initializer(world, fields[0].type, 1)),
      ),
    );
  }
  const declared = elementSegment(world, FUNCREF, references(world.functionsFor(FUNCREF)));
  module.elements.splice(random.percent(70) ? module.elements.length : 0, 0, { ...declared, mode: 'declared' });
}

export function declareState(world: World): void {
  declareGlobals(world);
  declareMemories(world);
  if (world.has('tags')) declareTags(world);
  declareTables(world);
  if (world.has('reference-types')) declareOtherSegments(world);
}
