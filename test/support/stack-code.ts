/** Random functions in true stack form: values rest under statements, and labels are dense. Trees never look so. */
import type { Random } from '../fuzz/random.js';

const LOCALS = 4;
const MAX_DEPTH = 4;
const BINARY = ['i32.add', 'i32.sub', 'i32.lt_u', 'i32.gt_s', 'i32.eq', 'i32.xor'];

/** What the functions need. `$next` gives a changing number and, like `$log`, may throw. */
export const PRELUDE = `
  (import "host" "log" (func $log (param i32 i32))) (import "host" "next" (func $next (result i32)))
  (global $state (export "state") (mut i32) (i32.const 0))`;

interface Label {
  arity: number;
  /** A local that is often stored on the way to the label, and read after it. */
  phi: number;
}

class Sequence {
  private readonly code: string[] = [];
  private height = 0;
  private stored = 0;

  /** `labels` are the enclosing ones, innermost first. */
  constructor(
    private readonly random: Random,
    private readonly labels: Label[],
  ) {}

  private operand(): string {
    const { random } = this;
    const local = random.below(LOCALS);
    return random.pick([
      `local.get ${this.stored}`,
      `local.get ${local}`,
      `i32.const ${random.pick([0, 0, 1, 7, 100_000])}`,
      'call $next',
      random.pick(['call $next', 'global.get $state', `i32.const ${random.below(50)} local.tee ${local}`]),
    ]);
  }

  /** Pushes operands first if there are too few, and now and then if there are enough. */
  private emit(text: string, pops: number, pushes: number): void {
    const fresh = Math.max(pops - this.height, this.random.percent(60) ? pops : 0);
    this.code.push(...this.random.list(fresh, fresh, () => this.operand()), text);
    this.height += fresh + pushes - pops;
  }

  private store(local: number): void {
    this.emit(`local.set ${local}`, 1, 0);
    this.stored = local;
  }

  private branch(name: string, depth: number, conditions: number): void {
    const { arity, phi } = this.labels[depth];
    if (this.random.percent(50)) this.store(phi);
    this.emit(`${name} ${depth}`, arity + conditions, arity);
  }

  private construct(): void {
    const { random } = this;
    const [results, phi] = [Number(random.percent(15)), random.below(LOCALS)];
    const type = results ? '(result i32)' : '';
    const arm = (arity = results): string => new Sequence(random, [{ arity, phi }, ...this.labels]).write(results);
    const kind = random.below(22);
    if (kind < 7) this.emit(`block ${type} ${arm()} end`, 0, results);
    else if (kind < 10) this.emit(`loop ${type} call $next drop ${arm(0)} end`, 0, results);
    else if (kind < 15 && !results) this.emit(`if ${arm()} end`, 1, 0);
    else if (kind < 20) this.emit(`if ${type} ${arm()} else ${arm()} end`, 1, results);
    else this.emit(`try ${type} ${arm()} catch_all ${arm()} end`, 0, results);
    this.stored = phi;
  }

  private step(): void {
    const { random, labels } = this;
    const kind = random.below(100);
    if (kind < 25 && labels.length <= MAX_DEPTH) this.construct();
    else if (kind < 45) this.store(random.below(LOCALS));
    else if (kind < 52) this.emit(this.operand(), 0, 1);
    else if (kind < 60) this.emit(random.pick(BINARY), 2, 1);
    else if (kind < 64) this.emit('i32.eqz', 1, 1);
    else if (kind < 70) this.emit(random.pick(['global.set $state', 'drop']), 1, 0);
    else if (kind < 88) this.emit('call $log', 2, 0);
    else this.branch('br_if', random.below(labels.length), 1);
  }

  write(results: number): string {
    const { random, labels, code } = this;
    for (let left = labels.length === 1 ? 10 : random.below(6); left > 0; left--) this.step();
    const depth = random.below(labels.length);
    const alike = [...labels.keys()].filter((each) => labels[each].arity === labels[depth].arity);
    const ending = random.below(100);
    if (ending < 20) this.branch('br', depth, 0);
    else if (ending < 23) this.branch(`br_table ${random.pick(alike)} ${random.pick(alike)}`, depth, 1);
    else if (ending < 26) code.push('unreachable');
    else {
      if (random.percent(50)) this.store(labels[0].phi);
      for (; this.height > results; this.height--) code.push(`local.get ${this.stored} call $log`);
      if (this.height < results) code.push(this.operand());
    }
    return code.join(' ');
  }
}

/** A function of two parameters. */
export function stackFunction(random: Random, name: string): string {
  const arity = random.below(2);
  const header = `(export "${name}") (param i32 i32) ${arity ? '(result i32)' : ''} (local i32 i32)`;
  return `(func ${header} ${new Sequence(random, [{ arity, phi: 0 }]).write(arity)})`;
}
