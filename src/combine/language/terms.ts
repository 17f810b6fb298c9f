/** The typed trees that the matcher runs and the prover proves. */
import { evaluate } from '../../analysis/evaluate.js';
import { type Bits, withImmediate } from '../../wasm/instr.js';
import { type Op, pseudoOp } from '../../wasm/ops.js';
import type { ValType } from '../../wasm/types.js';

interface Literal {
  readonly kind: 'literal';
  readonly type: ValType;
  readonly bits: Bits;
}

/** A lower-case name binds any value, and an upper-case name binds a constant. */
export interface Variable {
  readonly kind: 'value' | 'constant';
  readonly type: ValType;
  readonly name: string;
  readonly slot: number;
  /** In a pattern: bind the negation of the constant that is found. */
  readonly negated: boolean;
}

export interface Application {
  readonly kind: 'op';
  readonly type: ValType;
  readonly op: Op;
  readonly args: readonly Term[];
  /** The lane, the offset or the shuffle mask, as a constant. */
  readonly immediate: Term | undefined;
  /** Has no value variable, so it is computed when the rule fires. */
  readonly isConstant: boolean;
  /** Other ways to write the same idiom. */
  readonly synonyms: readonly Term[] | undefined;
}

export type Term = Literal | Variable | Application;

/** The ops that only rules have. All but `test` are side conditions. */
export const Meta = {
  /** A condition of a branch, select or `eqz`, where all that counts is whether it is zero. */
  test: pseudoOp('test'),
  /** Its operand, an add, sub, mul or shl, does not wrap when read as unsigned, or as signed. */
  fitsU: pseudoOp('fitsU'),
  fitsS: pseudoOp('fitsS'),
  /** Not a signalling NaN. */
  quiet: pseudoOp('quiet'),
  /** `inBounds(address, bytes)`: so many bytes at the address, past the access's offset, are in every memory. */
  inBounds: pseudoOp('inBounds'),
} as const;

const META_OPS: ReadonlySet<Op> = new Set(Object.values(Meta));

export function isConstantTerm(term: Term): boolean {
  return term.kind === 'op' ? term.isConstant : term.kind !== 'value';
}

// Each kind of term is made in one place, with all its fields, so that the matcher meets only three layouts.
export function literal(type: ValType, bits: Bits): Term {
  return { kind: 'literal', type, bits };
}

export function variable(name: string, type: ValType, slot: number, negated = false): Variable {
  return { kind: /^[a-z]/.test(name) ? 'value' : 'constant', type, name, slot, negated };
}

export function apply(
  op: Op,
  type: ValType,
  args: readonly Term[],
  immediate?: Term,
  synonyms?: readonly Term[],
): Application {
  const isConstant = op.width === 0 && !META_OPS.has(op) && args.every(isConstantTerm);
  return { kind: 'op', type, op, args, immediate, isConstant, synonyms };
}

/** The value of a constant term, or undefined if it traps or makes a NaN. */
export function constantOf(term: Term, constants: readonly (Bits | undefined)[]): Bits | undefined {
  if (term.kind === 'literal') return term.bits;
  if (term.kind !== 'op') return constants[term.slot];
  const operands: Bits[] = [];
  for (let at = 0; at < term.args.length; at++) {
    const bits = constantOf(term.args[at], constants);
    if (bits === undefined) return undefined;
    operands.push(bits);
  }
  const bits = term.immediate ? constantOf(term.immediate, constants) : 0;
  return bits === undefined ? undefined : evaluate(withImmediate(term.op, bits), operands);
}

/** The term and all terms inside it. */
export function subterms(root: Term): Term[] {
  const terms = [root];
  for (const term of terms) {
    if (term.kind === 'op') terms.push(...term.args);
    if (term.kind === 'op' && term.immediate) terms.push(term.immediate);
  }
  return terms;
}
