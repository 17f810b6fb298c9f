/** A weight and what to do when it is drawn. A weight of `false` rules the choice out. */
export type Choice<T> = readonly [weight: number | false, make: () => T];

/** Seeded random choices: a counter put through MurmurHash3's finalizer. */
export class Random {
  private state: number;
  /** By the number of choices: how much this seed leans to each one. */
  private readonly leanings: number[][] = [];

  constructor(seed: number) {
    this.state = seed;
    this.state = this.int32();
  }

  int32(): number {
    this.state = (this.state + 0x9e3779b9) | 0;
    let bits = Math.imul(this.state ^ (this.state >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return bits ^ (bits >>> 16);
  }

  bits(width: number): bigint {
    let bits = 0n;
    for (let filled = 0; filled < width; filled += 32) bits = (bits << 32n) | BigInt(this.int32() >>> 0);
    return BigInt.asUintN(width, bits);
  }

  below(limit: number): number {
    return (this.int32() >>> 0) % limit;
  }

  between(least: number, most: number): number {
    return least + this.below(most - least + 1);
  }

  percent(chance: number): boolean {
    return this.below(100) < chance;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.below(items.length)];
  }

  list<T>(least: number, most: number, make: (position: number) => T): T[] {
    return Array.from({ length: this.between(least, most) }, (_, position) => make(position));
  }

  /** Each seed skews the weights in its own way, so that some programs are full of what is rare in most. */
  choose<T>(...choices: Choice<T>[]): T {
    this.leanings[choices.length] ??= choices.map(() => this.pick([1, 3, 3, 3, 9]));
    const weights = choices.map(([weight], at) => Number(weight) * this.leanings[choices.length][at]);
    let left = this.below(weights.reduce((sum, weight) => sum + weight));
    let at = 0;
    for (; left >= weights[at]; at++) left -= weights[at];
    return choices[at][1]();
  }
}
