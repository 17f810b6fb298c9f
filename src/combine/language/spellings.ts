/**
 * The other ways to write a pattern, so that a rule is written once.
 *
 *   sel(x <u y, a, b + 1)   also matches   sel(y >u x, …),  sel(x >=u y, b + 1, a),  sel(…, b - -1)
 */
import type { Bits } from '../../wasm/instr.js';
import { O, type Op, op as opNamed } from '../../wasm/ops.js';
import { type Application, apply, isConstantTerm, literal, type Term, variable } from './terms.js';

/** The op that takes the operands the other way round. Which NaN a float op passes on is the engine's choice. */
export function swappedOp(op: Op): Op | undefined {
  if (op.swapped) return op.swapped;
  const { shape, verb } = op;
  return shape?.isFloat && (verb === 'add' || verb === 'mul' || verb === 'min' || verb === 'max') ? op : undefined;
}

const SUMS = ['i32.add', 'i32.sub', 'i64.add', 'i64.sub'].map(opNamed);

/** Pairs the scalar integer add and sub, which stand in for each other with a negated constant. */
export function oppositeSum(op: Op): Op | undefined {
  const position = SUMS.indexOf(op);
  return position === -1 ? undefined : SUMS[position ^ 1];
}

export function negate(bits: Bits): Bits {
  return typeof bits === 'number' ? -bits | 0 : BigInt.asIntN(64, -bits);
}

function opposite(condition: Term): Term | undefined {
  if (condition.kind !== 'op') return undefined;
  if (condition.op === O.i32Eqz) return condition.args[0];
  return condition.op.negated && apply(condition.op.negated, condition.type, condition.args);
}

/** The combiner keeps constants on the right, so no form has one on the left. */
function reorderings(term: Application): Application[] {
  const { op, type, args } = term;
  const [a, b, condition] = args;
  const swapped = swappedOp(op);
  const subtraction = oppositeSum(op);
  const otherwise = op === O.select && opposite(condition);
  if (otherwise) return [term, apply(op, type, [b, a, otherwise])];
  if (!swapped || a === b) return [term];
  if (isConstantTerm(a)) return reorderings(apply(swapped, type, [b, a]));
  if (!isConstantTerm(b)) return [term, apply(swapped, type, [b, a])];
  if (!subtraction || b.kind === 'op') return [term];
  const negated = b.kind === 'literal' ? literal(b.type, negate(b.bits)) : variable(b.name, b.type, b.slot, true);
  return [term, apply(subtraction, type, [a, negated])];
}

/** The forms that differ from `term` at its root. */
export function rootSpellings(term: Application): Application[] {
  return term.synonyms ? ([term, ...term.synonyms] as Application[]).flatMap(reorderings) : reorderings(term);
}

/** Each way to apply the op of `term` to one choice for each operand. */
export function combinations({ op, type, immediate }: Application, choices: readonly Term[][]): Application[] {
  let lists: Term[][] = [[]];
  for (const options of choices) {
    const longer: Term[][] = [];
    for (const chosen of lists) for (const option of options) longer.push([...chosen, option]);
    lists = longer;
  }
  return lists.map((args) => apply(op, type, args, immediate));
}

const known = new WeakMap<Term, Application[]>();

/** All the ways to write a term, or only those with `rootOp` at their root. */
export function spellings(term: Term, rootOp?: Op): Term[] {
  if (term.kind !== 'op') return [term];
  let found = known.get(term);
  if (!found) {
    found = [];
    for (const root of rootSpellings(term)) {
      const choices = root.args.map((arg) => spellings(arg));
      found.push(...combinations(root, choices));
    }
    known.set(term, found);
  }
  return rootOp ? found.filter(({ op }) => op === rootOp) : found;
}
