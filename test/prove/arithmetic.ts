/**
 * Rules about products and quotients, stated over the integers, where a circuit would be too hard. A value is the
 * number that its bits stand for, read as signed if the rule divides with sign. Wrapping is explicit, so this is exact.
 */
import { shapeOfType, unsignedBits } from '#src/analysis/shapes.js';
import type { Instance } from '#src/combine/language/rule.js';
import { type Application, Meta, subterms, type Term } from '#src/combine/language/terms.js';
import { O } from '#src/wasm/ops.js';
import { all, any, ite, not, Script } from './script.js';

const VERBS = /^(add|sub|mul|(div|rem|[lg][te]|extend_i32)_[su]|eqz?|ne|wrap_i64|shl|shr_u)$/;
const ORDERS: Record<string, string> = { eq: '=', ne: 'distinct', lt: '<', le: '<=', gt: '>', ge: '>=' };

const integer = (value: bigint): string => (value < 0n ? `(- ${-value})` : `${value}`);
const size = (value: string): string => ite(`(< ${value} 0)`, `(- ${value})`, value);
export type Sort = 'Int' | 'Real';
const isOp = (term: Term): term is Application => term.kind === 'op';

const isTest = (term: Term): boolean => isOp(term) && term.op.verb.slice(0, 2) in ORDERS;
const isConnective = (term: Application): boolean => /\.(and|or)$/.test(term.op.name) && term.args.every(isTest);

class Arithmetic {
  readonly script = new Script();
  /** The ranges of the variables, and what defines the fresh ones. They can always be met. */
  readonly definitions: string[] = [];
  traps: string[] = [];
  /** Terms that a premise says do not wrap. */
  private readonly unwrapped = new Set<string>();
  private readonly fresh = new Map<string, string>();

  private readonly quotients: string[] = [];

  constructor(
    private readonly isSigned: boolean,
    private readonly sort: Sort,
  ) {}

  /** Over the reals, the one thing kept of integers is that two which differ do so by at least one. */
  apart(a: string, b: string): void {
    if (this.sort === 'Real') this.definitions.push(`(or (= ${a} ${b}) (>= (- ${a} ${b}) 1) (>= (- ${b} ${a}) 1))`);
  }

  of(term: Term): string {
    const { bits } = shapeOfType(term.type);
    if (term.kind === 'literal') {
      const value = unsignedBits(term.type, term.bits);
      return integer(this.isSigned ? BigInt.asIntN(bits, value) : value);
    }
    if (term.kind !== 'op') return this.variable(term.name, (name) => this.inRange(name, bits));
    const { op, args } = term;
    if (op === O.select) return ite(this.holds(args[2]), this.of(args[0]), this.of(args[1]));
    const { verb } = op;
    if (isTest(term)) return ite(this.holds(term), '1', '0');
    if (verb === 'wrap_i64') return this.wrapped(this.of(args[0]), bits);
    if (isConnective(term)) return ite(`(${verb} ${args.map((arg) => this.holds(arg)).join(' ')})`, '1', '0');
    if (verb.startsWith('extend')) {
      const value = this.read(args[0], verb.endsWith('s'));
      return verb.endsWith('s') && !this.isSigned ? this.wrapped(value, bits) : value;
    }
    if (!/^(div|rem|shr)/.test(verb)) return this.wrapped(this.exact(term), bits);
    const isSigned = verb.endsWith('s');
    const a = this.read(args[0], isSigned);
    const b = verb === 'shr_u' ? this.power(args[1]) : this.read(args[1], isSigned);
    const quotient = this.variable(`${a} / ${b}`, (name) => {
      for (const other of this.quotients) {
        this.apart(name, other);
        if (isSigned) this.apart(name, `(- ${other})`);
      }
      this.quotients.push(name);
      const rest = `(- ${a} (* ${name} ${b}))`;
      const bounded = isSigned
        ? `(and (<= (+ ${size(rest)} 1) ${size(b)}) ${ite(`(< ${a} 0)`, `(<= ${rest} 0)`, `(>= ${rest} 0)`)} (<= ${size(name)} ${size(a)}))`
        : `(and (<= 0 ${rest}) (<= (+ ${rest} 1) ${b}) (<= 0 ${name}) (<= ${name} ${a}))`;
      return ite(`(= ${b} 0)`, `(= ${name} 0)`, bounded);
    });
    this.traps.push(`(= ${b} 0)`);
    if (verb === 'div_s') this.traps.push(`(and (= ${b} (- 1)) (= ${a} (- ${1n << BigInt(bits - 1)})))`);
    const result = verb.startsWith('rem') ? `(- ${a} (* ${quotient} ${b}))` : quotient;
    return isSigned === this.isSigned ? result : this.wrapped(result, bits);
  }

  holds(term: Term): string {
    if (!isOp(term)) return `(distinct ${this.of(term)} 0)`;
    const { op, args } = term;
    if (op === Meta.fitsU || op === Meta.fitsS) {
      const isSigned = op === Meta.fitsS;
      const exact = this.exact(args[0] as Application, isSigned);
      if (isSigned === this.isSigned) this.unwrapped.add(exact);
      return this.inRange(exact, shapeOfType(args[0].type).bits, isSigned);
    }
    const { verb } = op;
    if (verb === 'eqz') return not(this.holds(args[0]));
    const order = ORDERS[verb.slice(0, 2)];
    if (!order) return `(distinct ${this.of(term)} 0)`;
    const isSigned = verb.length > 2 ? verb.endsWith('s') : this.isSigned;
    const [a, b] = args.map((arg) => this.read(arg, isSigned));
    this.apart(a, b);
    return `(${order} ${a} ${b})`;
  }

  private exact({ op, args: [a, b] }: Application, isSigned = this.isSigned): string {
    const { verb } = op;
    const operands = [this.read(a, isSigned), verb === 'shl' ? this.power(b) : this.read(b, isSigned)];
    return `(${verb === 'add' ? '+' : verb === 'sub' ? '-' : '*'} ${operands.join(' ')})`;
  }

  /** A shift multiplies or divides by some positive number. What is proved of them all holds of the powers of two. */
  private power(count: Term): string {
    return this.variable(`2 ^ ${this.of(count)}`, (name) => `(>= ${name} 1)`);
  }

  private read(term: Term, isSigned: boolean): string {
    const value = this.of(term);
    if (isSigned === this.isSigned) return value;
    const { sign } = shapeOfType(term.type);
    return isSigned
      ? ite(`(< ${value} ${sign})`, value, `(- ${value} ${2n * sign})`)
      : ite(`(< ${value} 0)`, `(+ ${value} ${2n * sign})`, value);
  }

  private wrapped(exact: string, bits: number): string {
    if (this.unwrapped.has(exact)) return exact;
    const less = (turns: string): string => `(- ${exact} (* ${1n << BigInt(bits)} ${turns}))`;
    return less(this.variable(`turns ${bits} ${exact}`, (turns) => this.inRange(less(turns), bits)));
  }

  private inRange(value: string, bits: number, isSigned = this.isSigned): string {
    const least = isSigned ? -(1n << BigInt(bits - 1)) : 0n;
    return `(<= ${integer(least)} ${value} ${least + (1n << BigInt(bits)) - 1n})`;
  }

  private variable(key: string, definition: (name: string) => string): string {
    if (!this.fresh.has(key)) {
      const name = this.script.declare(`n${this.fresh.size}`, this.sort);
      this.apart(name, '0');
      this.fresh.set(key, name);
      this.definitions.push(definition(name));
    }
    return this.fresh.get(key) as string;
  }
}

function hasArithmeticMeaning(term: Application): boolean {
  const { op } = term;
  if (isConnective(term)) return true;
  const { shape, verb } = op;
  return shape
    ? !shape.isFloat && shape.lanes === 1 && VERBS.test(verb)
    : [O.select, Meta.fitsU, Meta.fitsS].includes(op);
}

/** Unsatisfiable if the rule is right. Undefined if the rule has an op that is not arithmetic. */
export function refutationOverIntegers(instance: Instance, sort: Sort): string | undefined {
  const { rule, pattern, replacement, conditions, derived } = instance;
  const ops = [pattern, replacement, ...conditions, ...derived.map(({ value }) => value)]
    .flatMap(subterms)
    .filter(isOp);
  if (!ops.every(hasArithmeticMeaning) || instance.used) return undefined;
  const meaning = new Arithmetic(
    ops.some(({ op }) => /(div|rem)_s/.test(op.name)),
    sort,
  );
  const premises = [
    ...conditions.map((condition) => meaning.holds(condition)),
    ...derived.map(({ variable, value }) => `(= ${meaning.of(variable)} ${meaning.of(value)})`),
  ];
  for (const term of subterms(replacement)) if (isOp(term) && term.isConstant) meaning.of(term);
  premises.push(not(any(meaning.traps)));
  const [before, after] = [pattern, replacement].map((term) => {
    meaning.traps = [];
    return { value: meaning.of(term), traps: any(meaning.traps) };
  });
  meaning.apart(before.value, after.value);
  if (rule.requires) premises.push(not(before.traps));
  const differs = all([not(before.traps), `(distinct ${before.value} ${after.value})`]);
  const wrong = any([`(xor ${before.traps} ${after.traps})`, differs]);
  return meaning.script.asserting([...meaning.definitions, ...premises, wrong]);
}
