import { O, VARYING } from '../wasm/ops.js';
import { signatureOf } from '../wasm/signature.js';
import { I32, isRef, type ValType } from '../wasm/types.js';
import { Dominators } from './dominators.js';
import { type Block, type Func, Ir, type Value } from './ir.js';
import { printValue } from './print.js';

function check(holds: boolean, where: Value, problem: string): void {
  if (!holds) throw new Error(`invalid IR in b${where.block?.id} at "${printValue(where)}": ${problem}`);
}

function expectedOperands(func: Func, value: Value): readonly ValType[] {
  if (value.op === Ir.phi) return (value.block as Block).preds.map(() => value.type);
  if (value.op === Ir.branch || value.op === Ir.switch) return [I32];
  if (value.op === Ir.result) return [VARYING];
  if (value.op === O.return) return func.signature.results;
  if (value.op === O.select) return [value.type, value.type, I32];
  const signature = signatureOf(value.instr, func.module);
  if (signature?.results.length === 1) check(fits(value.type, signature.results[0]), value, 'wrong result type');
  return signature?.params ?? [];
}

function fits(actual: ValType, expected: ValType): boolean {
  return actual === expected || expected === VARYING || (isRef(actual) && isRef(expected));
}

function assertEdges(block: Block, dominators: Dominators): void {
  const { terminator, succs } = block;
  const { op, instr } = terminator;
  const expected = op === Ir.switch ? new Set([instr.index, ...instr.list]).size : [Ir.jump, Ir.branch].indexOf(op) + 1;
  check(op.ends && succs.length === expected, terminator, 'wrong number of successors');
  for (const edge of succs) {
    check(edge.from === block && edge.to.preds[edge.slot] === edge, terminator, 'its target does not list the edge');
    const forward = dominators.rank[edge.to.id] > dominators.rank[block.id];
    check(forward || dominators.dominates(edge.to, block), terminator, 'a loop has a second entry');
  }
  for (const { from } of block.preds) check(dominators.rank[from.id] !== -1, terminator, 'unreachable predecessor');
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
      const expected = expectedOperands(func, value);
      check(value.block === block, value, 'it does not know its block');
      check(expected.length === value.args.length, value, 'wrong number of operands');
      value.args.forEach((arg, position) => {
        check(fits(arg.type, expected[position]), value, `operand ${position} has the wrong type`);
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
