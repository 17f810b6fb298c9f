const STEPS_PER_BYTE = 60;
const STEPS_FOR_ANY_FUNCTION = 200_000;

/** Thrown when one function cannot go through the SSA, as when it needs too much work. It then stays as it is. */
export class Unliftable extends Error {}

/** Counts steps, and not seconds, so that the output does not depend on the machine. */
export class Budget {
  private steps: number;

  constructor(bodyBytes: number) {
    this.steps = STEPS_FOR_ANY_FUNCTION + STEPS_PER_BYTE * bodyBytes;
  }

  spend(steps: number): void {
    this.steps -= steps;
    if (this.steps < 0) throw new Unliftable('over its work budget');
  }
}
