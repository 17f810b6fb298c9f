/** Declares a program's functions: the host's, the referable ones, the others, and last the one that calls them. */
import { functionType } from '#src/wasm/module.js';
import { EXTERNREF, FUNCREF, I32, I64, isRef, type Signature, type ValType } from '#src/wasm/types.js';
import { addImport, crossesToHost } from './declare-state.js';
import { initializer } from './initializers.js';
import { ANYREF, type World } from './world.js';

const comesFromHost = (type: ValType): boolean =>
  isRef(type) ? type === EXTERNREF || type === ANYREF : crossesToHost(type);

function addFunction({ module, callProfiles }: World, type: number, isRecursive = false): number {
  callProfiles.push({ usualArguments: [], resultsAreIgnored: false, isRecursive, isCalled: false, cost: 0 });
  return module.functions.push(type) - 1;
}

function importFunctions(world: World): void {
  const { random } = world;
  const add = (name: string, param: ValType, results: ValType[] = []): void => {
    const index = addFunction(world, world.typeIndex({ params: [param], results }));
    addImport(world, 'func', name, index);
    world.host[name] ??= index;
  };
  add('log', I32);
  add('meddle', I32, [I32]);
  add('log64', I64);
  if (world.has('tags') && random.percent(50)) add('raise', I32);
  if (world.has('reference-types')) add('logFunc', FUNCREF);
  if (world.has('reference-types')) add('logExtern', EXTERNREF);
  if (world.has('gc')) add('logAny', ANYREF);
  if (world.subtypedImport) {
    world.host.subtyped = addFunction(world, world.subtypedImport.declared);
    addImport(world, 'func', 'subtyped', world.host.subtyped);
  }
  // One name again, with its own type or another.
  if (random.percent(15)) add('log', random.pick([I32, I32, I64]));
  if (random.percent(15)) add('meddle', I32, [I32]);
}

function newSignature(world: World, forHost = false): Signature {
  const { random, types } = world;
  const [taken, given] = forHost ? [types.filter(comesFromHost), types.filter(crossesToHost)] : [types, types];
  return {
    params: random.list(forHost ? 1 : 0, 3, () => random.pick(taken)),
    results: random.list(random.percent(70) ? 1 : 0, world.has('multivalue') ? 3 : 1, () => random.pick(given)),
  };
}

function defineFunctions(world: World, definedTypes: number[]): void {
  const { random, module } = world;
  const define = (type: number, isRecursive = false): number => {
    module.bodies.push(new Uint8Array());
    return addFunction(world, type, isRecursive);
  };
  // Functions of one type can be copies of each other, and can share a table.
  const ordinary = (): unknown =>
    define(
      module.bodies.length > 0 && random.percent(35)
        ? module.functions[module.functions.length - 1]
        : world.typeIndex(newSignature(world)),
    );
  const count = random.pick([0, 0, 0, 1, 1, 2, 2, 4, 7, 12]);
  const referable = random.between(0, count >> 1);
  for (const type of definedTypes) random.list(1, definedTypes.length > 2 ? 1 : 2, () => define(type));
  random.list(referable, referable, ordinary);
  world.referable = module.functions.length;
  // With the results of another function, the last one can end in a tail call to it.
  const { params, results: own } = newSignature(world, true);
  const borrowed = functionType(module, world.referable - 1).results;
  const results = world.has('tail-call') && borrowed.every(crossesToHost) && random.percent(70) ? borrowed : own;
  if (world.has('tags') && random.percent(60)) world.thrower = define(world.typeIndex({ params: [I32], results }));
  random.list(count - referable, count - referable, ordinary);
  if (random.percent(15)) {
    random.list(1, 2, () => {
      const signature = newSignature(world);
      return define(world.typeIndex({ ...signature, params: [I32, ...signature.params.slice(1)] }), true);
    });
  }
  if (random.percent(12)) module.start = define(world.typeIndex({ params: [], results: [] }));
  define(world.typeIndex({ params, results }));
}

export function declareFunctions(world: World): void {
  const { random, module, callProfiles } = world;
  const definedTypes = [...module.types.keys()].filter((index) => module.types[index].kind === 'func');
  importFunctions(world);
  const first = module.functions.length;
  defineFunctions(world, definedTypes);
  world.settleTypes();
  const last = module.functions.length - 1;
  for (let index = first; index <= last; index++) {
    const { params, results } = functionType(module, index);
    const canBeExported =
      params.every(comesFromHost) && results.every(crossesToHost) && !callProfiles[index].isRecursive;
    if (index === last || (canBeExported && random.percent(last - first > 3 ? 25 : 50)))
      module.exports.push({ name: `f${index}`, kind: 'func', index });
    callProfiles[index].usualArguments = params.map((type) =>
      random.percent(25) ? initializer(world, type, 1) : undefined,
    );
    callProfiles[index].resultsAreIgnored = random.percent(15);
    callProfiles[index].cost = 1;
  }
}
