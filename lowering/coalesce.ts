/**
 * Gives a phi and its arguments one variable wherever their lives do not overlap, so that no copy is needed.
 *
 *   loop(i): j = i + 1; jump loop(j)   →   loop: i = i + 1; jump loop
 */
import type { Budget } from '../src/ir/budget.js';
import type { Dominators } from '../src/ir/dominators.js';
import { type Block, type Func, Ir, type Value } from '../src/ir/ir.js';
import { BLOCK_END, BLOCK_START, TERMINATOR, Variable } from './variable.js';

export interface Coalesced {
  /** For phis and their arguments. Every other value has a variable to itself. */
  variables: Map<Value, Variable>;
  /** For each value, the blocks that it leaves alive only because a phi of a successor reads it. */
  endsAtPhi: Map<Value, Set<Block>>;
}

function numberPoints(func: Func): Int32Array {
  const points = new Int32Array(func.valueCount);
  for (const block of func.blocks) {
    let point = BLOCK_START;
    for (let value = block.first; value.next; value = value.next) points[value.id] = ++point;
    points[block.terminator.id] = TERMINATOR;
  }
  return points;
}

/** Finds where a value is alive by walking back from its readers to its definition. */
function lifeOf(value: Value, home: Block, phiReads: Block[], points: Int32Array): [Variable, Set<Block>] {
  const ends = new Map<Block, number>([[home, points[value.id] + 1]]);
  const passesThrough = new Set<Block>();
  const work: Block[] = [];
  const read = (block: Block, point: number): void => {
    const end = ends.get(block);
    if (end === undefined) work.push(block);
    if (end === undefined || end < point) ends.set(block, point);
  };
  for (const user of value.users) if (user.op !== Ir.phi) read(user.block as Block, points[user.id]);
  const onlyForPhi = new Set(phiReads.filter((block) => !block.terminator.args.includes(value)));
  for (const block of phiReads) read(block, BLOCK_END);
  for (let block = work.pop(); block; block = work.pop()) {
    for (const { from } of block.preds) {
      if (onlyForPhi.has(from)) passesThrough.add(from);
      read(from, BLOCK_END);
    }
  }
  for (const block of passesThrough) onlyForPhi.delete(block);
  const variable = new Variable();
  for (const [block, end] of ends) variable.occupy(block, block === home ? points[value.id] : BLOCK_START, end);
  return [variable, onlyForPhi];
}

interface Affinity {
  phi: Value;
  arg: Value;
  /** Roughly the bytes of copies that are saved if the two share a variable. */
  weight: number;
}

function affinitiesOf(phi: Value, dominators: Dominators): Affinity[] {
  const block = phi.block as Block;
  const byArg = new Map<Value, Affinity>();
  phi.args.forEach((arg, slot) => {
    if (arg.isConstant || arg === phi) return;
    const { from } = block.preds[slot];
    const affinity = byArg.get(arg) ?? { phi, arg, weight: 0 };
    byArg.set(arg, affinity);
    // A value that only this phi reads can often be computed right at the copy, which then costs nothing.
    const computedAtCopy = arg.users.length === 1 && arg.block === from && arg.op !== Ir.phi;
    affinity.weight += (computedAtCopy ? 2 : 4) + (dominators.dominates(block, from) ? 3 : 0);
  });
  return [...byArg.values()];
}

export function coalesce(func: Func, dominators: Dominators, budget: Budget): Coalesced {
  const phis = dominators.order.flatMap((block) => block.phis);
  const phiReads = new Map<Value, Block[]>(phis.map((phi) => [phi, []]));
  for (const { args, block } of phis) {
    args.forEach((arg, slot) => {
      if (arg.isConstant) return;
      if (!phiReads.has(arg)) phiReads.set(arg, []);
      phiReads.get(arg)?.push((block as Block).preds[slot].from);
    });
  }

  const points = numberPoints(func);
  const result: Coalesced = { variables: new Map(), endsAtPhi: new Map() };
  for (const [value, reads] of phiReads) {
    const [variable, onlyForPhi] = lifeOf(value, value.block ?? func.entry, reads, points);
    budget.spend(variable.blockCount);
    result.variables.set(value, variable);
    result.endsAtPhi.set(value, onlyForPhi);
  }

  const leaderOf = (value: Value): Variable => (result.variables.get(value) as Variable).leader;
  const affinities = phis.flatMap((phi) => affinitiesOf(phi, dominators));
  if (process.env.REV) affinities.reverse();
  for (const { phi, arg } of affinities.sort((a, b) => b.weight - a.weight)) {
    if (leaderOf(phi) !== leaderOf(arg)) leaderOf(phi).tryMerge(leaderOf(arg));
  }
  for (const value of result.variables.keys()) result.variables.set(value, leaderOf(value));
  return result;
}
