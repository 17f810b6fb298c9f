/** The check of the last steps, which give every item its final index and make the free choices within each body. */
import type { Pool } from '../support/pool.js';
import { firstBodyIndex, type Module } from '../wasm/module.js';
import { type Change, nameOf } from './change.js';
import { type Doubt, FunctionCheck, formOfCode } from './check-function.js';
import type { PassDoubts } from './check-pass.js';
import { changedDeclaration } from './module/declarations.js';
import { knowledgeOfCalls } from './module/knowledge.js';
import { giveNames, type Moves, sideOf } from './module/sides.js';
import type { Draft } from './module/uses.js';

const TASK_BYTES = 40_000;

interface Task {
  change: Change;
  pairs: { before: number; after: number; bodies: [Uint8Array, Uint8Array] }[];
}

/** Runs on a worker. */
export function compareRenumbered({ change, pairs }: Task): (Doubt | undefined)[] {
  return pairs.map(({ before, after, bodies }) => {
    const [left, right] = [
      formOfCode(bodies[0], before, change.before.declarations),
      formOfCode(bodies[1], after, change.after.declarations),
    ];
    return new FunctionCheck(change, { before, after }).compare(left, right, 'rewritten');
  });
}

/** The doubts are by the functions' indices in `before`. */
export async function checkRenumbering(before: Draft, after: Module, moves: Moves, pool: Pool): Promise<PassDoubts> {
  const sides = { before: sideOf(before, () => false), after: sideOf(after, () => false) };
  giveNames(sides, before, after, moves);
  const change = { ...sides, known: knowledgeOfCalls(before, false) };
  const functions = new Map<number, Doubt>();
  // Every task carries the declarations, so a module with many of them gets larger tasks.
  const taskBytes = TASK_BYTES + 40 * (before.functions.length + before.types.length + before.globals.length);
  const tasks: Task[] = [];
  let room = 0;
  for (const [func, type] of before.functions.entries()) {
    const index = moves.func?.[func] ?? func;
    if (index < 0) continue;
    const [ours, theirs] = [before.bodies[func - firstBodyIndex(before)], after.bodies[index - firstBodyIndex(after)]];
    if (
      !ours !== !theirs ||
      nameOf(sides.before, 'type', type) !== nameOf(sides.after, 'type', after.functions[index])
    ) {
      functions.set(func, { isDifferent: true, reason: 'it has another type' });
    } else if (ours) {
      if (room <= 0) [room] = [taskBytes, tasks.push({ change, pairs: [] })];
      tasks[tasks.length - 1].pairs.push({ before: func, after: index, bodies: [ours, theirs] });
      room -= ours.length;
    }
  }
  const results = Promise.all(tasks.map((task) => pool.run(import.meta.url, compareRenumbered, task)));
  const declaration = changedDeclaration(before, after, change);
  (await results).forEach((doubts, task) => {
    for (const [at, doubt] of doubts.entries()) if (doubt) functions.set(tasks[task].pairs[at].before, doubt);
  });
  return { functions, declaration };
}
