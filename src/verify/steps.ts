/** The work that a check may do is counted in steps, never in time, so that its answer is the same on any machine. */

/** Ends a check without an answer. Its message is the reason that the report gives. */
export class Undecided extends Error {}

export class Steps {
  constructor(public left: number) {}

  spend(count: number): void {
    this.left -= count;
    if (this.left < 0) throw new Undecided('over its budget of steps');
  }
}
