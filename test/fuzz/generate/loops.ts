/** Loops. Each has a counter of its own, which every path round it advances, so each one ends. */
import { O } from '#src/wasm/ops.js';
import { I32, type ValType } from '#src/wasm/types.js';
import { END, effect, get, i32, jump, named, type Part, set, tee } from '../tree.js';
import { condition } from './arithmetic.js';
import { arm, blockParams, cases } from './control.js';
import { values } from './expressions.js';
import type { Scope } from './scope.js';
import { consume, statements } from './statements.js';

/** Gives `make` the code that counts one round and says whether `rounds` of them have yet to pass. */
export function withCounter(scope: Scope, rounds: number, make: (goesOn: Part[]) => Part[]): Part[] {
  const counter = scope.newLocal(I32);
  const step = (by: number): Part[] => [get(counter), i32(by), named('i32.add'), tee(counter)];
  const upwards = [...step(1), i32(rounds), named('i32.lt_u')];
  const [start, goesOn] = scope.random.choose<Part[][]>(
    [2, () => [[], upwards]],
    [2, () => [[i32(0), set(counter)], upwards]],
    [2, () => [[i32(rounds), set(counter)], step(-1)]],
    [
      1,
      () => [
        [i32(-4 * rounds + 8), set(counter)],
        [...step(4), i32(8), named('i32.ne')],
      ],
    ],
  );
  scope.counters.push(counter);
  const loop = make(goesOn);
  scope.counters.pop();
  return [...start, ...loop];
}

/** `do … while`, with the only branch back at the bottom. */
export function countedLoop(scope: Scope, results: readonly ValType[]): Part[] {
  const params = blockParams(scope, results);
  const loop = scope.open(O.loop, results, params);
  return withCounter(scope, scope.random.between(1, 4), (goesOn) => [
    ...[values(scope, params), loop, statements(scope), ...arm(scope, params, params)],
    ...[...goesOn, jump(O.brIf, loop), ...consume(scope, params), values(scope, results), END],
  ]);
}

/** `while`, with the test at the top, so that any code inside may `continue`. */
export function guardedLoop(scope: Scope, results: readonly ValType[]): Part[] {
  const [done, loop] = [scope.open(O.block), scope.open(O.loop)];
  const back = (): Part[] => (scope.random.percent(70) ? [jump(O.br, loop)] : [condition(scope), jump(O.brIf, loop)]);
  return withCounter(scope, scope.random.between(2, 5), (goesOn) => [
    ...[done, loop, ...goesOn, named('i32.eqz'), jump(O.brIf, done)],
    ...[scope.inside([done, loop], () => statements(scope, 1, 4)), ...back(), END, END, values(scope, results)],
  ]);
}

/** Go's form of `goto`: a local names the next case, and a loop dispatches on it. The graph may be irreducible. */
export function dispatchLoop(scope: Scope, results: readonly ValType[]): Part[] {
  const { random } = scope;
  const next = scope.newLocal(I32);
  const [done, loop] = [scope.open(O.block), scope.open(O.loop)];
  const labels = random.list(2, 5, () => scope.open(O.block));
  const entry = random.percent(60) ? [scope.leaf(I32), i32(3), named('i32.and'), set(next)] : [];
  return withCounter(scope, 5, (goesOn) => {
    const goTo = (from: number): Part => {
      const to = random.below(labels.length);
      const guard = to <= from ? [...goesOn, named('i32.eqz'), jump(O.brIf, done)] : [];
      const go = [...guard, i32(to), set(next), jump(O.br, loop)];
      return random.percent(60) ? effect(condition(scope), scope.open(O.if), ...go, END) : effect(...go);
    };
    const code = (at: number): Part[] => [statements(scope, 1, 2), ...(random.percent(75) ? [goTo(at)] : [])];
    const dispatch = [done, loop, ...labels.toReversed(), get(next), jump(O.brTable, ...labels)];
    const bodies = scope.inside([done], () => cases(scope, labels, code));
    return [...entry, ...dispatch, ...bodies, END, END, values(scope, results)];
  });
}
