import type { State } from './state.js';

/** The states that wait to be visited, by pair of places. The earliest pair comes first, so all ways into it have arrived. */
export class Agenda {
  private readonly waiting = new Map<number, State[]>();
  /** The keys of `waiting`, in descending order. */
  private readonly order: number[] = [];

  /** `leftSize` is above every rank on the left side. */
  constructor(private readonly leftSize: number) {}

  add(state: State): void {
    const { order, waiting } = this;
    const key = state.right.block.rank * this.leftSize + state.left.block.rank;
    if (waiting.get(key)?.push(state)) return;
    waiting.set(key, [state]);
    let [low, high] = [0, order.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (order[middle] > key) low = middle + 1;
      else high = middle;
    }
    order.splice(low, 0, key);
  }

  next(): State[] | undefined {
    const key = this.order.pop() ?? -1;
    const arrivals = this.waiting.get(key);
    this.waiting.delete(key);
    return arrivals;
  }
}
