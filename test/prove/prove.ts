/** Proves one instance of a rule, trying the ways that suit it from the cheapest up. */

import { floatFrom } from '#src/analysis/arithmetic.js';
import { shapeOfType } from '#src/analysis/shapes.js';
import type { Instance } from '#src/combine/language/rule.js';
import { subterms } from '#src/combine/language/terms.js';
import { V128 } from '#src/wasm/types.js';
import { Random } from '../fuzz/random.js';
import { satisfying } from '../support/witness.js';
import { refutationOverIntegers, type Sort } from './arithmetic.js';
import { type Problem, problemOf } from './problem.js';
import { Script } from './script.js';
import { type Answer, type Method, solve } from './solver.js';
import type { Split } from './splits.js';

const PROVED: Answer = { kind: 'unsat' };
const UNKNOWN: Answer = { kind: 'unknown' };
/** Steps, in millions, for a way that works at once or not at all, and for the last resort. */
const GLANCE = 0.3;
const EFFORT = 30;

function multiplies({ pattern, replacement }: Instance): boolean {
  const isProduct = ({ shape, verb }): boolean => /^(mul|div_.|rem_.)$/.test(verb) && !shape.isFloat;
  return [pattern, replacement].flatMap(subterms).some((term) => term.kind === 'op' && isProduct(term.op));
}

/** For a problem that knows less than the real one: its proof counts, and its counterexample does not. */
function proofOnly(problem: string | undefined, method: Method, megasteps: number): Answer {
  return problem && solve(problem, method, megasteps).kind === 'unsat' ? PROVED : UNKNOWN;
}

function attemptsAt(instance: Instance, problem: Problem): (() => Answer)[] {
  const { refutation, premises, trapsDiffer, byValue, byChoice } = problem;
  const whole = (method: Method, megasteps: number) => () => solve(refutation, method, megasteps);
  const inCases =
    (split: Split | undefined, method: Method, megasteps = GLANCE) =>
    () =>
      split?.(refutation, premises).every((each) => proofOnly(each, method, megasteps) === PROVED) ? PROVED : UNKNOWN;
  const asNumbers = (sort: Sort, method: Method) => () =>
    proofOnly(refutationOverIntegers(instance, sort), method, GLANCE);
  const withAnyRounding = () => {
    const rounds = /\(fp\.(add|mul|div|sqrt) /.test(refutation);
    return rounds ? proofOnly(problemOf(instance, new Script(true)).refutation, 'circuit', 10 * GLANCE) : UNKNOWN;
  };
  const findTrap = () => {
    const answer = solve(trapsDiffer, 'circuit', GLANCE);
    return answer.kind === 'sat' ? answer : UNKNOWN;
  };

  if (instance.rule.requires === 'fast-math') return [whole('reals', EFFORT)];
  if (multiplies(instance)) {
    return [
      whole('algebra', GLANCE),
      inCases(byChoice, 'algebra'),
      inCases(byChoice, 'circuit'),
      asNumbers('Real', 'reals'),
      asNumbers('Real', 'arithmetic'),
      inCases(byValue, 'circuit', EFFORT / 4),
      asNumbers('Int', 'arithmetic'),
      findTrap,
      whole('circuit', EFFORT),
    ];
  }
  return [
    inCases(byChoice, 'algebra'),
    withAnyRounding,
    whole('circuit', GLANCE),
    asNumbers('Int', 'arithmetic'),
    inCases(byValue, 'circuit', EFFORT / 4),
    whole('circuit', EFFORT),
  ];
}

/** One lane of `f64x2` often poses the very problem that `f64` did. */
const refuted = new Set<string>();

function refute(instance: Instance, problem: Problem): Answer {
  if (refuted.has(problem.refutation)) return PROVED;
  for (const attempt of attemptsAt(instance, problem)) {
    const answer = attempt();
    if (answer.kind === 'unsat') refuted.add(problem.refutation);
    if (answer.kind !== 'unknown') return answer;
  }
  return UNKNOWN;
}

function counterexample({ variables }: Instance, model: Map<string, string>): string {
  const named = variables.filter(({ name }) => !name.startsWith('#'));
  const values = named.map(({ name, type }) => {
    const text = model.get(name) ?? '#x0';
    if (!text.startsWith('#')) return `${name} = ${text}`;
    const bits = BigInt(text.replace('#', '0'));
    const shape = shapeOfType(type);
    const plain = shape.isFloat ? floatFrom(shape, bits) : BigInt.asIntN(shape.bits, bits);
    return `${name} = 0x${bits.toString(16)}${type === V128 ? '' : ` (${plain})`}`;
  });
  return values.join(', ');
}

/** Gives the reason why the instance is not proved, or undefined if it is. */
export function prove(instance: Instance): string | undefined {
  const problem = problemOf(instance);
  const answer = refute(instance, problem);
  if (answer.kind === 'sat') return `wrong for ${counterexample(instance, answer.model)}`;
  if (answer.kind === 'unknown') return 'Z3 ran out of steps';
  if (satisfying(instance, new Random(1))) return undefined;
  const { kind } = solve(problem.premises, 'circuit', EFFORT);
  if (kind === 'sat') return undefined;
  return kind === 'unsat' ? 'its conditions can never hold' : 'Z3 found no input that meets its conditions';
}
