/** Fits the pattern of a rule for references to an instruction. */
import { accessedBy, askedType, trapsOnlyOnNull } from '../../analysis/references.js';
import type { Func, Value } from '../../ir/ir.js';
import { O, type Op, op } from '../../wasm/ops.js';
import { isRef, type ValType, VOID } from '../../wasm/types.js';
import { isNumber, parseRule, type RuleSyntax, type Syntax } from '../language/syntax.js';
import { REFERENCE_RULES } from '../rules/reference.js';

export interface ReferenceRule extends RuleSyntax {
  readonly name: string;
}

export interface Bindings {
  readonly values: Map<string, Value>;
  readonly types: Map<string, ValType>;
  /** The instructions below the root that the pattern stands for. */
  readonly inner: Value[];
}

/** The words of the rules that stand for instructions. One with several stands for all of them. */
export const WORDS: Readonly<Record<string, readonly Op[]>> = {
  cast: [O.refCast, O.refCastNull],
  test: [O.refTest, O.refTestNull],
  nonNull: [O.refAsNonNull],
  isNull: [O.refIsNull],
  same: [O.refEq],
  null: [O.refNull],
  sel: [O.select],
  i31: [op('ref.i31')],
  getS: [op('i31.get_s')],
  getU: [op('i31.get_u')],
  toAny: [op('any.convert_extern')],
  toExtern: [op('extern.convert_any')],
};

/** The operands of a value as `word` lists them, or undefined if it is no such instruction. */
function operandsAs(word: string, value: Value): readonly Value[] | undefined {
  if (word === 'access' || word === 'read') {
    const accessed = accessedBy(value);
    return accessed && (word === 'access' || (trapsOnlyOnNull(value.op) && value.type !== VOID))
      ? [accessed]
      : undefined;
  }
  if (!WORDS[word].includes(value.op)) return undefined;
  if (word !== 'sel') return value.args;
  return isRef(value.type) ? [value.args[2], value.args[0], value.args[1]] : undefined;
}

function fits(func: Func, pattern: Syntax, value: Value, bindings: Bindings): boolean {
  const { head, args } = pattern;
  if (isNumber(pattern)) return value.op === O.i32Const && value.instr.constant === Number(head);
  if (args.length === 0 && head !== 'null') {
    if (!bindings.values.has(head)) bindings.values.set(head, value);
    return bindings.values.get(head) === value;
  }
  const operands = operandsAs(head, value);
  if (!operands) return false;
  if (!value.isConstant) bindings.inner.push(value);
  if (args.length > operands.length) bindings.types.set(args[1].head, askedType(func.types, value.instr, value.type));
  return operands.every((operand, position) => fits(func, args[position], operand, bindings));
}

/** A first look, at the ops alone. Most attempts end here, before anything is bound. */
function hasOps({ head, args }: Syntax, value: Value): boolean {
  if (args.length === 0 && head !== 'null') return true;
  const operands = operandsAs(head, value);
  if (!operands) return false;
  for (let at = 0; at < operands.length; at++) if (!hasOps(args[at], operands[at])) return false;
  return true;
}

export function matchOf(func: Func, { pattern }: ReferenceRule, value: Value): Bindings | undefined {
  if (!hasOps(pattern, value)) return undefined;
  const bindings: Bindings = { values: new Map(), types: new Map(), inner: [] };
  if (!fits(func, pattern, value, bindings)) return undefined;
  bindings.inner.shift();
  return bindings;
}

let parsed: ReferenceRule[] | undefined;
const byOp: (readonly ReferenceRule[])[] = [];

/** The rules whose root could be this instruction, in the order in which they are tried. */
export function rulesAt(value: Value): readonly ReferenceRule[] {
  parsed ??= Object.entries(REFERENCE_RULES).flatMap(([name, texts]) =>
    texts.map((text) => ({ name, ...parseRule(text) })),
  );
  byOp[value.op.id] ??= parsed.filter(
    ({ pattern: { head } }) => WORDS[head]?.includes(value.op) ?? operandsAs(head, value) !== undefined,
  );
  return byOp[value.op.id];
}
