/**
 * Turns a chain of tests of one value against constants that lie close together into a switch.
 *
 *   branch x == 3, A, next;  next: branch x == 4, B, next2;  …   →   switch x - 3, [A, B, …], rest
 */
import { reversePostorder } from '../ir/dominators.js';
import { connect, detach, edgeArgs } from '../ir/edges.js';
import { type Block, type Edge, type Func, Ir, type Value } from '../ir/ir.js';
import { instr, plain } from '../wasm/instr.js';
import { O, op } from '../wasm/ops.js';
import { I32 } from '../wasm/types.js';

const [EQ, NE] = [op('i32.eq'), op('i32.ne')];
/** A few comparisons are faster than an indirect jump. */
const MIN_CASES = 5;
const MAX_CASES = 4096;
/** A test takes about this many bytes more than its block would, and a table takes one for each entry. */
const MAX_ENTRIES_PER_CASE = 3;

interface Test {
  subject: Value;
  constant: number;
  equal: Edge;
  unequal: Edge;
  /** The block does nothing else. */
  standsAlone: boolean;
}

function testOf({ terminator, succs, first, phis }: Block): Test | undefined {
  if (terminator.op !== Ir.branch) return undefined;
  const [condition] = terminator.args;
  const compares = (condition.op === EQ || condition.op === NE) && condition.args[1].isConstant;
  const [equal, unequal] = compares && condition.op === EQ ? succs : succs.toReversed();
  const isOnlyTheTest =
    first === terminator || (compares && first === condition && first.next === terminator && first.users.length === 1);
  const standsAlone = isOnlyTheTest && phis.length === 0;
  if (!compares) return { subject: condition, constant: 0, equal, unequal, standsAlone };
  return {
    subject: condition.args[0],
    constant: condition.args[1].instr.constant as number,
    equal,
    unequal,
    standsAlone,
  };
}

/** The longest run of tests from this block that fills a table well enough. */
function chainFrom(block: Block): Test[] {
  const tests: Test[] = [];
  let [low, high, length] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY, 0];
  for (let test = testOf(block); test && tests.length < MAX_CASES; ) {
    tests.push(test);
    [low, high] = [Math.min(low, test.constant), Math.max(high, test.constant)];
    if (high - low < tests.length * MAX_ENTRIES_PER_CASE) length = tests.length;
    else if (tests.length > 2 * length + 64) break;
    const next: Test | undefined = test.unequal.to.preds.length === 1 ? testOf(test.unequal.to) : undefined;
    test = next?.standsAlone && next.subject === test.subject ? next : undefined;
  }
  return tests.slice(0, length);
}

function replaceBySwitch(func: Func, block: Block, tests: Test[]): void {
  const lowest = Math.min(...tests.map(({ constant }) => constant));
  // Entries for the values below a small first case are shorter than subtracting it.
  const base = lowest >= 0 && lowest <= 3 ? 0 : lowest;
  const exits = [tests[tests.length - 1].unequal];
  const cases: number[] = new Array(Math.max(...tests.map(({ constant }) => constant)) - base + 1).fill(0);
  for (const { constant, equal } of tests) cases[constant - base] ||= exits.push(equal) - 1;

  const { terminator } = block;
  const [{ subject }] = tests;
  const index =
    base === 0 ? subject : func.insert(terminator, plain(O.i32Sub), I32, [subject, func.constant(I32, base)]);
  const targets = exits.map((edge) => ({ to: edge.to, args: edgeArgs(edge) }));
  for (const edge of block.succs.splice(0)) detach(edge);
  for (const { to, args } of targets) connect(block, to, args);
  func.rewrite(terminator, instr(Ir.switch, 0, 0, 0, 0, cases), [index]);
}

export function formSwitches(func: Func): boolean {
  const replaced = new Set<Block>();
  for (const block of reversePostorder(func)) {
    const tests = replaced.has(block) ? [] : chainFrom(block);
    if (tests.length < MIN_CASES) continue;
    for (const { equal } of tests) replaced.add(equal.from);
    replaceBySwitch(func, block, tests);
  }
  return replaced.size > 0;
}
