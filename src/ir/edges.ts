/** Changes to the control-flow graph that keep phis in step with their edges. */
import { plain } from '../wasm/instr.js';
import { type Block, type Edge, type Func, Ir, removeUnordered, type Value } from './ir.js';

function attach(edge: Edge, to: Block, args: readonly Value[]): void {
  edge.to = to;
  edge.slot = to.preds.push(edge) - 1;
  for (let at = 0; at < args.length; at++) to.phis[at].addArg(args[at]);
}

/** Takes an edge out of its target. The caller takes it out of `from.succs`. */
export function detach({ to, slot }: Edge): void {
  for (const phi of to.phis) phi.removeArg(slot);
  removeUnordered(to.preds, slot);
  if (slot < to.preds.length) to.preds[slot].slot = slot;
}

/** Adds a successor. `args` has a value for each phi of the target. */
export function connect(from: Block, to: Block, args: readonly Value[] = []): Edge {
  const edge: Edge = { from, to, slot: 0, isLikely: false };
  from.succs.push(edge);
  attach(edge, to, args);
  return edge;
}

export function redirect(edge: Edge, to: Block, args: readonly Value[] = []): void {
  detach(edge);
  attach(edge, to, args);
}

/** What the phis of its target receive along an edge. */
export function edgeArgs({ to, slot }: Edge): Value[] {
  return to.phis.map((phi) => phi.args[slot]);
}

/** Makes `kept` the only way out of its block. Blocks may become unreachable. */
export function keepOnly(func: Func, kept: Edge): void {
  const block = kept.from;
  for (const edge of block.succs) if (edge !== kept) detach(edge);
  block.succs = [kept];
  func.rewrite(block.terminator, plain(Ir.jump), []);
}

/** The edge that a branch or switch takes for a known argument. */
export function edgeTaken(block: Block, argument: number): Edge {
  const { op, instr } = block.terminator;
  return block.succs[op === Ir.branch ? Number(argument === 0) : (instr.list[argument >>> 0] ?? instr.index)];
}

export function isUnconditional(edge: Edge): boolean {
  return edge.from.terminator.op === Ir.jump;
}

export function isExceptional({ to }: Edge): boolean {
  return to.handler !== undefined;
}

/** Whether the block's terminator can throw to a handler. */
export function throwsToHandler({ succs }: Block): boolean {
  return succs.length > 0 && isExceptional(succs[succs.length - 1]);
}

/** The value as a predecessor of `edge.to` sees it along that edge. */
export function translate(value: Value, { to, slot }: Edge): Value {
  return value.op === Ir.phi && value.block === to ? value.args[slot] : value;
}

/** Whether two edges lead to one block with the same values for its phis. */
export function sameDestination(a: Edge, b: Edge): boolean {
  return a.to === b.to && a.to.phis.every(({ args }) => args[a.slot] === args[b.slot]);
}
