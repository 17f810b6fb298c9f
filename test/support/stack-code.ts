/** Random functions in true stack form: values rest under statements, and labels are dense. Trees never look so. */
import type { Random } from '../fuzz/random.ts';

const LOCALS = 5;
const MAX_DEPTH = 5;
const BINARY = ['i32.add', 'i32.sub', 'i32.lt_u', 'i32.and', 'i32.eq', 'i32.xor'];

/** What the functions need. `$next` gives a changing number and, like `$log`, may throw. */
export const PRELUDE = `
  (import "host" "log" (func $log (param i32))) (import "host" "next" (func $next (result i32)))
  (global $state (export "state") (mut i32) (i32.const 0))`;

/** `labels` holds how many values each enclosing label takes, innermost first. */
function sequence(random: Random, labels: number[], results: number): string {
  const code: string[] = [];
  let height = 0;
  const emit = (text: string, pops: number, pushes: number): void => {
    for (; height < pops; height++) code.push(random.pick([`local.get ${local()}`, constant(), 'call $next']));
    code.push(text);
    height += pushes - pops;
  };
  const local = (): number => random.below(LOCALS);
  const constant = (): string => `i32.const ${random.pick([0, 0, 1, 2, 100_000])}`;
  const construct = (): void => {
    const arity = Number(random.percent(15));
    const type = arity ? '(result i32)' : '';
    const arm = (taken = arity): string => sequence(random, [taken, ...labels], arity);
    const kind = random.below(21);
    if (kind < 7) emit(`block ${type} ${arm()} end`, 0, arity);
    else if (kind < 10) emit(`loop ${type} call $next drop ${arm(0)} end`, 0, arity);
    else if (kind < 15 && !arity) emit(`if ${arm()} end`, 1, 0);
    else if (kind < 20) emit(`if ${type} ${arm()} else ${arm()} end`, 1, arity);
    else emit(`try ${type} ${arm()} catch_all ${arm()} end`, 0, arity);
  };
  for (let left = random.below(labels.length === 1 ? 12 : 7); left > 0; left--) {
    const label = random.below(random.percent(50) ? Math.min(2, labels.length) : labels.length);
    const kind = random.below(100);
    if (kind < 25 && labels.length <= MAX_DEPTH) construct();
    else if (kind < 45) emit(`local.set ${local()}`, 1, 0);
    else if (kind < 48) emit(`local.tee ${local()}`, 1, 1);
    else if (kind < 57) emit(`local.get ${local()}`, 0, 1);
    else if (kind < 65) emit(random.pick(BINARY), 2, 1);
    else if (kind < 70) emit('i32.eqz', 1, 1);
    else if (kind < 73) emit('global.get $state', 0, 1);
    else if (kind < 85) emit(random.pick(['call $log', 'call $log', 'global.set $state', 'drop']), 1, 0);
    else emit(`br_if ${label}`, labels[label] + 1, labels[label]);
  }
  const label = random.below(labels.length);
  const alike = [...labels.keys()].filter((each) => labels[each] === labels[label]);
  const ending = random.below(100);
  if (ending < 25) emit(`br ${label}`, labels[label], 0);
  else if (ending < 28) emit(`br_table ${random.pick(alike)} ${random.pick(alike)} ${label}`, labels[label] + 1, 0);
  else if (ending < 31) code.push('unreachable');
  else {
    while (height > results) emit(random.pick([`local.set ${local()}`, 'call $log']), 1, 0);
    emit('', results, results);
  }
  return code.join(' ');
}

/** A function of two parameters. */
export function stackFunction(random: Random, name: string): string {
  const results = random.below(2);
  const header = `(export "${name}") (param i32 i32) ${results ? '(result i32)' : ''} (local i32 i32 i32)`;
  return `(func ${header} ${sequence(random, [results], results)})`;
}
