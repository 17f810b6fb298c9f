/** Code that leaves the stack as it found it. */
import { withFields } from '#src/wasm/instr.js';
import { O } from '#src/wasm/ops.js';
import { I32, isRef, type ValType, VOID } from '#src/wasm/types.js';
import { descendants, END, effect, get, i32, isTree, named, type Part, set, type Tree, tee, value } from '../tree.js';
import { condition } from './arithmetic.js';
import { callStatement, log } from './calls.js';
import { conditionalExit, construct } from './control.js';
import { exceptionHazard } from './exception-hazards.js';
import { expression, values } from './expressions.js';
import { foldable } from './foldable.js';
import { hazard } from './hazards.js';
import { otherMemoryEffect, store } from './memory.js';
import { objectHazard } from './object-hazards.js';
import { writeMember, writeMemberOf } from './objects.js';
import { testAndBranch, withBoundReference } from './references.js';
import { reveal } from './reveal.js';
import type { Scope } from './scope.js';
import { tableStatement } from './tables.js';

/** Takes values of these types off the stack. */
export function consume(scope: Scope, types: readonly ValType[]): Part[] {
  return types.toReversed().map((type) => (scope.random.percent(85) ? set(scope.destination(type)) : named('drop')));
}

export function setFlag({ random, flags }: Scope): Tree {
  return effect(value(I32, i32(random.pick([0, 1, 1, 2]))), set(random.pick(flags)));
}

/** Copies, swaps and rotations, which make the lost-copy and swap problems when they stand in a loop. */
function shuffleLocals(scope: Scope): Tree {
  const type = scope.locals[scope.random.pick(scope.variables)];
  const [a, b, c] = [scope.variable(type), scope.variable(type), scope.variable(type)];
  const parts = scope.random.choose<Part[]>(
    [3, () => [get(a), set(b)]],
    [2, () => [get(a), set(c), get(b), set(a), get(c), set(b)]],
    [2, () => [get(a), get(b), set(a), set(b)]],
    [1, () => [get(a), get(b), get(c), set(a), set(c), set(b)]],
    [2, () => [get(a), expression(scope, type, 1), set(a), set(b)]],
    [type === I32 && 3, () => [get(a), tee(b), scope.constant(I32), named('i32.add'), set(a)]],
  );
  return effect(...parts);
}

/** A copy of `original` that differs in one operand or offset. */
export function variant(scope: Scope, original: Tree): Tree {
  const leaves = descendants(original).filter((each) => each.results.length === 1 && each.parts.length === 1);
  const changed = leaves.length > 0 && scope.random.percent(75) ? scope.random.pick(leaves) : undefined;
  const movesAccesses = !changed && scope.random.percent(50);
  const copy = (part: Part): Part => {
    if (part === changed) return scope.leaf(changed.results[0]);
    if (isTree(part)) return { results: part.results, parts: part.parts.map(copy) };
    return movesAccesses && 'op' in part && part.op.width > 0 ? withFields(part, { constant: 8 }) : part;
  };
  return copy(original) as Tree;
}

/** Two paths that end alike. */
function similarTails(scope: Scope): Tree {
  const { random } = scope;
  const tail = effect(...random.list(1, 2, () => simpleStatement(scope)));
  const path = (end: Tree): Part[] => [statements(scope, 0, 1), end];
  const arm = (end: Tree, ...last: Part[]): Part[] => [condition(scope), scope.open(O.if), ...path(end), ...last];
  if (random.percent(60)) return effect(...arm(tail, named('else')), ...path(variant(scope, tail)), END);
  const exit = effect(tail, values(scope, scope.signature.results), named('return'));
  return effect(...arm(exit, END), statements(scope, 0, 1), ...arm(variant(scope, exit), END));
}

export function setGlobal(scope: Scope): Tree {
  const { random, module, world } = scope;
  const index = random.pick(world.writable);
  const { type, init } = module.globals[index];
  // Writing its first value again leaves a global constant, unless that value is a new object.
  const content = init && random.percent(12) ? value(type, ...init.slice(0, -1)) : expression(scope, type, 2);
  return effect(content, named('global.set', index));
}

function simpleStatement(scope: Scope): Tree {
  const { random } = scope;
  const type = scope.type();
  return random.choose(
    [12, () => effect(expression(scope, type), ...consume(scope, [type]))],
    [6, () => shuffleLocals(scope)],
    [4, () => setFlag(scope)],
    [!isRef(type) && 8, () => store(scope, type)],
    [isRef(type) && 4, () => reveal(scope, scope.source(type))],
    [scope.has('bulk-memory') && 6, () => tableStatement(scope)],
    [scope.has('gc') && 8, () => writeMember(scope)],
    [scope.objects.length > 0 && 20, () => writeMemberOf(scope, random.pick(scope.objects))],
    [1, () => foldable(scope, VOID, 2) ?? setFlag(scope)],
    [8, () => hazard(scope)],
    [3, () => otherMemoryEffect(scope)],
    [3, () => setGlobal(scope)],
    [4, () => callStatement(scope)],
    [3, () => log(scope.leaf(I32))],
  );
}

export function statement(scope: Scope): Tree {
  if (scope.budget-- <= 0) return scope.random.percent(50) ? setFlag(scope) : shuffleLocals(scope);
  const withResults = (types: ValType[]): Tree => effect(construct(scope, types), ...consume(scope, types));
  return scope.random.choose(
    [22, () => simpleStatement(scope)],
    [9, () => construct(scope, [])],
    [2, () => withResults(scope.types())],
    [scope.labels.length > 1 ? 7 : 1, () => conditionalExit(scope)],
    [2, () => similarTails(scope)],
    [scope.has('tags') && scope.budget > 4 && 6, () => exceptionHazard(scope)],
    [scope.has('gc') && 13, () => objectHazard(scope)],
    [scope.has('function-references') && 2, () => testAndBranch(scope)],
    [scope.has('function-references') && 2, () => withBoundReference(scope)],
  );
}

export function statements(scope: Scope, least = 1, most = 3): Tree {
  return effect(...scope.random.list(least, scope.budget > 0 ? most : least, () => statement(scope)));
}
