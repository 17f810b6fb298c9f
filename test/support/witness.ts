/** Finds inputs that meet a rule's conditions, and writes a function in which its pattern stands. */
import { exactly } from '#src/analysis/fact.js';
import { constantBits, fromLanes, SHAPES, type Shape, shapeOfType, unsignedBits } from '#src/analysis/shapes.js';
import { cannotWrap } from '#src/analysis/transfer.js';
import type { Instance } from '#src/combine/language/rule.js';
import { negate, spellings } from '#src/combine/language/spellings.js';
import { constantOf, isConstantTerm, Meta, subterms, type Term, type Variable } from '#src/combine/language/terms.js';
import { type Bits, constInstr, type Instr, instr, plain } from '#src/wasm/instr.js';
import { O, op } from '#src/wasm/ops.js';
import { I32, I64, typeName, V128, VOID } from '#src/wasm/types.js';
import type { Random } from '../fuzz/random.js';
import type { Runnable } from './engine.js';
import { sample } from './samples.js';

const TRIES = 400;

export const shapeIn = ({ shape }: Instance, type: number): Shape =>
  type === V128 && shape.lanes > 1 ? shape : shapeOfType(type);

function holds(condition: Term, values: Bits[]): boolean {
  if (condition.kind !== 'op' || condition.op === Meta.quiet) return true;
  const bitsOf = (term: Term): bigint => unsignedBits(term.type, constantOf(term, values) as Bits);
  if (condition.op === Meta.inBounds) return bitsOf(condition.args[0]) < 0x1000n;
  if (condition.op !== Meta.fitsS && condition.op !== Meta.fitsU) return Boolean(constantOf(condition, values));
  const [operation] = condition.args;
  const [a, b] = operation.args.map((arg) => exactly(shapeOfType(arg.type), bitsOf(arg)));
  return cannotWrap(operation.op.verb, a, b, condition.op === Meta.fitsS);
}

export function meets({ conditions }: Instance, values: Bits[]): boolean {
  return conditions.every((condition) => holds(condition, values));
}

/** A value for each variable, by slot, with which the conditions hold. */
export function satisfying(instance: Instance, random: Random): Bits[] | undefined {
  const { variables, derived, pattern } = instance;
  const owners = new Map(subterms(pattern).map((term) => [term.immediate, term.op]));
  const pick = (variable: Variable): bigint => {
    const owner = owners.get(variable);
    if (!owner) return sample(random, shapeIn(instance, variable.type));
    if (owner.width > 0) return BigInt(random.below(200));
    if (owner.immediate === 'lane') return BigInt(random.below(owner.shape.lanes));
    const start = random.pick([0, 0, 4, 12]);
    return fromLanes(SHAPES.i8x16, (lane) => BigInt(start + lane));
  };
  for (let tries = 0; tries < TRIES; tries++) {
    const values = variables.map((variable) => constantBits(variable.type, pick(variable)));
    for (const { variable, value } of derived) values[variable.slot] = constantOf(value, values);
    if (!values.includes(undefined) && meets(instance, values)) return values;
  }
  return undefined;
}

/** Stack code for a term. `operand` gives the code of a value variable. */
export function codeOf(term: Term, values: Bits[], operand: (variable: Variable) => Instr[]): Instr[] {
  if (term.kind === 'value') return operand(term);
  if (isConstantTerm(term)) {
    const bits = constantOf(term, values) as Bits;
    return [constInstr(term.type, term.negated ? negate(bits) : bits)];
  }
  const operands = term.args.flatMap((arg) => codeOf(arg, values, operand));
  if (term.op === Meta.test) return [constInstr(I32, 77), constInstr(I32, 1234), ...operands, plain(O.select)];
  const bits = term.immediate ? constantOf(term.immediate, values) : 0;
  return [...operands, term.op.immediate === 'lane' ? instr(term.op, 0, 0, 0, bits) : instr(term.op, 0, 0, bits)];
}

interface Witness extends Runnable {
  /** Random arguments that reach the pattern. */
  args(): bigint[];
}

/** Ways to make an operand of a parameter: as it is, computed, constant, or under something that a rule can absorb. */
function disguises(variable: Variable, shape: Shape, bits: Bits): Instr[][] {
  const { type, slot } = variable;
  const get = instr(O.localGet, slot);
  const own = (verb: string): Instr[] => [plain(op(`${shape.name}.${verb}`))];
  const negated =
    shape.isFloat || shape.lanes > 1
      ? [get, ...own('neg')]
      : [constInstr(type, constantBits(type, 0n)), get, ...own('sub')];
  const named = (...names: string[]): Instr[] => names.map((name) => plain(op(name)));
  const casts = {
    [I32]: [
      get,
      ...named('f32.convert_i32_s', 'i64.trunc_sat_f32_s', 'i32.wrap_i64'),
      constInstr(I32, 63),
      ...named('i32.and'),
    ],
    [I64]: [get, ...named('i32.wrap_i64', 'i32.clz', 'i64.extend_i32_u')],
  };
  const computed = [get, get, ...own(shape.isFloat ? 'div' : shape.bits === 8 ? 'add' : 'mul')];
  return [computed, [constInstr(type, bits)], negated, casts[type] ?? [get]];
}

/** What the conditions need to know of an integer, a branch around the pattern tells: all its bits but a few. */
export function witnessOf(instance: Instance, random: Random, isPlain: boolean): Witness | undefined {
  const { variables, conditions, used } = instance;
  const values = satisfying(instance, random);
  if (!values) return undefined;
  const pattern = random.pick(spellings(instance.pattern));
  const asked = new Set(conditions.flatMap(subterms).filter(({ kind }) => kind === 'value'));
  const code: Instr[] = [];
  const operands = new Map<number, Instr[]>();
  const argument = variables.map((variable) => {
    const { type, slot } = variable;
    const shape = shapeIn(instance, type);
    const get = instr(O.localGet, slot);
    const forms = disguises(variable, shape, values[slot]);
    const isGuarded = asked.has(variable) && !shape.isFloat;
    operands.set(
      slot,
      asked.has(variable) && shape.isFloat
        ? forms[0]
        : isGuarded || isPlain || random.percent(40)
          ? [get]
          : random.pick(forms),
    );
    if (!isGuarded) return () => sample(random, shape);
    const free = [0, 1, 2, 3]
      .map(() => sample(random, shape))
      .reduce((bits, more) => {
        const extremes = [0n, -1n].map(
          (fill) => (unsignedBits(type, values[slot]) & ~(bits | more)) | (fill & (bits | more)),
        );
        const stillHolds = (extreme: bigint) => meets(instance, values.with(slot, constantBits(type, extreme)));
        return extremes.every(stillHolds) ? bits | more : bits;
      }, 0n);
    const fixed = unsignedBits(type, values[slot]) & ~free;
    const [mask, wanted] = [~free, fixed].map((bits) => constInstr(type, constantBits(type, bits)));
    code.push(get, mask, plain(op(`${shape.name}.and`)), wanted, plain(op(`${shape.name}.ne`)));
    code.push(instr(O.if, VOID), plain(O.unreachable), plain(O.end));
    return () => fixed | (sample(random, shape) & free);
  });
  code.push(...codeOf(pattern, values, ({ slot }) => operands.get(slot)));
  if (used) {
    const [xor, and] = ['xor', 'and'].map((verb) => plain(op(`${typeName(used.type)}.${verb}`)));
    code.push(instr(O.localGet, used.slot), xor, constInstr(used.type, values[used.slot]), and);
  }
  return {
    signature: { params: variables.map(({ type }) => type), results: pattern.type === VOID ? [] : [pattern.type] },
    body: { locals: [], code: [...code, plain(O.end)] },
    args: () => argument.map((next) => next()),
  };
}
