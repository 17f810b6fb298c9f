/** Arithmetic drawn from the op table, with the NaNs that it makes kept out of sight. */
import { instr } from '#src/wasm/instr.js';
import { O, OPS, type Op } from '#src/wasm/ops.js';
import { I32, I64, NUMBER_TYPES, V128, type ValType } from '#src/wasm/types.js';
import { get, i32, named, type Part, type Tree, tee, value, zero } from '../tree.js';
import { expression, operands } from './expressions.js';
import { referenceTest } from './references.js';
import type { Scope } from './scope.js';

const NUMBERS = Object.values(NUMBER_TYPES);
const MAKES_NANS = /^f.*\.(add|sub|mul|div|min|max|sqrt|ceil|floor|trunc|nearest|demote|promote)/;
const COMPARES = /^f.*\.(eq|ne|lt|gt|le|ge)$/;
const COMMON = /^i(32|64)\.(add|sub|mul|and|or|xor|sh|eqz|wrap|extend_)/;

const ARITHMETIC = OPS.filter(
  ({ signature, immediate, name, feature }) =>
    signature?.results.length === 1 &&
    signature.params.length > 0 &&
    [...signature.params, ...signature.results].every((type) => NUMBERS.includes(type)) &&
    (immediate === 'none' || immediate === 'lane' || name === 'i8x16.shuffle') &&
    feature !== 'relaxed-simd',
).flatMap((each) => (COMMON.test(each.name) ? [each, each, each] : [each]));

const BY_RESULT = new Map(NUMBERS.map((type) => [type, ARITHMETIC.filter((op) => op.signature?.results[0] === type)]));

const shapeOf = (op: Op): string => op.name.split('.')[0];

/** The float shape in which `op` cannot tell one NaN operand from another, when its own user cannot in `blind`. */
export function blindShape(op: Op, blind: string | undefined): string | undefined {
  if (/\.(abs|neg)$/.test(op.name)) return blind === shapeOf(op) ? blind : undefined;
  if (!MAKES_NANS.test(op.name) && !COMPARES.test(op.name) && !op.name.includes('.trunc_')) return undefined;
  return /_(f\d\d(x\d)?)/.exec(op.name)?.[1] ?? shapeOf(op);
}

/** Turns each NaN on top of the stack into zero. */
function withoutNaNs(scope: Scope, type: ValType, shape: string): Part[] {
  const local = scope.scratch(type);
  const isNumber = [get(local), get(local), named(`${shape}.eq`)];
  return [tee(local), zero(type), ...isNumber, named(type === V128 ? 'v128.bitselect' : 'select')];
}

function withImmediates({ random }: Scope, op: Op): Part {
  if (op.immediate === 'lane') return instr(op, 0, 0, 0, random.below(Number(/x(\d+)/.exec(op.name)?.[1])));
  if (op.immediate === 'none') return instr(op);
  const [run, first] = [random.pick([1, 4, 8, 16]), random.pick([0, 0, 16])];
  let lanes = 0n;
  for (let at = 0; at < 16; at += run) {
    const from = random.percent(40) ? first + at : random.below(32 / run) * run;
    for (let byte = 0; byte < run; byte++) lanes |= BigInt(from + byte) << BigInt(8 * (at + byte));
  }
  return instr(op, 0, 0, lanes);
}

export function applied(scope: Scope, op: Op, type: ValType, args: Part[], blind: string | undefined): Tree {
  const showsNaNs = MAKES_NANS.test(op.name) && blind !== shapeOf(op);
  return value(type, ...args, withImmediates(scope, op), ...(showsNaNs ? withoutNaNs(scope, type, shapeOf(op)) : []));
}

function pickOp(scope: Scope, type: ValType, blind: string | undefined): Op {
  for (;;) {
    const op = scope.random.pick(BY_RESULT.get(type) ?? []);
    const familiar = op.signature?.params.every((param) => scope.world.types.includes(param));
    const unlikely = !familiar || op.name.includes('.trunc_f') || (blind && blind !== shapeOf(op));
    if (scope.has(op.feature) && (!unlikely || scope.random.percent(10))) return op;
  }
}

export function arithmetic(scope: Scope, type: ValType, depth: number, blind?: string): Tree {
  const op = pickOp(scope, type, blind);
  const params = op.signature?.params ?? [];
  const parts = operands(scope, params, depth - 1, blindShape(op, blind));
  if (params.length === 2 && scope.random.percent(35)) parts[1] = scope.constant(params[1]);
  if (/\.(div|rem)_/.test(op.name) && scope.random.percent(70)) {
    parts.push(...(type === I64 ? [instr(O.i64Const, 0, 0, 1n), named('i64.or')] : [i32(1), named('i32.or')]));
  }
  return applied(scope, op, type, parts, blind);
}

/** An i32 that changes from one use to the next, since it counts in a global. It is 1 one time in `2 ** bits`, or else 0. */
export function inTurn({ world, random }: Scope, bits: number): Tree {
  const counter = named('global.get', world.hostWrittenGlobal);
  const count = [counter, i32(1), named('i32.add'), named('global.set', world.hostWrittenGlobal)];
  // Multiplying scatters the counts, so that two uses in one call do not keep in step.
  const scattered = [counter, i32(random.int32() | 0x40000001), named('i32.mul'), i32(32 - bits), named('i32.shr_u')];
  return value(I32, ...count, ...scattered, named('i32.eqz'));
}

const RELATIONS = ['eq', 'ne', 'lt_s', 'lt_u', 'gt_s', 'gt_u', 'le_s', 'le_u', 'ge_s', 'ge_u'];

/** An i32 that is about as often zero as not, and often says something of a local that is tested elsewhere too. */
export function condition(scope: Scope): Tree {
  const { random } = scope;
  const relation = (type = 'i32'): Part => named(`${type}.${random.pick(RELATIONS)}`);
  const flag = (): Part => get(random.pick(scope.flags));
  const bound = (local: number): Tree => value(I32, get(local), scope.constant(I32), relation());
  const local = scope.variable(I32);
  return random.choose(
    [3, () => bound(local)],
    [2, () => value(I32, get(local))],
    [3, () => value(I32, flag())],
    [2, () => value(I32, flag(), i32(random.below(3)), relation())],
    [2, () => value(I32, condition(scope), named('i32.eqz'))],
    [1, () => value(I32, bound(local), bound(local), named(random.pick(['i32.and', 'i32.or'])))],
    [1, () => value(I32, expression(scope, I32, 1), i32(1 << random.below(3)), named('i32.and'))],
    [3, () => value(I32, ...operands(scope, [I32, I32], 1), relation())],
    [scope.world.types.includes(I64) && 2, () => value(I32, ...operands(scope, [I64, I64], 1), relation('i64'))],
    [3, () => expression(scope, I32, 2)],
    [scope.has('gc') && 3, () => referenceTest(scope)],
  );
}
