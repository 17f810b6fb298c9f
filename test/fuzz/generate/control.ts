/** Blocks and branches. */
import { O } from '#src/wasm/ops.js';
import { I32, type ValType } from '#src/wasm/types.js';
import { END, effect, get, i32, jump, type Label, named, type Part, type Tree, tree, value } from '../tree.js';
import { condition } from './arithmetic.js';
import { log, returnOrTailCall } from './calls.js';
import { raise, tryConstruct } from './exceptions.js';
import { expression, values } from './expressions.js';
import { countedLoop, dispatchLoop, guardedLoop } from './loops.js';
import { branchOnReference, referenceBlock } from './references.js';
import type { Scope } from './scope.js';
import { consume, setFlag, statements } from './statements.js';

type Types = readonly ValType[];

function selector(scope: Scope): Tree {
  return scope.random.choose(
    [3, () => value(I32, expression(scope, I32, 1), i32(3), named('i32.and'))],
    [2, () => value(I32, get(scope.random.pick([...scope.flags, ...scope.counters])))],
    [1, () => expression(scope, I32, 1)],
  );
}

/** Code that never goes on, and sometimes dead code after it. */
function exit(scope: Scope): Part[] {
  const { random } = scope;
  const target = scope.target();
  const alike = scope.labels.filter((label) => `${label.carries}` === `${target.carries}`);
  const table = (): Part => jump(O.brTable, ...random.list(0, 4, () => random.pick(alike)), target);
  const abandoned = random.percent(10) ? [expression(scope, scope.type(), 1)] : [];
  const leave = random.choose<Part[]>(
    [12, () => [values(scope, target.carries), jump(O.br, target)]],
    [3, () => [values(scope, target.carries), selector(scope), table()]],
    [3, () => returnOrTailCall(scope)],
    [1, () => [named('unreachable')]],
    [scope.has('tags') && (scope.tries.length + scope.handlers.length > 0 ? 10 : 2), () => raise(scope)],
  );
  const dead = random.percent(10) ? [named('i32.add'), named('drop'), statements(scope, 0, 1)] : [];
  return [...abandoned, ...leave, ...dead];
}

export function conditionalExit(scope: Scope): Tree {
  const before = scope.random.percent(30) ? setFlag(scope) : effect();
  if (scope.random.percent(45)) return effect(condition(scope), scope.open(O.if), before, ...exit(scope), END);
  const target = scope.target();
  if (scope.has('function-references') && scope.random.percent(30)) return branchOnReference(scope, target);
  const { carries } = target;
  return effect(before, values(scope, carries), condition(scope), jump(O.brIf, target), ...consume(scope, carries));
}

/** The inside of a construct that starts with `params` on the stack. */
export function arm(scope: Scope, results: Types, params: Types = []): Part[] {
  if (params.length > 0 && `${params}` === `${results}` && scope.random.percent(50)) return [statements(scope)];
  const start = [...consume(scope, params), statements(scope, results.length > 0 ? 0 : 1)];
  return [...start, ...(scope.random.percent(8) ? exit(scope) : [values(scope, results)])];
}

export function blockParams(scope: Scope, results: Types): Types {
  if (!scope.has('multivalue') || scope.random.percent(65)) return [];
  return scope.random.percent(50) ? results : scope.types();
}

function block(scope: Scope, results: Types): Part[] {
  const params = blockParams(scope, results);
  const label = scope.open(O.block, results, params);
  const inner = (): Part[] => [conditionalExit(scope), ...arm(scope, results, params)];
  return [values(scope, params), label, ...scope.inside([label], inner), END];
}

function conditional(scope: Scope, results: Types): Part[] {
  const params = blockParams(scope, results);
  const label = scope.open(O.if, results, params);
  const side = (): Part[] => scope.inside([label], () => arm(scope, results, params));
  const oneSided = `${params}` === `${results}` && scope.random.percent(55);
  return [
    values(scope, params),
    condition(scope),
    label,
    ...side(),
    ...(oneSided ? [] : [named('else'), ...side()]),
    END,
  ];
}

/** Cases after a `br_table`, each of which falls through unless its code branches. */
export function cases(scope: Scope, labels: Label[], code: (position: number) => Part[]): Part[] {
  return labels.flatMap((_, at) => [END, ...scope.inside(labels.slice(at + 1), () => code(at))]);
}

function switchCases(scope: Scope, results: Types): Part[] {
  const { random } = scope;
  const done = scope.open(O.block, results);
  const labels = random.list(2, 4, () => scope.open(O.block));
  const table = jump(O.brTable, ...random.list(2, 6, () => random.pick(labels)));
  const leave = (): Part[] => (random.percent(65) ? [values(scope, results), jump(O.br, done)] : []);
  const head = [done, ...labels.toReversed(), selector(scope), table];
  const bodies = scope.inside([done], () => cases(scope, labels, () => [statements(scope, 0, 2), ...leave()]));
  return [...head, ...bodies, values(scope, results), END];
}

/** One local tested against neighbouring constants in turn, as a `switch` or a range check is often compiled. */
function comparisonChain(scope: Scope, results: Types): Part[] {
  const { random } = scope;
  const local = random.percent(50) ? random.pick(scope.flags) : scope.variable(I32);
  const labels = random.list(2, 3, () => scope.open(O.block));
  const first = random.pick([0, 0, 1, -2, 2 ** 31 - 3]);
  const relations = random.percent(50) ? ['eq'] : ['eq', 'ne', 'lt_s', 'gt_s', 'lt_u', 'gt_u'];
  const test = (at: number): Tree => {
    const holds = value(
      I32,
      get(local),
      i32(first + at + random.pick([0, 0, 0, -1, 2])),
      named(`i32.${random.pick(relations)}`),
    );
    return effect(holds, jump(O.brIf, random.pick(labels)));
  };
  const tests = [...labels.toReversed(), ...random.list(2, 7, test), statements(scope, 0, 1)];
  return [...tests, ...cases(scope, labels, (at) => [log(i32(at))]), values(scope, results)];
}

export function construct(scope: Scope, results: Types): Tree {
  scope.budget -= 2;
  const loops = scope.counters.length < 3;
  const parts = scope.random.choose(
    [10, () => conditional(scope, results)],
    [7, () => block(scope, results)],
    [2, () => switchCases(scope, results)],
    [2, () => comparisonChain(scope, results)],
    [loops && 3, () => countedLoop(scope, results)],
    [loops && 3, () => guardedLoop(scope, results)],
    [loops && 1, () => dispatchLoop(scope, results)],
    [scope.has('tags') && (scope.tries.length > 0 ? 8 : 20), () => tryConstruct(scope, results)],
    [scope.has('function-references') && (scope.has('gc') ? 7 : 3), () => referenceBlock(scope, results)],
  );
  return tree(results, ...parts);
}
