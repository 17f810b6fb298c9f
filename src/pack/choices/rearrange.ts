/**
 * Where code can be written in several equal ways, takes the one that the compressor has seen or will see again: the
 * order of operands, of the arms of `if` and `select`, and of independent statements, and the form of a constant.
 *
 *   get 1; get 0; lt_u; if A else B end   →   get 0; get 1; le_u; if B else A end
 */
import type { Goal } from '../../options.js';
import { type Body, type Instr, plain } from '../../wasm/instr.js';
import type { Declarations } from '../../wasm/module.js';
import { O } from '../../wasm/ops.js';
import { twinOf } from './forms.js';
import { commute, type Piece, Pieces } from './pieces.js';
import { Tape } from './tape.js';

/** How many of the instructions that follow a choice are weighed with it. */
const LOOKAHEAD = 4;
/** Longer runs of instructions stay where they are, which keeps the time linear. */
const MAX_LENGTH = 100;
/** How many pieces a statement may move back past. */
const MAX_HOPS = 3;
/** The bits that a change must promise. */
const MARGIN = 0.2;

/** `code` with the run from `first` to `middle` and the run from `middle` to `last` in each other's place. */
function exchanged(code: readonly Instr[], first: number, middle: number, last: number): Instr[] {
  return code.slice(0, first).concat(code.slice(middle, last), code.slice(first, middle), code.slice(last));
}

class Rearranger {
  private readonly tape: Tape;
  /** How much of the original has been read. */
  private cursor = 0;

  constructor(
    private readonly original: readonly Instr[],
    private readonly declarations: Declarations,
    goal: Goal,
  ) {
    this.tape = new Tape(original, goal);
  }

  private replaceFrom(start: number, code: readonly Instr[]): void {
    this.tape.truncate(start);
    for (const each of code) this.tape.push(each);
  }

  /** Replaces the last `length` instructions with their cheapest variant, and gives its number, or -1 if they stay. */
  private choose(length: number, variantsOf: (code: Instr[]) => Instr[][]): number {
    if (length > MAX_LENGTH) return -1;
    const { tape, original, cursor } = this;
    const start = tape.code.length - length;
    const present = tape.code.slice(start);
    const candidates = [present, ...variantsOf(present)];
    const following = original.slice(cursor, cursor + LOOKAHEAD);
    const costs = candidates.map((code) => {
      this.replaceFrom(start, code);
      for (const each of following) tape.push(each);
      return tape.cost(start, cursor + following.length) - (code === present ? MARGIN : 0);
    });
    const best = costs.indexOf(Math.min(...costs));
    this.replaceFrom(start, candidates[best]);
    return best - 1;
  }

  private chooseOperands({ op }: Instr, [a, b, condition, extra]: Piece[]): void {
    const { code } = this.tape;
    const { swapped } = op;
    if (swapped && !condition && commute(a, b)) {
      const both = a.length + b.length;
      this.choose(both + 1, (code) => [exchanged(code, 0, a.length, both).with(-1, plain(swapped))]);
    } else if (op === O.select && !extra && commute(a, b)) {
      const both = a.length + b.length;
      const { negated } = code[code.length - 2].op;
      if (!negated) return;
      this.choose(both + condition.length + 1, (code) => [exchanged(code, 0, a.length, both).with(-2, plain(negated))]);
    }
  }

  private chooseForm(): void {
    const { code } = this.tape;
    const twin = code.length > 1 && twinOf(code[code.length - 2], code[code.length - 1]);
    if (twin) this.choose(2, () => [twin]);
  }

  /** Moves the last piece, a statement, back past others. */
  private choosePlace(pieces: Piece[]): void {
    const statement = pieces.pop() as Piece;
    const distances: number[] = [];
    let passed = 0;
    for (let at = pieces.length - 1; at >= 0 && distances.length < MAX_HOPS; at--) {
      if (passed + pieces[at].length + statement.length > MAX_LENGTH || !commute(pieces[at], statement)) break;
      passed += pieces[at].length;
      distances.push(passed);
    }
    const variantsOf = (code: Instr[]): Instr[][] =>
      distances.map((distance) => exchanged(code, passed - distance, passed, code.length));
    const hops = passed > 0 ? this.choose(passed + statement.length, variantsOf) + 1 : 0;
    pieces.splice(pieces.length - hops, 0, statement);
  }

  /** The tape ends with an `if` that has two arms. */
  private chooseArms(ifAt: number, elseAt: number): void {
    const { negated } = this.tape.code[ifAt - 1].op;
    if (!negated) return;
    const start = ifAt - 1;
    this.choose(this.tape.code.length - start, (code) => [
      [
        plain(negated),
        code[1],
        ...code.slice(elseAt - start + 1, -1),
        plain(O.else),
        ...code.slice(2, elseAt - start),
        plain(O.end),
      ],
    ]);
  }

  /** Takes the bodies in the order of the original. */
  next({ locals, code }: Body): Body {
    const { tape } = this;
    const start = tape.code.length;
    const pieces = new Pieces(code, this.declarations);
    const open: { at: number; elseAt?: number }[] = [];
    for (const each of code) {
      const at = tape.code.length;
      this.cursor++;
      tape.push(each);
      const operands = pieces.add(each);
      if (operands) this.chooseOperands(each, operands);
      this.chooseForm();
      if (pieces.list.at(-1)?.hasValue === false) this.choosePlace(pieces.list);
      if (each.op.opens) open.push({ at });
      else if (each.op === O.else) open[open.length - 1].elseAt = at;
      const closed = each.op === O.end || each.op === O.delegate ? open.pop() : undefined;
      if (closed?.elseAt !== undefined) this.chooseArms(closed.at, closed.elseAt);
    }
    return { locals, code: tape.code.slice(start) };
  }
}

export function rearrange(bodies: readonly Body[], declarations: Declarations, goal: Goal): Body[] {
  const original: Instr[] = [];
  for (const { code } of bodies) for (const each of code) original.push(each);
  const rearranger = new Rearranger(original, declarations, goal);
  return bodies.map((body) => rearranger.next(body));
}
