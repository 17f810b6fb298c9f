import { loadBinaryen } from '#lowering/binaryen/load.js';
import { writeBodies } from '#lowering/binaryen/write-bodies.js';
import { lower } from '#lowering/lower.js';
import { Budget } from '#src/ir/budget.js';

const binaryen = await loadBinaryen();

/** Functions of one module as stack code, with no pass after lowering. */
export function bodiesOf(funcs, module) {
  const lowered = funcs.map((func) => lower(func, new Budget(1e6)));
  return writeBodies(binaryen, lowered, module);
}
