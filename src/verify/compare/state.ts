import type { Facts } from '../prove/facts.js';
import type { Prover } from '../prove/prover.js';
import type { Path, Term } from '../terms/term.js';
import type { Terms } from '../terms/terms.js';
import type { World } from './evaluator.js';
import type { Cursor } from './machine.js';
import { Slots } from './objects.js';

/** Where both sides stand, after the same effects. The left side is the function before the change. */
export interface State {
  left: Cursor;
  right: Cursor;
  world: World;
  path: Path;
  /** Whether a side has passed a header alone, since the last place at which both were in step. */
  mayLoop: boolean;
}

export interface Tools {
  terms: Terms;
  facts: Facts;
  prover: Prover;
  /** By check that a quick question did not show: the other side's last check then, or itself if there was none. */
  unproved: Map<Term, Term>;
}

/** All terms of a state in one list: the left side's, the right side's and the world. */
export class Layout {
  readonly values: readonly Term[];
  /** The same for states whose lists can be compared slot by slot. */
  readonly shape: string;
  readonly rightStart: number;
  readonly worldStart: number;
  private readonly sides: readonly Slots[];

  constructor(readonly state: State) {
    const [left, right] = [new Slots(state.left), new Slots(state.right)];
    this.sides = [left, right];
    this.values = left.values.concat(right.values, state.world);
    this.shape = left.shape || right.shape ? `${left.shape}|${right.shape}` : '';
    this.rightStart = left.values.length;
    this.worldStart = this.rightStart + right.values.length;
  }

  with(values: readonly Term[], path: Path): State {
    const { rightStart, worldStart, sides } = this;
    const left = sides[0].with(values.slice(0, rightStart));
    const right = sides[1].with(values.slice(rightStart, worldStart));
    return {
      left,
      right,
      world: [values[worldStart], values[worldStart + 1], values[worldStart + 2]],
      path,
      mayLoop: false,
    };
  }
}
