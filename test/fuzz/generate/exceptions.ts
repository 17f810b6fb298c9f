/** Throwing and catching, in the legacy form or with `try_table`. A module uses only one of them. */
import { instr } from '#src/wasm/instr.js';
import { O, op } from '#src/wasm/ops.js';
import { I32, type ValType } from '#src/wasm/types.js';
import { END, effect, get, i32, jump, type Label, named, type Part, set, type Tree, value } from '../tree.js';
import { condition } from './arithmetic.js';
import { callStatement, returnOrTailCall } from './calls.js';
import { arm, blockParams } from './control.js';
import { expression, values } from './expressions.js';
import { withCounter } from './loops.js';
import { writeMemberOf } from './objects.js';
import { reveal, show } from './reveal.js';
import type { Scope } from './scope.js';
import { consume, statements } from './statements.js';
import { EXNREF } from './world.js';

type Types = readonly ValType[];

/** What a handler takes. Without a tag it takes everything. */
export interface Filter {
  tag: number | undefined;
  keepsException: boolean;
}

const payloadOf = ({ module }: Scope, tag: number): Types => module.types[module.tags[tag]].params;
export const anyTag = ({ random, module }: Scope): number => random.below(module.tags.length);

export function caughtTypes(scope: Scope, { tag, keepsException }: Filter): Types {
  return [...(tag === undefined ? [] : payloadOf(scope, tag)), ...(keepsException ? [EXNREF] : [])];
}

export function throwTag(scope: Scope, tag = anyTag(scope)): Part[] {
  return [...payloadOf(scope, tag).map((type) => expression(scope, type, scope.random.below(2))), named('throw', tag)];
}

/** Code that always throws, or traps on a null exception. */
export function raise(scope: Scope): Part[] {
  const { random, handlers } = scope;
  const held = scope.variables.filter((local) => scope.locals[local] === EXNREF);
  scope.branches++;
  return random.choose<Part[]>(
    [6, () => throwTag(scope)],
    [handlers.length > 0 && 8, () => [jump(op('rethrow'), random.pick(handlers))]],
    [held.length > 0 && 4, () => [get(random.pick(held)), named('throw_ref')]],
    [scope.has('exnref') && 1, () => [expression(scope, EXNREF, 2), named('throw_ref')]],
  );
}

function mayThrow(scope: Scope, tag: number): Tree {
  const { random, world } = scope;
  const sometimes = (code: Part[]): Tree => effect(condition(scope), scope.open(O.if), ...code, END);
  return random.choose(
    [5, () => sometimes(throwTag(scope, tag))],
    [3, () => sometimes(raise(scope))],
    [2, () => effect(scope.leaf(I32), named('call', world.host.meddle), ...consume(scope, [I32]))],
    ['raise' in world.host && 4, () => effect(scope.leaf(I32), named('call', world.host.raise))],
    [6, () => callStatement(scope)],
    [scope.has('tail-call') && 1, () => sometimes(returnOrTailCall(scope))],
    [scope.budget > -6 && scope.tries.length < 3 && 7, () => guarded(scope)],
  );
}

function guarded(scope: Scope): Tree {
  scope.budget -= 3;
  return effect(...tryConstruct(scope, []));
}

/** The locals and objects that a `try` changes between its throws, and that its handlers and the code after it read. */
export class Witnesses {
  private readonly locals: number[];

  constructor(private readonly scope: Scope) {
    this.locals = [scope.variable(I32), ...scope.random.list(0, 1, () => scope.random.pick(scope.variables))];
  }

  change(): Tree {
    const { scope, locals } = this;
    const { random } = scope;
    const local = random.pick(locals);
    const [first, other] = [locals[0], scope.variable(I32)];
    return random.choose(
      [5, () => effect(expression(scope, scope.locals[local], random.below(2)), set(local))],
      [2, () => effect(get(first), i32(1), named('i32.add'), set(first))],
      [1, () => effect(get(first), get(other), set(first), set(other))],
      [1, () => effect(get(first), named('call', scope.world.host.meddle), set(first))],
      [1, () => effect(scope.leaf(I32), named('global.set', scope.world.hostWrittenGlobal))],
      [scope.objects.length > 0 && 8, () => writeMemberOf(scope, random.pick(scope.objects))],
    );
  }

  read(chance: number): Tree {
    const shown = this.locals.filter(() => this.scope.random.percent(chance));
    return effect(...shown.map((local) => reveal(this.scope, local)));
  }
}

/** Some bodies only call one function, so that whether they throw depends on it alone. */
function tryBody(scope: Scope, label: Label, params: Types, witnesses: Witnesses, tag: number): Part[] {
  const { random } = scope;
  const results = label.carries;
  const step = (): Tree => effect(witnesses.change(), witnesses.read(15), mayThrow(scope, tag));
  const leaves = (): Part[] => results.map((type) => scope.leaf(type));
  scope.tries.push(label);
  const body = scope.inside([label], () => [
    ...consume(scope, params),
    ...random.choose<Part[]>(
      [6, () => [...random.list(1, 2, step), witnesses.change(), ...arm(scope, results)]],
      [3, () => [statements(scope, 0, 2), ...random.list(1, 3, step), witnesses.change(), values(scope, results)]],
      [2, () => [witnesses.change(), callStatement(scope), ...leaves()]],
      [1, () => [step(), witnesses.change(), ...raise(scope)]],
    ),
  ]);
  scope.tries.pop();
  return body;
}

/** The inside of a handler, which starts with `caught` on the stack. */
function handlerBody(scope: Scope, caught: Types, results: Types, witnesses: Witnesses): Part[] {
  const { random } = scope;
  const locals = caught.map((type) => scope.destination(type));
  const takes = [
    ...locals.toReversed().map(set),
    ...locals.filter(() => random.percent(50)).map((local) => reveal(scope, local)),
  ];
  const kept = caught.at(-1) === EXNREF ? locals.at(-1) : undefined;
  const again = (): Part[] => (kept === undefined ? raise(scope) : [get(kept), named('throw_ref')]);
  const leave = (target: Label): Part[] => [values(scope, target.carries), jump(O.br, target)];
  const inLoop = (code: () => Part[]): Tree => {
    const loop = scope.open(O.loop);
    const round = (): Part[] => [loop, witnesses.change(), condition(scope), scope.open(O.if), ...code(), END];
    return effect(...withCounter(scope, 3, (goesOn) => [...round(), ...goesOn, jump(O.brIf, loop), END]));
  };
  const isNested = scope.tries.length > 0;
  const rest = random.choose<Part[]>(
    [6, () => arm(scope, results)],
    [4, () => [witnesses.change(), ...results.map((type) => scope.leaf(type))]],
    [isNested ? 4 : 1, () => [witnesses.change(), ...again()]],
    [scope.counters.length < 3 && (isNested ? 2 : 1), () => [inLoop(again), values(scope, results)]],
    [isNested && 2, () => [condition(scope), scope.open(O.if), ...again(), END, values(scope, results)]],
    [scope.labels.length > 2 && 3, () => leave(scope.target())],
    [scope.budget > -6 && 3, () => [guarded(scope), values(scope, results)]],
  );
  return [...(random.percent(85) ? takes : consume(scope, caught)), witnesses.read(75), ...rest];
}

/** Tags may repeat or be one tag under two names. Where nothing outside would catch, the last mostly takes all. */
function chooseFilters(scope: Scope, likely: number): Filter[] {
  const { random } = scope;
  const tags: (number | undefined)[] = random.list(0, 2, () => (random.percent(50) ? likely : anyTag(scope)));
  if (random.percent(scope.tries.length > 0 ? 40 : 80)) tags.push(undefined);
  return tags.map((tag) => ({ tag, keepsException: scope.has('exnref') && random.percent(35) }));
}

function legacyTry(scope: Scope, results: Types, witnesses: Witnesses): Part[] {
  const { random } = scope;
  const [params, likely] = [blockParams(scope, results), anyTag(scope)];
  const label = scope.open(O.try, results, params);
  const start = [values(scope, params), label, ...tryBody(scope, label, params, witnesses, likely)];
  if (random.percent(scope.tries.length > 0 ? 40 : 10)) {
    const anyLabel = scope.target();
    return [
      ...start,
      { ...jump(O.delegate, random.pick([anyLabel, ...scope.tries, ...scope.handlers])), closes: true },
    ];
  }
  scope.handlers.push(label);
  const handlers = chooseFilters(scope, likely).flatMap((filter) => [
    filter.tag === undefined ? named('catch_all') : named('catch', filter.tag),
    ...scope.inside([label], () => handlerBody(scope, caughtTypes(scope, filter), results, witnesses)),
  ]);
  scope.handlers.pop();
  return [...start, ...handlers, END];
}

/** Opens a `try_table`, which is closed by an `end`. The last part is its label. */
export function openTable(
  scope: Scope,
  clauses: [Filter, Label][],
  results: Types = [],
  params: Types = [],
): [Part, Label] {
  const type = scope.blockType(results, params);
  const encode = (depths: number[]) => {
    const list = clauses.flatMap(([{ tag, keepsException }], at) => [
      (tag === undefined ? 2 : 0) + Number(keepsException),
      tag ?? 0,
      depths[at],
    ]);
    return instr(O.tryTable, type, 0, 0, 0, list);
  };
  return [
    { targets: clauses.map(([, label]) => label), encode },
    { opener: undefined, carries: results },
  ];
}

/** Each clause goes to a block of its own, to that of another clause, or to any label around that takes its values. */
function tryTable(scope: Scope, results: Types, witnesses: Witnesses): Part[] {
  const { random } = scope;
  const [params, likely] = [blockParams(scope, results), anyTag(scope)];
  const done = scope.open(O.block, results);
  const own: Label[] = [];
  const clauses = chooseFilters(scope, likely).map((filter): [Filter, Label] => {
    const caught = caughtTypes(scope, filter);
    const fitting = [...scope.labels, done, ...own].filter(({ carries }) => scope.world.allMatch(caught, carries));
    if (fitting.length > 0 && random.percent(45)) return [filter, random.pick(fitting)];
    own.push(scope.open(O.block, caught));
    return [filter, own[own.length - 1]];
  });
  if (random.percent(10)) clauses.reverse();
  scope.branches++;
  const [opener, label] = openTable(scope, clauses, results, params);
  const body = scope.inside([done, ...own], () => [
    values(scope, params),
    opener,
    label,
    ...tryBody(scope, label, params, witnesses, likely),
  ]);
  const handlers = own.flatMap(({ carries }, at) => [
    ...[jump(O.br, done), END],
    ...scope.inside([done, ...own.slice(at + 1)], () => handlerBody(scope, carries, results, witnesses)),
  ]);
  return [done, ...own.toReversed(), ...body, END, ...handlers, END];
}

/** A loop that is its own handler, so the payload arrives as its parameters. */
function retryLoop(scope: Scope, results: Types, witnesses: Witnesses): Part[] {
  const tag = anyTag(scope);
  const filter = { tag, keepsException: scope.random.percent(25) };
  const caught = caughtTypes(scope, filter);
  const [done, loop] = [scope.open(O.block), scope.open(O.loop, [], caught)];
  const [opener, label] = openTable(scope, [[filter, loop]]);
  return withCounter(scope, 4, (goesOn) => [
    ...[done, values(scope, caught), loop, ...consume(scope, caught), witnesses.read(75)],
    ...[...goesOn, named('i32.eqz'), jump(O.brIf, done), opener, label, ...tryBody(scope, label, [], witnesses, tag)],
    ...[END, END, END, values(scope, results)],
  ]);
}

export function tryConstruct(scope: Scope, results: Types): Part[] {
  const witnesses = new Witnesses(scope);
  const retries = scope.counters.length < 3 && scope.random.percent(12);
  const make = scope.has('legacy-exceptions') ? legacyTry : retries ? retryLoop : tryTable;
  scope.budget -= 2;
  return [...make(scope, results, witnesses), witnesses.read(40)];
}

/** An `exnref` that is not null. */
export function caughtException(scope: Scope): Tree {
  const caught = scope.open(O.block, [EXNREF]);
  const table = openTable(scope, [[{ tag: undefined, keepsException: true }, caught]]);
  return value(EXNREF, caught, ...table, ...throwTag(scope), END, named('unreachable'), END);
}

/** Throws the exception in `local` again, to show whether it has one tag, and the last value that it carries. */
export function showException(scope: Scope, local: number): Tree {
  const tag = anyTag(scope);
  const payload = payloadOf(scope, tag);
  const [other, tagged] = [scope.open(O.block), scope.open(O.block, payload)];
  const table = openTable(scope, [
    [{ tag, keepsException: false }, tagged],
    [{ tag: undefined, keepsException: false }, other],
  ]);
  const last = payload.at(-1) ?? I32;
  const scratch = scope.scratch(last);
  const taken =
    payload.length > 0 ? [set(scratch), ...payload.slice(1).map(() => named('drop'))] : [i32(tag), set(scratch)];
  const rethrown = [other, tagged, ...table, get(local), named('throw_ref'), END, named('unreachable'), END];
  return effect(...rethrown, ...taken, show(scope, value(last, get(scratch))), END);
}
