/** Reduced ordered binary decision diagrams (Bryant, 1986). Equal functions are the same number. */

export const FALSE = 0;
export const TRUE = 1;

const MAX_NODES = 1 << 15;
const TERMINAL = 0x7fffffff;

/** Thrown when a diagram has outgrown the room that it was given. */
export const TOO_LARGE = new Error('the diagram is too large');

const hash = (a: number, b: number, c: number): number =>
  Math.imul(Math.imul(a, 0x9e3779b1) + Math.imul(b, 0x85ebca6b) + c, 0xc2b2ae35) >>> 17;

export class Bdd {
  private readonly level = new Int32Array(MAX_NODES).fill(TERMINAL, 0, 2);
  private readonly low = new Int32Array(MAX_NODES);
  private readonly high = new Int32Array(MAX_NODES);
  private readonly nextInBucket = new Int32Array(MAX_NODES);
  /** Pairs of a generation and a node, and rows of a generation, three operands and their result. */
  private readonly buckets = new Int32Array(2 * MAX_NODES);
  private readonly cache = new Int32Array(5 * MAX_NODES);
  private generation = 0;
  private count = 2;
  private limit = 0;
  /** The choices worked out since `reset`. */
  work = 0;

  /** Forgets all diagrams. */
  reset(limit: number): void {
    this.generation++;
    this.count = 2;
    this.work = 0;
    this.limit = limit;
  }

  /** Variables of a lower level are nearer to the root. */
  variable(level: number): number {
    return this.node(level, FALSE, TRUE);
  }

  private node(level: number, low: number, high: number): number {
    if (low === high) return low;
    const bucket = 2 * hash(level, low, high);
    const first = this.buckets[bucket] === this.generation ? this.buckets[bucket + 1] : 0;
    for (let node = first; node !== 0; node = this.nextInBucket[node]) {
      if (this.level[node] === level && this.low[node] === low && this.high[node] === high) return node;
    }
    if (this.count === MAX_NODES) throw TOO_LARGE;
    const node = this.count++;
    this.level[node] = level;
    this.low[node] = low;
    this.high[node] = high;
    this.nextInBucket[node] = first;
    this.buckets[bucket] = this.generation;
    this.buckets[bucket + 1] = node;
    return node;
  }

  /** If `f` then `g` else `h`. */
  choose(f: number, g: number, h: number): number {
    if (f <= TRUE || g === h) return f === FALSE ? h : g;
    if (g === TRUE && h === FALSE) return f;
    const { cache, level, low, high } = this;
    const row = 5 * hash(f, g, h);
    if (cache[row] === this.generation && cache[row + 1] === f && cache[row + 2] === g && cache[row + 3] === h) {
      return cache[row + 4];
    }
    if (++this.work > this.limit) throw TOO_LARGE;
    const top = Math.min(level[f], level[g], level[h]);
    const onF = level[f] === top;
    const onG = level[g] === top;
    const onH = level[h] === top;
    const no = this.choose(onF ? low[f] : f, onG ? low[g] : g, onH ? low[h] : h);
    const result = this.node(top, no, this.choose(onF ? high[f] : f, onG ? high[g] : g, onH ? high[h] : h));
    cache[row] = this.generation;
    cache[row + 1] = f;
    cache[row + 2] = g;
    cache[row + 3] = h;
    cache[row + 4] = result;
    return result;
  }

  not(f: number): number {
    return this.choose(f, FALSE, TRUE);
  }

  and(f: number, g: number): number {
    return this.choose(f, g, FALSE);
  }

  or(f: number, g: number): number {
    return this.choose(f, TRUE, g);
  }

  xor(f: number, g: number): number {
    return f === g ? FALSE : this.choose(f, this.not(g), g);
  }
}
