/**
 * Gives out a function's indices afresh, to agree with the functions around it. Moving one web at a time cannot do that,
 * since a copy often needs several webs to change together.
 *
 * The webs that care most choose first. Their choices tell the others more, so the order is renewed a few times.
 */
import type { Board, Player } from './board.js';
import { UNSET } from './copies.js';

function dealFunction(board: Board, player: Player, original: Int32Array, phases: number): void {
  const { movable, regrets, wishes } = player;
  const { starts } = player.frame.neighbours;
  const urgency = new Float64Array(regrets.length);
  const waiting = [...movable];
  for (const web of movable) board.move(player, web, UNSET);
  wishes.fill(-1);
  for (let phase = phases; phase > 0; phase--) {
    for (const web of waiting) {
      board.weigh(player, web);
      board.move(player, web, UNSET);
      // A web with many neighbours takes its index away from all of them.
      urgency[web] = (regrets[web] + player.uses[web] / 2) / Math.sqrt(starts[web + 1] - starts[web] + 1);
    }
    waiting.sort((a, b) => urgency[b] - urgency[a]);
    for (const web of waiting.splice(0, Math.ceil(waiting.length / phase))) {
      const index = board.weigh(player, web);
      if (index < 0) {
        for (const each of movable) board.move(player, each, original[each]);
        return;
      }
      board.move(player, web, index);
    }
  }
}

/** With `blank`, the present indices count for nothing. A function that runs out of indices keeps its own. */
export function deal(board: Board, phases: number, blank: boolean): void {
  const originals = board.players.map(({ frame }) => frame.indices.slice());
  if (blank) {
    board.preferCommonSlots();
    for (const player of board.players) for (const web of player.movable) board.move(player, web, UNSET);
  } else {
    board.preferFrequentSlots();
  }
  for (const [at, player] of board.players.entries()) dealFunction(board, player, originals[at], phases);
}
