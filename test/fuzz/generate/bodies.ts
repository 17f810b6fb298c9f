/** Whole function bodies: ordinary ones, small ones that are worth inlining, and copies. */
import { firstBodyIndex } from '#src/wasm/module.js';
import { O } from '#src/wasm/ops.js';
import { I32, isNullable, isRef, type ValType } from '#src/wasm/types.js';
import { END, effect, get, type Label, named, type Part, set, type Tree, tree } from '../tree.js';
import { arithmetic, condition } from './arithmetic.js';
import { callStatement, recursiveCall, returnOrTailCall } from './calls.js';
import { raise, throwTag } from './exceptions.js';
import { values } from './expressions.js';
import { basePointer } from './memory.js';
import { writeMember } from './objects.js';
import { reference } from './references.js';
import { reveal } from './reveal.js';
import { Scope } from './scope.js';
import { setGlobal, statement, variant } from './statements.js';
import { EXNREF, type World } from './world.js';

export interface GeneratedBody {
  locals: ValType[];
  outermost: Label;
  code: Tree;
}

/** About how many times a recursive function runs for one call from outside. */
const RUNS_OF_A_RECURSION = 15;

/** Calls most of the functions that nothing calls yet. The rest are dead. */
function remainingCalls(scope: Scope): Tree[] {
  const { random, module, world, index } = scope;
  const calls: Tree[] = [];
  for (let callee = index - 1; callee >= firstBodyIndex(module); callee--) {
    scope.budget = random.below(2);
    if (world.callProfiles[callee].isCalled || callee === world.thrower || random.percent(15)) continue;
    calls.push(...random.list(1, random.pick([1, 1, 2]), () => callStatement(scope, callee)));
  }
  return calls;
}

function ordinaryCode(scope: Scope): Part[] {
  const { random, world, index } = scope;
  const isSmall = scope.budget < 6;
  const pointers = scope.pointers.filter(() => random.percent(isSmall ? 15 : 70));
  const start = pointers.map((local) => effect(basePointer(scope), set(local)));
  const parts: Tree[] = [];
  while (scope.budget > 0) parts.push(statement(scope));
  const extra = index === scope.module.functions.length - 1 ? remainingCalls(scope) : [];
  if (world.callProfiles[index].isRecursive) extra.push(...random.list(1, 2, () => recursiveCall(scope)));
  for (const call of extra) parts.splice(random.between(0, parts.length), 0, call);
  const shown = scope.variables.filter(() => random.percent(isSmall ? 30 : 50)).map((local) => reveal(scope, local));
  scope.budget = isSmall ? 1 : 3;
  const end =
    scope.has('tail-call') && random.percent(40) ? returnOrTailCall(scope) : [values(scope, scope.signature.results)];
  return [...start, ...parts, ...shown, ...end];
}

/** It seldom calls the host, so it may be pure or unable to throw. Its locals may be read before they are set. */
function smallCode(scope: Scope): Part[] {
  const { random, signature } = scope;
  scope.budget = 0;
  const sometimes = (code: Part[]): Tree => effect(condition(scope), scope.open(O.if), ...code, END);
  const counter = scope.variable(I32);
  const step = (): Tree =>
    random.choose(
      [3, () => setGlobal(scope)],
      [2, () => effect(get(counter), scope.leaf(I32), named('i32.add'), set(counter))],
      [2, () => sometimes(returnOrTailCall(scope))],
      [2, () => callStatement(scope)],
      [scope.has('gc') && 3, () => writeMember(scope)],
      [scope.has('tags') && 3, () => sometimes(raise(scope))],
    );
  const result = (type: ValType): Tree =>
    random.choose(
      [2, () => scope.constant(type)],
      [2, () => scope.leaf(type)],
      [4, () => (isRef(type) ? reference(scope, type, 1) : arithmetic(scope, type, 1))],
    );
  return [
    ...random.list(0, 2, step),
    ...(random.percent(15) ? returnOrTailCall(scope) : signature.results.map(result)),
  ];
}

function throwingCode(scope: Scope): Part[] {
  scope.budget = 0;
  return [effect(get(0), scope.open(O.if), ...throwTag(scope), END), values(scope, scope.signature.results)];
}

/** Sets the variables that hold references, since a null would end most calls early. It comes first but is made last. */
function prologue(scope: Scope): Part[] {
  const { random, world, locals, signature } = scope;
  const declared = scope.variables.filter((local) => local >= signature.params.length && isRef(locals[local]));
  const known = [...signature.params.keys()];
  return declared.flatMap((local): Part[] => {
    const type = locals[local];
    if (type === EXNREF || (isNullable(type) && random.percent(7))) return [];
    const same = known.filter((other) => world.matches(locals[other], type));
    const start = same.length > 0 && random.percent(50) ? tree([type], get(random.pick(same))) : scope.constant(type);
    known.push(local);
    return [effect(start, set(local))];
  });
}

export function generateBodies(world: World, size: number): GeneratedBody[] {
  const { random, module, callProfiles } = world;
  const first = firstBodyIndex(module);
  const count = module.bodies.length;
  const written: { scope: Scope; code: Tree }[] = [];
  for (let index = first; index < first + count; index++) {
    const isLast = index === first + count - 1;
    const mayBeAny = !isLast && !callProfiles[index].isRecursive && index !== world.thrower;
    const signatureOf = (each: number): string =>
      `${module.types[module.functions[each]].params}>${module.types[module.functions[each]].results}`;
    const model = random.pick(
      written.filter(
        ({ scope }) => signatureOf(scope.index) === signatureOf(index) && !callProfiles[scope.index].isRecursive,
      ),
    );
    if (mayBeAny && model && random.percent(50)) {
      written.push({ scope: model.scope, code: random.percent(65) ? model.code : variant(model.scope, model.code) });
      callProfiles[index].cost = callProfiles[model.scope.index].cost;
      continue;
    }
    const share = isLast ? Math.min(count, 2) : 2 * (count - 1);
    const scope = new Scope(world, index, random.between(size >> 2, 2 * size) / share);
    const isSmall = mayBeAny && random.percent(count > 3 ? 60 : 30);
    const parts = index === world.thrower ? throwingCode(scope) : isSmall ? smallCode(scope) : ordinaryCode(scope);
    written.push({ scope, code: tree(scope.signature.results, ...parts) });
    if (callProfiles[index].isRecursive) callProfiles[index].cost *= RUNS_OF_A_RECURSION;
  }
  const prologues = new Map(written.map(({ scope }) => [scope, prologue(scope)]));
  return written.map(({ scope, code }) => ({
    locals: scope.locals.slice(scope.signature.params.length),
    outermost: scope.outermost,
    code: tree(code.results, ...(prologues.get(scope) ?? []), code),
  }));
}
