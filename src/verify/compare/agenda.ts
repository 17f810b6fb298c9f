import type { State } from './state.js';

/** The states that wait to be visited, by pair of places. The earliest pair comes first, so all ways into it have arrived. */
export class Agenda {
  private readonly waiting = new Map<number, State[]>();
  /** The keys of `waiting`, as a binary heap. */
  private readonly keys: number[] = [];

  /** `leftSize` is above every rank on the left side. */
  constructor(private readonly leftSize: number) {}

  add(state: State): void {
    const { keys, waiting } = this;
    const key = state.right.block.rank * this.leftSize + state.left.block.rank;
    if (waiting.get(key)?.push(state)) return;
    waiting.set(key, [state]);
    let at = keys.length;
    for (; at > 0 && keys[(at - 1) >> 1] > key; at = (at - 1) >> 1) keys[at] = keys[(at - 1) >> 1];
    keys[at] = key;
  }

  next(): State[] | undefined {
    const { keys, waiting } = this;
    if (keys.length === 0) return undefined;
    const arrivals = waiting.get(keys[0]);
    waiting.delete(keys[0]);
    const last = keys[keys.length - 1];
    let at = 0;
    for (let child = 1; child < keys.length; at = child, child = 2 * at + 1) {
      if (child + 1 < keys.length && keys[child + 1] < keys[child]) child++;
      if (last <= keys[child]) break;
      keys[at] = keys[child];
    }
    keys[at] = last;
    keys.pop();
    return arrivals;
  }
}
