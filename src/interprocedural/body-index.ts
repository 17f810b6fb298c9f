/** Most passes look only at the few instructions that name something outside their function. One scan finds those. */
import { mix } from '../support/hash.js';
import { Effect } from '../wasm/effects.js';
import type { Body, Instr } from '../wasm/instr.js';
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

export class BodyIndex {
  /** Where those instructions are. Of a series of loads and stores in one memory, only the first is listed. */
  readonly positions: number[] = [];
  /** The same instructions by kind. First the direct calls, with the function that each one calls. */
  readonly calls: number[] = [];
  readonly callees: number[] = [];
  readonly globalAccesses: number[] = [];
  readonly others: Instr[] = [];
  hasTailCall = false;
  /** Equal for bodies that differ only in their immediates. */
  hash = 0;

  constructor({ code }: Body) {
    let memory = -1;
    for (let at = 0; at < code.length; at++) {
      const { op, index } = code[at];
      this.hash = mix(this.hash, op.id);
      if (!REFERS[op.id] || (op.width > 0 && index === memory)) continue;
      if (op.width > 0) memory = index;
      this.positions.push(at);
      if (op.returning) this.hasTailCall = true;
      if (op.isCall && op.space === 'func') {
        this.calls.push(at);
        this.callees.push(index);
      } else if (op.space === 'global') this.globalAccesses.push(at);
      else this.others.push(code[at]);
    }
  }
}
