/**
 * What the branches of a function say about values.
 *
 *   branch (x <u 10 & y), b1, b2   →   along the edge to b1: x <u 10, and y != 0
 */
import { type Edge, type Func, Ir, type Value } from '../ir/ir.js';
import { OP_IDS, OPS, type Op } from '../wasm/ops.js';
import { isInteger } from './shapes.js';
import { RELATIONS, type Relation } from './transfer.js';

/** Along `edge`, the value stands in `relation` to `other`. With a `mask`, only those bits of it do. */
export interface Guard {
  edge: Edge;
  relation: Relation;
  other: Value;
  mask: Value | undefined;
}

/** These keep every query short, even for the subject of a long chain of tests. */
const MAX_GUARDS_PER_VALUE = 48;
const MAX_CONDITION_DEPTH = 4;

const RELATIONS_BY_OP = new Array<Relation | undefined>(OP_IDS);
for (const { id, shape, verb } of OPS) if (shape && isInteger(shape.type)) RELATIONS_BY_OP[id] = RELATIONS[verb];

/** The relation that an integer comparison tests. */
export function relationOf(op: Op): Relation | undefined {
  return RELATIONS_BY_OP[op.id];
}

/** The guards of each value, by its id. */
export function findGuards(func: Func): (Guard[] | undefined)[] {
  const guards = new Array<Guard[] | undefined>(func.valueCount);

  function record(value: Value, guard: Guard): void {
    if (value.isConstant) return;
    const list = guards[value.id];
    if (!list) guards[value.id] = [guard];
    else if (list.length < MAX_GUARDS_PER_VALUE) list.push(guard);
  }

  function relate(edge: Edge, value: Value, relation: Relation, other: Value): void {
    record(value, { edge, relation, other, mask: undefined });
    if (relation === RELATIONS.eq && value.op.verb === 'and' && value.args[1].isConstant) {
      record(value.args[0], { edge, relation, other, mask: value.args[1] });
    }
  }

  function learn(edge: Edge, value: Value, isTrue: boolean, depth: number): void {
    const { op, args } = value;
    const { verb } = op;
    // A condition that only its branch reads is never asked about.
    if (value.users.length > 1 || verb === 'and') {
      relate(edge, value, isTrue ? RELATIONS.ne : RELATIONS.eq, func.constant(value.type));
    }
    if (depth === MAX_CONDITION_DEPTH) return;
    if (verb === 'eqz') learn(edge, args[0], !isTrue, depth + 1);
    else if (verb === (isTrue ? 'and' : 'or')) for (const arg of args) learn(edge, arg, isTrue, depth + 1);
    else if (relationOf(op)) {
      const holds = isTrue ? op : (op.negated as Op);
      relate(edge, args[0], relationOf(holds) as Relation, args[1]);
      relate(edge, args[1], relationOf(holds.swapped as Op) as Relation, args[0]);
    }
  }

  for (const { terminator, succs } of func.blocks) {
    if (terminator.op !== Ir.branch) continue;
    for (const edge of succs) {
      if (edge.to.preds.length === 1 || edge.to.phis.length > 0) learn(edge, terminator.args[0], edge === succs[0], 0);
    }
  }
  return guards;
}
