/**
 * Joins the arms of a branch that end in the same instruction, and differ in one of its operands. That instruction runs
 * on either path, so it may trap or write, unlike those that `if-to-select` moves.
 *
 *   branch c, b1, b2   b1: jump b3(x / y)   b2: jump b3(x / z)   →   jump b3(x / select(y, z, c))
 */
import { reversePostorder } from '../ir/dominators.js';
import { edgeArgs, keepOnly } from '../ir/edges.js';
import { type Block, type Func, Ir, isPinned, type Value } from '../ir/ir.js';
import { Effect } from '../wasm/effects.js';
import { plain, sameInstr } from '../wasm/instr.js';
import { O } from '../wasm/ops.js';
import { isRef } from '../wasm/types.js';
import { speculable } from './speculation.js';

/** What the arms compute before their last instruction will run every time, so together they may have only this much. */
const MAX_SPECULATED = 4;

function resultsOf({ terminator, succs }: Block): readonly Value[] {
  return terminator.op === Ir.jump ? edgeArgs(succs[0]) : terminator.args;
}

/** Whether the arms go on to one place with the same values, apart from those of their last instructions. */
function endAlike(yes: Block, no: Block): boolean {
  const { op, prev } = yes.terminator;
  if (op !== no.terminator.op || (op !== Ir.jump && op !== O.return && op !== O.unreachable)) return false;
  if (yes.succs[0]?.to !== no.succs[0]?.to) return false;
  const others = resultsOf(no);
  return resultsOf(yes).every((result, at) => others[at] === (result === prev ? no.terminator.prev : result));
}

function merge(func: Func, block: Block, forSpeed: boolean): boolean {
  const { terminator, succs } = block;
  if (terminator.op !== Ir.branch) return false;
  const [yes, no] = [succs[0].to, succs[1].to];
  const [a, b] = [yes.terminator.prev, no.terminator.prev];
  if (!a || !b || a.op.effects === 0 || isPinned(a) || a.type !== b.type || !sameInstr(a.instr, b.instr)) return false;
  const differing = [...a.args.keys()].filter((at) => a.args[at] !== b.args[at]);
  if (differing.length !== 1 || !endAlike(yes, no)) return false;
  const [position] = differing;
  const choices = [a.args[position], b.args[position]];
  if (isRef(choices[0].type)) return false;
  // Engines make a division, a copy or a fill much faster when they can see its constant.
  const isPlain = a.op.width > 0 || a.op === O.call;
  if (!isPlain && choices.some(({ isConstant }) => isConstant) && (forSpeed || !a.op.shape)) return false;
  const first = speculable(yes, MAX_SPECULATED, a);
  const second = first && speculable(no, MAX_SPECULATED - first.length, b);
  if (!first || !second) return false;

  for (const value of [...first, ...second]) value.moveBefore(terminator);
  a.setArg(position, func.insert(terminator, plain(O.select), choices[0].type, [...choices, terminator.args[0]]));
  // That the first cannot trap may have been shown for its own operand only.
  a.effects |= b.effects | (a.op.effects & Effect.traps);
  keepOnly(func, succs[0]);
  return true;
}

/** Returns whether anything changed. */
export function mergeArms(func: Func, forSpeed: boolean): boolean {
  let changed = false;
  for (const block of reversePostorder(func).reverse()) changed = merge(func, block, forSpeed) || changed;
  return changed;
}
