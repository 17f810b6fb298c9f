/**
 * Looks for a run on which two functions really differ. It is the same comparison, with made-up constants in the place
 * of symbols, so that it follows one path. A run that reaches a new block is kept, and varied in later runs.
 */
import { Effect } from '../../wasm/effects.js';
import { isNumberConstant } from '../../wasm/ops.js';
import type { Change } from '../change.js';
import type { Block } from '../flow/flow.js';
import { Steps, Undecided } from '../steps.js';
import { MadeUpTerms } from '../terms/made-up.js';
import type { Way } from './branches.js';
import { Invariants } from './loops.js';
import type { Mismatch } from './observe.js';
import { type Pair, Product } from './product.js';
import type { State } from './state.js';

const STEPS_PER_RUN = 20_000;
const EDGE_VALUES = [
  0n,
  0n,
  0n,
  0n,
  1n,
  1n,
  -1n,
  2n,
  8n,
  255n,
  1024n,
  0x7fffffffn,
  -0x80000000n,
  0x3ff8000000000000n,
  0x3fc00000n,
];

class SingleRun extends Product {
  readonly reached: Block[] = [];

  constructor(
    pair: Pair,
    private readonly values: MadeUpTerms,
  ) {
    // With hints, the comparison would cut loops.
    super({ ...pair, left: { ...pair.left, values: 0 } }, values, 'always', new Invariants(false));
  }

  protected override visit(state: State): Mismatch | undefined {
    this.reached.push(state.left.block);
    return state.left.block.stop || state.right.block.stop ? this.stepOver(state) : super.visit(state);
  }

  protected override waysFrom(): Way[] {
    throw new Undecided('a value is not a constant');
  }

  protected override outcomesOf(returns: boolean, mayThrow: boolean): { returns: boolean; throws: boolean } {
    const throws = mayThrow && (!returns || this.values.choose(4) === 3);
    return { returns: returns && !throws, throws };
  }
}

/**
 * A mismatch need not be a difference. Writes of different kinds may change places if neither can trap, and of two traps
 * with no effect between them either may be reported. The comparison follows neither.
 */
function isDifference({ what, state }: Mismatch): boolean {
  const [ours, theirs] = [state.left, state.right].map(({ block }) => block.instr?.op.effects ?? Effect.traps);
  return what !== 'kind of trap' && !(what === 'effects' && ours !== theirs && ((ours | theirs) & Effect.traps) === 0);
}

export function findDifference(pair: Pair, change: Change, budget: number): Mismatch | undefined {
  const written = [...pair.left.constants, ...pair.right.constants].filter(({ op }) => isNumberConstant(op));
  const constants = [...new Set(written.map(({ constant }) => BigInt(constant)))];
  let seed = 1;
  const random = (): number => {
    seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
    return (seed ^ (seed >>> 15)) >>> 0;
  };
  const pool = [EDGE_VALUES, constants.flatMap((value) => [value, value + 1n, value - 1n])];
  const kept: number[][] = [[]];
  const seen = new Set<Block>();
  for (let left = budget; left > 0; ) {
    const choices = [...kept[Math.max(random() % kept.length, random() % kept.length)]];
    for (let changes = 1 + (random() % 3); changes > 0 && choices.length > 0; changes--) {
      choices[Math.max(random() % choices.length, random() % choices.length)] = random();
    }
    if (random() % 4 === 0) choices.length = random() % (choices.length + 1);
    const steps = new Steps(STEPS_PER_RUN);
    let run: SingleRun | undefined;
    try {
      run = new SingleRun(pair, new MadeUpTerms(change, steps, pool, choices, random));
      const mismatch = run.run();
      if (mismatch && isDifference(mismatch)) return mismatch;
    } catch (error) {
      if (!(error instanceof Undecided)) throw error;
    }
    // A function with very many constants uses up a run's steps before it starts.
    if (!run) return undefined;
    left -= STEPS_PER_RUN - steps.left + 50 + (pair.left.size + pair.right.size) / 8;
    const { size } = seen;
    for (const block of run.reached) seen.add(block);
    if (seen.size > size) kept.push(choices);
  }
  return undefined;
}
