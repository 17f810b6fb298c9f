/** Code that makes, tests and casts references, and branches on them. */
import { instr } from '#src/wasm/instr.js';
import { O, op } from '#src/wasm/ops.js';
import { FUNCREF, Heap, heapOf, I32, isNullable, isRef, refType, type ValType } from '#src/wasm/types.js';
import { END, effect, get, jump, type Label, named, type Part, set, type Tree, tee, value } from '../tree.js';
import { condition } from './arithmetic.js';
import { arm } from './control.js';
import { caughtException } from './exceptions.js';
import { expression, operands, values } from './expressions.js';
import { canBeNonNull } from './initializers.js';
import { allocate, arrayLength } from './objects.js';
import type { Scope } from './scope.js';
import { consume, statements } from './statements.js';
import { failedCastType, nonNull, nullable, relativeOf, subtypeOf, supertypeOf } from './subtypes.js';
import { tableGet } from './tables.js';
import { EXNREF } from './world.js';

export const castTo = (type: ValType): Part => named(isNullable(type) ? 'ref.cast_null' : 'ref.cast', heapOf(type));
export const testFor = (type: ValType): Part => named(isNullable(type) ? 'ref.test_null' : 'ref.test', heapOf(type));

/** One of the program's common reference types if it has any, but never `exnref`, which cannot be cast. */
export function referenceType({ random, world }: Scope): ValType {
  const common = world.types.filter((type) => isRef(type) && type !== EXNREF);
  return random.pick(common.length > 0 && random.percent(85) ? common : world.references);
}

/** A value of `type`, seen as the supertype `wider`. */
export function widened(scope: Scope, type: ValType, wider: ValType, depth = 1): Tree {
  const inner = (): Tree => expression(scope, type, depth);
  const select = instr(O.selectTyped, 0, 0, 0, 0, [wider]);
  return scope.random.choose(
    [2, inner],
    [3, () => value(wider, inner(), tee(scope.variable(wider)))],
    [1, () => value(wider, scope.open(O.block, [wider]), inner(), END)],
    [2, () => value(wider, inner(), inner(), condition(scope), select)],
  );
}

/** Most casts succeed, since a trap ends the call. */
function cast(scope: Scope, type: ValType, depth: number): Tree {
  const { random, world } = scope;
  const wider = supertypeOf(world, type);
  const guarded = (local: number): Part[] => [
    ...[get(local), testFor(type), scope.open(O.if, [type]), get(local), castTo(type)],
    ...[named('else'), scope.leaf(type), END],
  ];
  const parts = random.choose<Part[]>(
    [8, () => [widened(scope, type, wider, depth), castTo(type)]],
    [3, () => [widened(scope, type, wider, depth), castTo(supertypeOf(world, type)), castTo(type)]],
    [2, () => [widened(scope, type, wider, depth), castTo(type), castTo(supertypeOf(world, type)), castTo(type)]],
    [6, () => guarded(scope.source(wider))],
    [1, () => [expression(scope, relativeOf(world, type), depth), castTo(type)]],
  );
  return value(type, ...parts);
}

function converted(scope: Scope, type: ValType, depth: number): Tree {
  const as = (heap: number): Tree => expression(scope, refType(heap, isNullable(type)), depth);
  if (heapOf(type) === Heap.extern) return value(type, as(Heap.any), named('extern.convert_any'));
  if (heapOf(type) === Heap.any) return value(type, as(Heap.extern), named('any.convert_extern'));
  return value(type, as(heapOf(type)), named('extern.convert_any'), named('any.convert_extern'), castTo(type));
}

export function reference(scope: Scope, type: ValType, depth: number): Tree {
  const { random, world } = scope;
  if (type === EXNREF) return caughtException(scope);
  const hasGC = scope.has('gc');
  const isFunction = world.matches(type, FUNCREF);
  const hasObjects = canBeNonNull(world, type);
  const holdsI31 = hasGC && world.matches(refType(Heap.i31, false), type);
  const checked = (): Tree => widened(scope, random.percent(80) ? type : nullable(type), nullable(type), depth - 1);
  return random.choose(
    [5, () => value(type, expression(scope, subtypeOf(world, type), depth))],
    [hasObjects && isFunction && 8, () => value(type, named('ref.func', random.pick(world.functionsFor(type))))],
    [!isFunction && heapOf(type) >= 0 && 10, () => allocate(scope, heapOf(type), depth - 1)],
    [holdsI31 && 4, () => value(type, expression(scope, I32, depth - 1), named('ref.i31'))],
    [hasGC && 6, () => cast(scope, type, depth - 1)],
    [hasGC && hasObjects && !isFunction && (heapOf(type) < 0 ? 3 : 1), () => converted(scope, type, depth - 1)],
    [!isNullable(type) && 3, () => value(type, checked(), named('ref.as_non_null'))],
    [2, () => tableGet(scope, type) ?? scope.leaf(type)],
  );
}

/** An i32 that says something of a reference. */
export function referenceTest(scope: Scope): Tree {
  const { random, world } = scope;
  const type = referenceType(scope);
  const hasGC = scope.has('gc');
  const comparable = (): ValType => subtypeOf(world, refType(Heap.eq, true));
  const i31 = (): Tree => {
    const type = refType(Heap.i31, random.percent(20));
    return random.percent(50) ? expression(scope, type, 2) : value(type, expression(scope, I32, 1), named('ref.i31'));
  };
  const parts = random.choose<Part[]>(
    [3, () => [expression(scope, type, random.below(3)), named('ref.is_null')]],
    [hasGC && 8, () => [expression(scope, type, random.below(3)), testFor(relativeOf(world, type))]],
    [hasGC && 4, () => [...operands(scope, Array(2).fill(comparable()), random.below(2)), named('ref.eq')]],
    [hasGC && 1, () => [...operands(scope, [comparable(), comparable()], 1), named('ref.eq')]],
    [hasGC && 2, () => [i31(), named(random.pick(['i31.get_s', 'i31.get_u']))]],
    [hasGC && 2, () => [arrayLength(scope)]],
  );
  return value(I32, ...parts);
}

/** One of the four `br_on` instructions, with the other values that the label takes below the reference. */
export function branchOnReference(scope: Scope, label: Label): Tree {
  const { random, world } = scope;
  const { carries } = label;
  const [others, last] = [carries.slice(0, -1), carries.at(-1) ?? I32];
  const canCast = isRef(last) && last !== EXNREF && scope.has('gc');
  const branch = (below: readonly ValType[], type: ValType, how: Part, left: ValType[]): Tree =>
    effect(values(scope, below), expression(scope, type, random.below(3)), how, ...consume(scope, [...below, ...left]));
  const casting = (name: string, source: ValType, target: ValType, left: ValType): Tree => {
    const encode = ([depth]: number[]) => instr(op(name), depth, 0, 0, 0, [source, target]);
    return branch(others, source, { targets: [label], encode }, [left]);
  };
  const onNull = (type: ValType): Tree => branch(carries, type, jump(op('br_on_null'), label), [nonNull(type)]);
  const onCast = (target: ValType): Tree => {
    const source = supertypeOf(world, target);
    return casting('br_on_cast', source, target, failedCastType(source, target));
  };
  const onFailure = (source: ValType): Tree => {
    const drawn = subtypeOf(world, source);
    const target = world.matches(source, last) ? drawn : nullable(drawn);
    return casting('br_on_cast_fail', source, target, target);
  };
  return random.choose(
    [2, () => onNull(referenceType(scope))],
    [isRef(last) && 3, () => branch(others, nullable(last), jump(op('br_on_non_null'), label), [])],
    [canCast && 5, () => onCast(subtypeOf(world, last))],
    [canCast && 5, () => onFailure(random.pick([last, nullable(last), subtypeOf(world, last)]))],
  );
}

/** A block that is left by branches on references. */
export function referenceBlock(scope: Scope, results: readonly ValType[]): Part[] {
  const { random } = scope;
  const extra = scope.has('multivalue') ? random.list(0, 2, () => scope.type()) : [];
  const fits = results.length > 0 && isRef(results[results.length - 1]);
  const carried = fits ? results : [...extra, referenceType(scope)];
  const label = scope.open(O.block, carried);
  const inner = (): Part[] => [...random.list(1, 2, () => branchOnReference(scope, label)), ...arm(scope, carried)];
  const after = (): Part[] => (fits ? [] : [...consume(scope, carried), values(scope, results)]);
  return [label, ...scope.inside([label], inner), END, ...after()];
}

/** The long ways to write a `br_on` instruction, in which the local may be changed after its test. */
export function testAndBranch(scope: Scope): Tree {
  const { random, world } = scope;
  const local = scope.source(referenceType(scope));
  const type = scope.locals[local];
  const target = scope.has('gc') && random.percent(70) ? subtypeOf(world, type) : undefined;
  const fails = target ? [testFor(target), named('i32.eqz')] : [named('ref.is_null')];
  const narrow = target ? castTo(target) : named('ref.as_non_null');
  const skip = scope.open(O.block);
  const between = scope.inside([skip], () => statements(scope, 0, random.below(2)));
  const use = effect(get(local), narrow, ...consume(scope, [target ?? nonNull(type)]));
  return effect(skip, get(local), ...fails, jump(O.brIf, skip), between, use, END);
}

/** A non-nullable local that is set here, and so may be read only up to the end of the enclosing block. */
export function withBoundReference(scope: Scope): Tree {
  const drawn = referenceType(scope);
  const type = scope.world.references.includes(nonNull(drawn)) ? nonNull(drawn) : drawn;
  const local = scope.newLocal(type);
  const first = expression(scope, type, 2);
  const uses = scope.using(scope.variables, local, () => statements(scope));
  return effect(first, set(local), uses, effect(get(local), ...consume(scope, [type])));
}
