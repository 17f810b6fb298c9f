/** Most passes look only at the few instructions that name something outside their function. This finds those once. */
import { Effect } from '../wasm/effects.js';
import type { Body } from '../wasm/instr.js';
import { O, OPS } from '../wasm/ops.js';

const OWN_SPACES = [undefined, 'local', 'label', 'type'];
/** By op id. An indirect call names at least the functions of a type. */
const REFERS = OPS.map(
  (op) =>
    op === O.tryTable ||
    !OWN_SPACES.includes(op.space) ||
    !OWN_SPACES.includes(op.secondSpace) ||
    (op.effects & Effect.throws) !== 0,
);

const found = new WeakMap<Body, readonly number[]>();

function scan({ code }: Body): number[] {
  const positions: number[] = [];
  let memory = -1;
  for (let at = 0; at < code.length; at++) {
    const { op, index } = code[at];
    if (!REFERS[op.id] || (op.width > 0 && index === memory)) continue;
    if (op.width > 0) memory = index;
    positions.push(at);
  }
  return positions;
}

/** Their positions. Of a series of loads and stores in one memory, only the first is listed. */
export function referencesIn(body: Body): readonly number[] {
  const positions = found.get(body) ?? scan(body);
  found.set(body, positions);
  return positions;
}
