/**
 * The meaning of the rules for references. A reference is null, an i31 or an object, and may be wrapped as an extern. A
 * type is any set of references at all, so a proof holds in every module.
 */
import { isNumber, parseRule, type Syntax } from '#src/combine/language/syntax.js';
import { solve } from './solver.js';

/** From the top: the wrapped bit, two bits of kind, and 32 of content. Null is all zeros. */
const REF = '(_ BitVec 35)';
const NULL = '(_ bv0 35)';
const WRAPPED = `(_ bv${2n ** 34n} 35)`;
const INTEGER_OPS = { shl: 'bvshl', shr_u: 'bvlshr', shr_s: 'bvashr', xor: 'bvxor' };
const EFFORT = 10;

const isNull = (reference: string): string => `(= ${reference} ${NULL})`;
const truth = (formula: string): string => `(ite ${formula} (_ bv1 32) (_ bv0 32))`;
const any = (formulas: string[]): string => `(or false ${formulas.join(' ')})`;

class Model {
  readonly declarations = new Set<string>();
  /** Conditions under which code after the rule's instructions traps, with nothing to be seen before that. */
  readonly laterTraps: string[] = [];
  resultMatters = true;

  /** `n` and `m` are i32s, and every other value is a reference. */
  value(syntax: Syntax, traps: string[]): string {
    const { head, args } = syntax;
    if (isNumber(syntax)) return `(_ bv${head} 32)`;
    if (head === 'null') return NULL;
    if (args.length === 0) return this.variable(head, /^[mn]$/.test(head) ? '(_ BitVec 32)' : REF);
    const [a, b, c] = (/^(cast|test)$/.test(head) ? args.slice(0, 1) : args).map((arg) => this.value(arg, traps));
    if (/^(nonNull|get[SU]|access|read)$/.test(head)) traps.push(isNull(a));
    switch (head) {
      case 'cast':
        traps.push(`(not ${this.has(args[1], a)})`);
        return a;
      case 'nonNull':
        return a;
      case 'test':
        return truth(this.has(args[1], a));
      case 'isNull':
        return truth(isNull(a));
      case 'same':
        return truth(`(= ${a} ${b})`);
      case 'sel':
        return `(ite (= ${a} (_ bv0 32)) ${c} ${b})`;
      case 'i31':
        return `(concat #b0010 ((_ extract 30 0) ${a}))`;
      case 'getS':
      case 'getU':
        return `((_ ${head === 'getS' ? 'sign' : 'zero'}_extend 1) ((_ extract 30 0) ${a}))`;
      case 'toAny':
      case 'toExtern':
        return `(ite ${isNull(a)} ${a} (bvxor ${a} ${WRAPPED}))`;
      case 'access':
        traps.push(this.variable('outOfBounds', 'Bool'));
        return this.variable('content', REF);
      case 'read':
        return this.variable('content', REF);
      case 'eqz':
        return truth(`(= ${a} (_ bv0 32))`);
      default:
        if (!(head in INTEGER_OPS)) throw new Error(`${head} has no meaning`);
        return `(${INTEGER_OPS[head]} ${a} ${b})`;
    }
  }

  /** What the rule may take for granted. `usable` and `alone` are about static types and cost, and give nothing. */
  premise({ head, args }: Syntax): string {
    const value = (position: number): string => this.value(args[position], []);
    switch (head) {
      case 'typed':
      case 'is':
        return this.has(args[1], value(0));
      case 'isNot':
        return `(not ${this.has(args[1], value(0))})`;
      case 'nullable':
        return this.has(args[0], NULL);
      case 'disjoint':
        return `(and (not ${this.has({ head: 'OF_Y', args: [] }, value(0))}) ${this.has({ head: 'OF_Y', args: [] }, value(1))})`;
      case 'earlier':
        return `(and (= ${value(0)} ${value(1)}) ${this.has(args[2], value(0))})`;
      case 'checkedLater':
        this.laterTraps.push(`(not ${this.has(args[1], value(0))})`);
        return 'true';
      case 'unused':
        this.resultMatters = false;
        return 'true';
      case 'usable':
      case 'alone':
        return 'true';
      default:
        throw new Error(`${head} has no meaning`);
    }
  }

  private has({ head, args }: Syntax, reference: string): string {
    if (head === 'NULL') return isNull(reference);
    if (head === 'NON_NULL') return `(not ${isNull(reference)})`;
    if (head === 'orNull') return `(or ${isNull(reference)} ${this.has(args[0], reference)})`;
    if (head === 'notNull') return `(and (not ${isNull(reference)}) ${this.has(args[0], reference)})`;
    this.declarations.add(`(declare-fun ${head} (${REF}) Bool)`);
    return `(${head} ${reference})`;
  }

  private variable(name: string, sort: string): string {
    // Null has no wrapped form.
    this.declarations.add(
      `(declare-const ${name} ${sort})${sort === REF ? `(assert (distinct ${name} ${WRAPPED}))` : ''}`,
    );
    return name;
  }
}

/** Gives the reason why the rule is not proved, or undefined if it is. */
export function proveOfReferences(text: string): string | undefined {
  const { pattern, replacement, conditions } = parseRule(text);
  const model = new Model();
  const premises = conditions.map((condition) => `(assert ${model.premise(condition)})`);
  const [trapsBefore, trapsAfter] = [[...model.laterTraps], [...model.laterTraps]];
  const before = model.value(pattern, trapsBefore);
  if (replacement.head === 'trap') trapsAfter.push('true');
  const after = replacement.head === 'trap' ? before : model.value(replacement, trapsAfter);
  const sameResult = model.resultMatters ? `(= ${before} ${after})` : 'true';
  const given = [...model.declarations, ...premises].join('\n');
  const claim = `(and (= ${any(trapsBefore)} ${any(trapsAfter)}) (or ${any(trapsBefore)} ${sameResult}))`;
  const answer = solve(`${given}\n(assert (not ${claim}))`, 'arithmetic', EFFORT);
  if (answer.kind === 'unknown') return 'Z3 ran out of steps';
  if (answer.kind === 'sat') {
    const values = [...answer.model].filter(([name]) => /^[a-z]$/.test(name));
    return `wrong for ${values.map(([name, bits]) => `${name} = ${/^#b0+$/.test(bits) ? 'null' : bits}`).join(', ')}`;
  }
  return solve(given, 'arithmetic', EFFORT).kind === 'sat' ? undefined : 'its conditions can never hold';
}

const FALSE_RULES = [
  'cast(x, T) => x',
  'cast(x, T) => nonNull(x) if typed(x, notNull(T)), isNot(x, T)',
  'cast(x, T) => x if checkedLater(x, NON_NULL)',
  'nonNull(cast(x, T)) => cast(x, T)',
  'test(x, T) => !isNull(x) if is(x, orNull(T))',
  'access(x) => nonNull(x) if unused',
  'getU(i31(n)) => n',
  'getS(i31(n)) => n << 1 >>u 1',
  'same(i31(m), i31(n)) => !(m ^ n)',
  'toAny(x) => x',
];

/** The false rules that the model would let through. */
export function checkReferenceModel(): string[] {
  return FALSE_RULES.filter((text) => !proveOfReferences(text)).map((text) => `a false rule was proved: ${text}`);
}
