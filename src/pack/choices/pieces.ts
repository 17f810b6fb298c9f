/** Follows straight-line stack code, to tell which runs of instructions may change places. */
import { conflictsOf, Effect, type Effects } from '../../wasm/effects.js';
import type { Instr } from '../../wasm/instr.js';
import type { Declarations } from '../../wasm/module.js';
import { O } from '../../wasm/ops.js';
import { effectsOf, signatureOf } from '../../wasm/signature.js';

/** A run of instructions that takes nothing from the stack beneath it, and leaves one value or none. */
export interface Piece {
  length: number;
  hasValue: boolean;
  effects: Effects;
  /** Sets of locals, one bit for each index modulo 32. */
  touches: number;
  writes: number;
}

export function commute(a: Piece, b: Piece): boolean {
  return !(conflictsOf(a.effects) & b.effects) && !(a.writes & b.touches) && !(b.writes & a.touches);
}

export class Pieces {
  /** The pieces that the code so far ends with, in order. */
  readonly list: Piece[] = [];
  /** A handler can see which locals were written before a throw. */
  private readonly localWrite: Effects;

  constructor(
    code: readonly Instr[],
    private readonly declarations: Declarations,
  ) {
    this.localWrite = code.some(({ op }) => op === O.try || op === O.tryTable) ? Effect.writesHeap : 0;
  }

  /** Joins the next instruction with the pieces that it takes in, and gives those. Undefined if it makes no piece. */
  add(each: Instr): Piece[] | undefined {
    const { list } = this;
    const { op, index } = each;
    const signature = op.effects & Effect.control ? undefined : signatureOf(each, this.declarations);
    let first = list.length;
    let missing = signature?.params.length ?? 0;
    while (missing > 0 && first > 0) if (list[--first].hasValue) missing--;
    if (!signature || missing > 0 || signature.results.length > 1) {
      list.length = 0;
      return undefined;
    }
    const touches = op.space === 'local' ? 1 << (index % 32) : 0;
    const writes = op === O.localGet ? 0 : touches;
    const effects = effectsOf(each, this.declarations) | (writes && this.localWrite);
    const piece = { length: 1, hasValue: signature.results.length > 0, effects, touches, writes };
    const parts = list.splice(first);
    for (const part of parts) {
      piece.length += part.length;
      piece.effects |= part.effects;
      piece.touches |= part.touches;
      piece.writes |= part.writes;
    }
    list.push(piece);
    return parts;
  }
}
