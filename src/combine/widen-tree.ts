/**
 * Evaluates an i32 tree in i64, where its leaves are the low halves of i64 values. This is the reverse of the rules
 * that move a wrap into arithmetic. The high half comes out different, so the caller wraps the result.
 *
 *   (wrap x + 5) * wrap y   →   (x + 5) * y
 */
import type { Func } from '../ir/ir.js';
import { plain } from '../wasm/instr.js';
import { O, type Op } from '../wasm/ops.js';
import { I64 } from '../wasm/types.js';
import { type Node, Tentative, tentative } from './tentative.js';

const MAX_DEPTH = 6;
/** The ops whose low half depends only on the low halves of their operands. */
const CARRY_UPWARDS = new Set(['add', 'sub', 'mul', 'and', 'or', 'xor', 'shl']);

export const isExtension = (what: Op): boolean => what === O.i64ExtendU || what === O.i64ExtendS;

/** Undefined if no wrap would go. */
function widened(func: Func, node: Node, depth: number): Node | undefined {
  const { op: what, args } = node;
  if (what === O.i32Wrap) return args[0];
  if (depth === MAX_DEPTH || node instanceof Tentative || node.users.length > 1) return undefined;
  if (what !== O.select && !CARRY_UPWARDS.has(what.verb)) return undefined;
  const { verb } = what;
  // The two widths take a count modulo different numbers.
  if (verb === 'shl' && !(args[1].isConstant && (args[1].instr.constant as number) >>> 0 < 32)) return undefined;
  const wide = args.slice(0, 2).map((arg) => widened(func, arg, depth + 1));
  if (!wide[0] && !wide[1]) return undefined;
  const operands = wide.map(
    (each, at) => each ?? tentative(func, plain(args[at].isConstant ? O.i64ExtendS : O.i64ExtendU), I64, [args[at]]),
  );
  return what === O.select
    ? new Tentative(node.instr, I64, [...operands, args[2]])
    : tentative(func, plain(what.atOtherWidth as Op), I64, operands);
}

/** An i64 whose low half is the operand of the extension. */
export function widenTree(func: Func, extension: Node): Node | undefined {
  const [tree] = extension.args;
  return tree.op === O.i32Wrap ? undefined : widened(func, tree, 0);
}
