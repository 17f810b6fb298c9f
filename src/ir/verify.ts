import { Effect } from '../wasm/effects.js';
import { VOID } from '../wasm/types.js';
import { Dominators } from './dominators.js';
import { isExceptional, throwsToHandler } from './edges.js';
import { type Block, type Edge, type Func, Ir, isPinned, type Value } from './ir.js';
import { printValue } from './print.js';
import { operandTypes, resultType } from './typing.js';

function check(holds: boolean, where: Value, problem: string): void {
  if (!holds) throw new Error(`invalid IR in b${where.block?.id} at "${printValue(where)}": ${problem}`);
}

function assertTypes(func: Func, value: Value): void {
  const expected = operandTypes(func, value);
  check(expected.length === value.args.length, value, 'wrong number of operands');
  value.args.forEach(({ type }, position) => {
    check(func.types.matches(type, expected[position]), value, `operand ${position} has the wrong type`);
  });
  if (isPinned(value) || value.type === VOID) return;
  check(func.types.matches(resultType(func, value.instr, value.args), value.type), value, 'wrong result type');
}

function assertEdges(block: Block, dominators: Dominators): void {
  const { terminator, succs } = block;
  const { op, instr } = terminator;
  const cases = op === Ir.switch ? new Set([instr.index, ...instr.list]).size : [Ir.jump, Ir.branch].indexOf(op) + 1;
  const ordinary = op.ends ? cases : 1;
  const isInPlace = (edge: Edge, at: number): boolean => isExceptional(edge) === at >= ordinary;
  check(succs.length >= ordinary && succs.every(isInPlace), terminator, 'wrong number of successors');
  check(throwsToHandler(block) ? (op.effects & Effect.throws) !== 0 : op.ends, terminator, 'it cannot end a block');
  for (const edge of succs) {
    check(edge.from === block && edge.to.preds[edge.slot] === edge, terminator, 'its target does not list the edge');
    const forward = dominators.rank[edge.to.id] > dominators.rank[block.id];
    check(forward || dominators.dominates(edge.to, block), terminator, 'a loop has a second entry');
    check(forward || !isExceptional(edge), terminator, 'a handler heads a loop');
  }
  for (const { from } of block.preds) check(dominators.rank[from.id] !== -1, terminator, 'unreachable predecessor');
}

function assertReceivable(value: Value, { handler, preds }: Block): void {
  const followsCall = preds.length === 1 && !preds[0].from.terminator.op.ends;
  const leads = !value.prev || value.prev.op === Ir.received;
  check(leads && (followsCall || handler !== undefined), value, 'nothing hands it over');
}

/** Throws unless the function is well-typed SSA over a reducible graph, with exact use lists. */
export function assertValid(func: Func): void {
  const dominators = new Dominators(func);
  check(dominators.order.length === func.blocks.length, func.entry.terminator, 'a block is unreachable');
  check(func.entry.preds.length === 0, func.entry.terminator, 'the entry has a predecessor');
  const uses = new Int32Array(func.valueCount);
  const defined = new Uint8Array(func.valueCount);
  const values = [...func.params];
  for (const block of dominators.order) {
    assertEdges(block, dominators);
    for (const value of [...block.phis, ...block.instructions(), block.terminator]) {
      check(value.block === block, value, 'it does not know its block');
      assertTypes(func, value);
      if (value.op === Ir.received) assertReceivable(value, block);
      value.args.forEach((arg, position) => {
        uses[arg.id]++;
        if (arg.isConstant || arg.op === Ir.param) return;
        const isPhi = value.op === Ir.phi;
        const reaches = arg.block && dominators.dominates(arg.block, isPhi ? block.preds[position].from : block);
        check(Boolean(reaches && (isPhi || defined[arg.id])), value, `v${arg.id} does not dominate it`);
      });
      defined[value.id] = 1;
      values.push(value);
    }
  }
  for (const value of values) check(uses[value.id] === value.users.length, value, 'its list of users is stale');
}
