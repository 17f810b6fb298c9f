/**
 * Calls. None recurses without a bound: a function calls those before it, or a referable one if it is not referable
 * itself, or a recursive one with a smaller depth.
 */
import { firstBodyIndex, functionType } from '#src/wasm/module.js';
import { O } from '#src/wasm/ops.js';
import { I32, refType, type ValType } from '#src/wasm/types.js';
import { END, effect, get, i32, named, type Part, type Tree, tree, value } from '../tree.js';
import { condition } from './arithmetic.js';
import { expression, values } from './expressions.js';
import { below } from './objects.js';
import type { Scope } from './scope.js';
import { consume } from './statements.js';
import { TABLE_SLOTS } from './tables.js';

const MOST_COST = 200;
const ROUNDS_OF_A_LOOP = 4;

const roundsHere = ({ counters }: Scope): number => ROUNDS_OF_A_LOOP ** counters.length;

/** Costly functions are not called from loops, which keeps run times short. */
function callees(scope: Scope, results?: readonly ValType[]): number[] {
  const { module, world, index } = scope;
  const fits = (callee: number): boolean =>
    world.callProfiles[callee].cost * roundsHere(scope) <= MOST_COST &&
    ((callee !== world.host.raise && callee !== world.thrower) || scope.tries.length > 0) &&
    !(world.callProfiles[callee].isRecursive && world.callProfiles[index].isRecursive) &&
    (!results || world.allMatch(functionType(module, callee).results, results));
  return [...module.functions.keys()].slice(0, index).filter(fits);
}

function argumentsFor(scope: Scope, callee: number): Part[] {
  const { usualArguments, isRecursive } = scope.world.callProfiles[callee];
  const { params } = functionType(scope.module, callee);
  if (isRecursive) return [scope.leaf(I32), i32(3), named('i32.and'), values(scope, params.slice(1))];
  if (!usualArguments.some(Boolean)) return [values(scope, params)];
  return params.map((type, at) => {
    const usual = usualArguments[at];
    return usual && scope.random.percent(92) ? value(type, ...usual) : expression(scope, type, 1);
  });
}

/** The type of a function or one above it, as long as a call through it gives the same results. */
function callType({ random, module }: Scope, callee: number): number {
  const own = module.functions[callee];
  const [parent] = module.types[own].supertypes;
  const isAlike = parent !== undefined && `${module.types[parent].results}` === `${module.types[own].results}`;
  return isAlike && random.percent(50) ? parent : own;
}

function throughDirectory(scope: Scope, callee: number, prefix: string): Part[] {
  const { module, random, world } = scope;
  const isSubtyped = callee === world.host.subtyped && random.percent(70);
  const type = (isSubtyped && world.subtypedImport?.actual) || callType(scope, callee);
  const listed = callees(scope).filter((other) => world.directory.functions.includes(other));
  const alike = [callee, ...listed.filter((other) => module.functions[other] === module.functions[callee])];
  const second = random.percent(88)
    ? random.pick(alike)
    : random.pick([random.below(scope.index), module.functions.length, -1]);
  const slot = random.choose<Part[]>(
    [8, () => [i32(callee)]],
    [8, () => [i32(callee), i32(second), condition(scope), named('select')]],
    [1, () => [i32(second)]],
  );
  return [
    values(scope, module.types[type].params),
    ...slot,
    named(`${prefix}call_indirect`, type, world.directory.table),
  ];
}

function throughReference(scope: Scope, callee: number, prefix: string): Part[] {
  const { random, module } = scope;
  const type = callType(scope, callee);
  const target = random.percent(25)
    ? named('ref.func', callee)
    : expression(scope, refType(type, random.percent(40)), 2);
  return [values(scope, module.types[type].params), target, named(`${prefix}call_ref`, type)];
}

function callTo(scope: Scope, callee: number, prefix = ''): Part[] {
  const { module, random, world, index } = scope;
  const type = module.functions[callee];
  const profile = world.callProfiles[callee];
  profile.isCalled = true;
  world.callProfiles[index].cost += profile.cost * roundsHere(scope);
  if (profile.cost > ROUNDS_OF_A_LOOP) scope.branches++;
  const mayBeAny = index >= world.referable && callee < world.referable;
  const table = random.pick([...world.usualCallee].filter(([, usual]) => usual === type))?.[0];
  const throughTable = (): Part[] => [
    values(scope, module.types[type].params),
    below(scope, TABLE_SLOTS),
    named(`${prefix}call_indirect`, type, table),
  ];
  return random.choose(
    [6, () => [...argumentsFor(scope, callee), named(`${prefix}call`, callee)]],
    [
      world.directory.functions.includes(callee) && (callee === world.host.subtyped ? 40 : 3),
      () => throughDirectory(scope, callee, prefix),
    ],
    [mayBeAny && world.references.includes(refType(type, false)) && 10, () => throughReference(scope, callee, prefix)],
    [mayBeAny && table !== undefined && 10, throughTable],
  );
}

export function callFor(scope: Scope, type: ValType): Tree {
  const fitting = callees(scope, [type]).filter((callee) => !scope.world.callProfiles[callee].resultsAreIgnored);
  return fitting.length > 0 ? value(type, ...callTo(scope, scope.random.pick(fitting))) : scope.leaf(type);
}

function anyCallee(scope: Scope): number {
  const all = callees(scope);
  const own = all.filter((callee) => callee >= firstBodyIndex(scope.module));
  return scope.random.pick(own.length > 0 && scope.random.percent(75) ? own : all);
}

export function callStatement(scope: Scope, callee = anyCallee(scope)): Tree {
  const { results } = functionType(scope.module, callee);
  const isIgnored = scope.world.callProfiles[callee].resultsAreIgnored && scope.random.percent(92);
  const call = tree(results, ...callTo(scope, callee));
  return effect(call, ...(isIgnored ? results.map(() => named('drop')) : consume(scope, results)));
}

/** A call from one recursive function to any of them, while its depth lasts. */
export function recursiveCall(scope: Scope): Tree {
  const { random, world, module } = scope;
  const callee = random.pick([...world.callProfiles.keys()].filter((index) => world.callProfiles[index].isRecursive));
  const { params, results } = functionType(module, callee);
  const args = [get(0), i32(1), named('i32.sub'), values(scope, params.slice(1))];
  const isTail = scope.has('tail-call') && world.allMatch(results, scope.signature.results) && random.percent(40);
  const call = isTail ? [named('return_call', callee)] : [named('call', callee), ...consume(scope, results)];
  return effect(get(0), scope.open(O.if), ...args, ...call, END);
}

export function returnOrTailCall(scope: Scope): Part[] {
  const fitting = scope.has('tail-call') ? callees(scope, scope.signature.results) : [];
  const own = fitting.filter((callee) => callee >= firstBodyIndex(scope.module));
  if (fitting.length > 0)
    return callTo(scope, scope.random.pick(own.length > 0 && scope.random.percent(70) ? own : fitting), 'return_');
  return [values(scope, scope.signature.results), named('return')];
}

/** Shows the host an i32, by way of the first import. */
export function log(what: Part): Tree {
  return effect(value(I32, what), named('call', 0));
}
