/** Near misses on the heap: reads, casts and allocations that look as if they could go, and often cannot. */
import { instr } from '#src/wasm/instr.js';
import { O } from '#src/wasm/ops.js';
import { Heap, heapOf, I32, isNullable, isRef, refType, type ValType } from '#src/wasm/types.js';
import { END, effect, get, i32, jump, named, type Part, set, type Tree, tee, value, zero } from '../tree.js';
import { condition, inTurn } from './arithmetic.js';
import { callStatement, log } from './calls.js';
import { construct } from './control.js';
import { expression } from './expressions.js';
import { withCounter } from './loops.js';
import {
  allMembers,
  allocate,
  below,
  type Member,
  membersOf,
  read,
  write,
  writeMemberOf,
  writeRange,
} from './objects.js';
import { castTo, referenceType, testFor, widened } from './references.js';
import { show, showMembers } from './reveal.js';
import type { Scope } from './scope.js';
import { consume, statements } from './statements.js';
import { nullable, relativeOf, subtypeOf, supertypeOf, unpacked } from './subtypes.js';

const selectOf = (type: ValType): Part => instr(O.selectTyped, 0, 0, 0, 0, [type]);
const sometimes = (scope: Scope, code: Tree): Tree => effect(condition(scope), scope.open(O.if), code, END);
const mutableMember = (scope: Scope): Member => scope.random.pick(allMembers(scope).filter(({ mutable }) => mutable));

/** A write between two accesses, through another name and perhaps another type for what may be the same object. */
function aliasedWrite(scope: Scope): Tree {
  const { random, world } = scope;
  const member = mutableMember(scope);
  const type = refType(member.owner, false);
  const wider = allMembers(scope).filter((each) => each.mutable && world.matches(type, refType(each.owner, false)));
  const other = random.pick(random.percent(80) ? wider.filter(({ position }) => position === member.position) : wider);
  const mayBeNull = random.percent(50);
  const [first, second] = [member, other].map(({ owner }) => scope.newLocal(refType(owner, mayBeNull)));
  const [seen, written] = random.percent(50)
    ? [
        { member, local: first },
        { member: other, local: second },
      ]
    : [
        { member: other, local: second },
        { member, local: first },
      ];
  const alias = random.percent(50)
    ? [get(first)]
    : [get(first), scope.leaf(type), condition(scope), selectOf(scope.locals[first])];
  const index = below(scope, 2);
  const store = ({ member, local }: typeof seen, at: Part): Tree =>
    write(scope, member, get(local), expression(scope, unpacked(member.type), 1), at);
  const look = (): Tree => show(scope, read(scope, seen.member, get(seen.local), index));
  const disturb = random.choose(
    [5, () => store(written, below(scope, 2))],
    [2, () => sometimes(scope, store(written, index))],
    [member.inArray && 3, () => writeRange(scope, written.member, get(written.local))],
    [2, () => scope.using(scope.variables, written.local, () => effect(callStatement(scope), statements(scope, 1, 1)))],
  );
  const object = random.percent(40) ? allocate(scope, member.owner, 0) : expression(scope, type, 1);
  return effect(
    object,
    set(first),
    ...alias,
    set(second),
    random.percent(50) ? look() : store(seen, index),
    disturb,
    look(),
  );
}

/** One value tested again and again. The first test decides some of the later ones, and only some. */
function repeatedTests(scope: Scope): Tree {
  const { random, world } = scope;
  const drawn = supertypeOf(world, referenceType(scope));
  const type = random.percent(50) ? nullable(drawn) : drawn;
  const local = scope.newLocal(type);
  const tested = subtypeOf(world, type);
  const near = (): ValType =>
    random.pick([tested, nullable(tested), supertypeOf(world, tested), relativeOf(world, tested)]);
  const ask = (): Tree => log(value(I32, get(local), random.percent(80) ? testFor(near()) : named('ref.is_null')));
  const change = (): Tree => effect(expression(scope, type, 1), set(local));
  const asks = (): Part[] => [...(random.percent(15) ? [sometimes(scope, change())] : []), ...random.list(1, 2, ask)];
  const target = random.percent(85) ? supertypeOf(world, tested) : near();
  const cast = effect(get(local), castTo(target), ...consume(scope, [target]));
  const other = isNullable(type) && random.percent(60) ? value(type, zero(type)) : scope.leaf(type);
  const either = (): Tree => value(type, other, scope.leaf(tested), inTurn(scope, 1), selectOf(type));
  const start = random.percent(60) ? either() : widened(scope, tested, type);
  const isNullTest = random.percent(20);
  const passed = isNullTest ? asks() : [cast, ...asks()];
  const test = isNullTest ? named('ref.is_null') : testFor(tested);
  return effect(start, set(local), get(local), test, scope.open(O.if), ...passed, named('else'), ...asks(), END, ask());
}

/** A null check that the access would make anyway, with something between them that shows which one trapped. */
function earlyNullCheck(scope: Scope): Tree {
  const { random, world } = scope;
  const member = mutableMember(scope);
  const [type, content] = [refType(member.owner, true), unpacked(member.type)];
  const local = scope.newLocal(type);
  const object = value(type, zero(type), scope.leaf(type), inTurn(scope, 2), selectOf(type));
  const check = random.percent(70) ? named('ref.as_non_null') : castTo(refType(member.owner, false));
  const between = random.pick([
    log(i32(7)),
    effect(scope.leaf(I32), named('global.set', world.hostWrittenGlobal)),
    effect(),
  ]);
  const access = (from: Part): Tree => show(scope, read(scope, member, from));
  return random.choose(
    [3, () => write(scope, member, value(type, object, check), value(content, between, scope.leaf(content)))],
    [2, () => access(value(type, object, check, between))],
    [2, () => effect(object, tee(local), check, named('drop'), between, access(get(local)))],
    [1, () => effect(object, tee(local), check, named('drop'), sometimes(scope, access(get(local))))],
    [1, () => effect(object, check, named('drop'), between)],
    [2, () => effect(read(scope, member, object), named('drop'), between)],
  );
}

/** A new object, some writes to it, and any code at all. It escapes in only some programs, and on only some paths. */
function youngObject(scope: Scope): Tree {
  const { random } = scope;
  const { owner } = random.pick(allMembers(scope));
  const type = refType(owner, false);
  const local = scope.newLocal(refType(owner, random.percent(50)));
  const self = value(type, get(local), named('ref.as_non_null'));
  const holder = random.pick(
    membersOf(scope, owner).filter((each) => each.mutable && scope.world.matches(type, each.type)),
  );
  const leak = (): Tree =>
    random.choose(
      [2, () => show(scope, self)],
      [2, () => effect(self, ...consume(scope, [type]))],
      [!!holder && 3, () => write(scope, holder, random.percent(50) ? get(local) : scope.leaf(type), self)],
      [1, () => log(value(I32, get(local), scope.leaf(type), named('ref.eq')))],
      [1, () => log(value(I32, get(local), testFor(relativeOf(scope.world, type))))],
    );
  const step = (): Tree =>
    random.choose(
      [6, () => writeMemberOf(scope, local, random.between(0, 3))],
      [3, () => construct(scope, [])],
      [1, () => sometimes(scope, effect(allocate(scope, owner, 0), set(local)))],
      [1, leak],
      [1, () => sometimes(scope, leak())],
    );
  const created = allocate(scope, owner, 1);
  const steps = scope.using(scope.objects, local, () => random.list(1, 3, step));
  return effect(created, set(local), ...steps, showMembers(scope, local));
}

/** One allocation in a loop, two of whose objects are alive at once. */
function objectsOfTwoRounds(scope: Scope): Tree {
  const { random } = scope;
  const member = mutableMember(scope);
  const [current, previous] = random.list(2, 2, () => scope.newLocal(refType(member.owner, true)));
  const [loop, skip] = [scope.open(O.loop), scope.open(O.block)];
  const compare = random.percent(30) ? [log(value(I32, get(previous), get(current), named('ref.eq')))] : [];
  const round = (goesOn: Part[]): Part[] => [
    ...[
      loop,
      get(current),
      set(previous),
      allocate(scope, member.owner, 0),
      set(current),
      writeMemberOf(scope, current),
    ],
    ...[skip, get(previous), named('ref.is_null'), jump(O.brIf, skip), showMembers(scope, previous), ...compare, END],
    ...[...goesOn, jump(O.brIf, loop), END],
  ];
  return effect(...withCounter(scope, 3, round));
}

/** A chain of reads from a global, which an optimizer can follow as far as the global and the fields are immutable. */
function readsFromGlobal(scope: Scope): Tree {
  const { random, module, world } = scope;
  const hasMembers = (type: ValType): boolean => isRef(type) && module.types[heapOf(type)]?.fields.length > 0;
  const global = random.pick(world.readable.filter((index) => hasMembers(module.globals[index].type)));
  if (global === undefined) return log(value(I32, scope.leaf(refType(Heap.eq, true)), named('ref.is_null')));
  let reached = value(module.globals[global].type, named('global.get', global));
  const writes: Tree[] = [];
  for (let steps = 3; steps > 0 && hasMembers(reached.results[0]); steps--) {
    const member = random.pick(membersOf(scope, heapOf(reached.results[0])));
    if (member.mutable && random.percent(50))
      writes.push(write(scope, member, reached, scope.leaf(unpacked(member.type))));
    reached = read(scope, member, reached);
  }
  return effect(show(scope, reached), ...writes);
}

/** An array is changed a range at a time, and then all of it is shown. */
function rangeWrites(scope: Scope): Tree {
  const { random } = scope;
  const member = random.pick(allMembers(scope).filter(({ inArray, mutable }) => inArray && mutable));
  if (!member) return aliasedWrite(scope);
  const local = scope.newLocal(refType(member.owner, false));
  const writes = random.list(1, 2, () => writeRange(scope, member, get(local)));
  const elements = random.list(3, 4, (at) => show(scope, read(scope, member, get(local), i32(at))));
  return effect(allocate(scope, member.owner, 1), set(local), ...writes, ...elements);
}

/** An i31 keeps only 31 bits, so a round trip changes a number and two numbers may give one reference. */
function smallIntegers(scope: Scope): Tree {
  const { random } = scope;
  const number = scope.leaf(I32);
  const boxed = (): Part[] => [number, i32(random.pick([0, 2 ** 30, 2 ** 31, -1])), named('i32.xor'), named('ref.i31')];
  const known = [i32(random.pick([-1, 2 ** 30, 2 ** 31, random.int32()])), named('ref.i31')];
  const unbox = named(random.pick(['i31.get_s', 'i31.get_u']));
  return log(
    value(
      I32,
      ...(random.percent(30) ? known : boxed()),
      ...(random.percent(70) ? [unbox] : [...boxed(), named('ref.eq')]),
    ),
  );
}

export function objectHazard(scope: Scope): Tree {
  scope.budget -= 3;
  return scope.random.choose(
    [4, () => aliasedWrite(scope)],
    [6, () => repeatedTests(scope)],
    [4, () => earlyNullCheck(scope)],
    [6, () => youngObject(scope)],
    [scope.counters.length < 3 && 1, () => objectsOfTwoRounds(scope)],
    [2, () => readsFromGlobal(scope)],
    [3, () => rangeWrites(scope)],
    [2, () => smallIntegers(scope)],
  );
}
