/** Compact containers of small integers, for analyses whose results can run to millions of entries. */
import { ints } from './collections.js';

/** List `key` is `items[starts[key]]` up to but not including `items[starts[key + 1]]`. */
export interface Lists {
  starts: Int32Array;
  items: Int32Array;
}

/** Collects pairs of a key and an item, and then groups the items by key. */
export class ListsBuilder {
  private pairs = ints(64);
  length = 0;

  add(key: number, item: number): void {
    if (2 * this.length === this.pairs.length) {
      const larger = ints(4 * this.pairs.length);
      larger.set(this.pairs);
      this.pairs = larger;
    }
    this.pairs[2 * this.length] = key;
    this.pairs[2 * this.length++ + 1] = item;
  }

  /** Items keep the order in which they were added. */
  finish(keyCount: number): Lists {
    const { pairs, length } = this;
    const starts = ints(keyCount + 1);
    const items = ints(length);
    for (let at = 0; at < length; at++) starts[pairs[2 * at]]++;
    for (let key = 0; key < keyCount; key++) starts[key + 1] += starts[key];
    for (let at = length - 1; at >= 0; at--) items[--starts[pairs[2 * at]]] = pairs[2 * at + 1];
    return { starts, items };
  }
}

/** Union-find. A set is named by its smallest member. */
export class DisjointSets {
  private readonly parents: Int32Array;

  constructor(size: number) {
    this.parents = ints(size);
    for (let item = 0; item < size; item++) this.parents[item] = item;
  }

  find(item: number): number {
    const { parents } = this;
    let at = item;
    while (parents[at] !== at) {
      parents[at] = parents[parents[at]];
      at = parents[at];
    }
    return at;
  }

  union(a: number, b: number): number {
    const first = this.find(a);
    const second = this.find(b);
    this.parents[Math.max(first, second)] = Math.min(first, second);
    return Math.min(first, second);
  }
}
