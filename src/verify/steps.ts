/** The work that a check may do is counted in steps, never in time, so that its answer is the same on any machine. */

/** Ends a check without an answer. Its message is the reason that the report gives. */
export class Undecided extends Error {}

const MOST_OVERDRAWN = 12_000;

export class Steps {
  constructor(
    public left: number,
    /** Once the prover has spent so many on questions that it could not answer, it tries each only briefly, and soon ends. */
    public toWaste = Infinity,
  ) {}

  waste(count: number): void {
    this.toWaste -= count;
    if (this.toWaste < -MOST_OVERDRAWN) this.spend(Infinity);
  }

  spend(count: number): void {
    this.left -= count;
    if (this.left < 0) throw new Undecided('over its budget of steps');
  }
}
