/**
 * Gives out a function's indices afresh, to agree with the functions around it. Moving one web at a time cannot do that,
 * since a copy often needs several webs to change together.
 *
 * The webs that care most choose first. Their choices tell the others more, so the order is renewed a few times.
 *
 *   get 4; get 5; store, after a function with get 2; get 3; store   →   get _; get _; store   →   get 2; get 3; store
 */
import type { Board, FunctionState } from './board.js';
import { UNSET } from './copies.js';

function dealFunction(board: Board, state: FunctionState, original: Int32Array, phases: number): void {
  const { movable, regrets, wishes } = state;
  const { starts } = state.frame.neighbours;
  const urgency = new Float64Array(regrets.length);
  const waiting = [...movable];
  for (const web of movable) board.move(state, web, UNSET);
  wishes.fill(-1);
  for (let phase = phases; phase > 0; phase--) {
    for (const web of waiting) {
      board.weigh(state, web);
      board.move(state, web, UNSET);
      // A web with many neighbours takes its index away from all of them.
      urgency[web] = (regrets[web] + state.uses[web] / 2) / Math.sqrt(starts[web + 1] - starts[web] + 1);
    }
    waiting.sort((a, b) => urgency[b] - urgency[a]);
    for (const web of waiting.splice(0, Math.ceil(waiting.length / phase))) {
      const index = board.weigh(state, web);
      if (index < 0) {
        for (const each of movable) board.move(state, each, original[each]);
        return;
      }
      board.move(state, web, index);
    }
  }
}

/** With `blank`, the present indices count for nothing. A function that runs out of indices keeps its own. */
export function deal(board: Board, phases: number, blank: boolean): void {
  const originals = board.functions.map(({ frame }) => frame.indices.slice());
  if (blank) {
    board.preferCommonSlots();
    for (const state of board.functions) for (const web of state.movable) board.move(state, web, UNSET);
  } else {
    board.preferFrequentSlots();
  }
  for (const [at, state] of board.functions.entries()) dealFunction(board, state, originals[at], phases);
}
