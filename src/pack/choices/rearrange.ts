/**
 * Where code can be written in several equal ways, takes the one that the compressor has seen or will see again: the
 * order of operands, of the arms of `if` and `select`, and of independent statements, and the form of a constant.
 *
 *   get 1; get 0; lt_u; if A else B end   →   get 0; get 1; le_u; if B else A end
 */

import { commute } from '../../stack/motion.js';
import { negationOf } from '../../stack/negation.js';
import { type Body, type Instr, plain } from '../../wasm/instr.js';
import type { Declarations } from '../../wasm/module.js';
import { O, type Op } from '../../wasm/ops.js';
import type { Weights } from '../weights.js';
import { CostModel } from './cost-model.js';
import { twinOf } from './forms.js';
import { type Subtree, Subtrees } from './subtrees.js';

/** How many of the instructions that follow a choice are weighed with it. */
const LOOKAHEAD = 4;
/** Longer runs of instructions stay where they are, which keeps the time linear. */
const MAX_LENGTH = 100;
/** How many subtrees a statement may move back past. */
const MAX_HOPS = 3;
/** The bits that a change must promise. */
const MARGIN = 0.2;

/** `code` with the run from `first` to `middle` and the run from `middle` to `last` in each other's place. */
function exchanged(code: readonly Instr[], first: number, middle: number, last: number): Instr[] {
  return code.slice(0, first).concat(code.slice(middle, last), code.slice(first, middle), code.slice(last));
}

/** Only a negation of the same length will do. */
function oppositeOf({ op }: Instr): Op | undefined {
  const ops = negationOf(op);
  return ops.length === 1 ? ops[0] : undefined;
}

class Rearranger {
  private readonly output: CostModel;
  /** How much of the original has been read. */
  private cursor = 0;
  private hasHandlers = false;

  constructor(
    private readonly original: readonly Instr[],
    private readonly declarations: Declarations,
    weights: Weights,
    ignoresLocals: boolean,
  ) {
    this.output = new CostModel(original, weights, ignoresLocals);
  }

  private replaceFrom(start: number, code: readonly Instr[]): void {
    this.output.truncate(start);
    for (const each of code) this.output.push(each);
  }

  /** Replaces the last `length` instructions with their cheapest variant, and gives its number, or -1 if they stay. */
  private choose(length: number, variantsOf: (code: Instr[]) => Instr[][]): number {
    if (length > MAX_LENGTH) return -1;
    const { output, original, cursor } = this;
    const start = output.code.length - length;
    const present = output.code.slice(start);
    const candidates = [present, ...variantsOf(present)];
    const following = original.slice(cursor, cursor + LOOKAHEAD);
    const costs = candidates.map((code) => {
      this.replaceFrom(start, code);
      for (const each of following) output.push(each);
      return output.cost(start, cursor + following.length) - (code === present ? MARGIN : 0);
    });
    const best = costs.indexOf(Math.min(...costs));
    this.replaceFrom(start, candidates[best]);
    return best - 1;
  }

  private chooseOperands({ op }: Instr, [a, b, condition, extra]: Subtree[]): void {
    const { code } = this.output;
    const { swapped } = op;
    if (swapped && !condition && commute(a, b, this.hasHandlers)) {
      const both = a.length + b.length;
      this.choose(both + 1, (code) => [exchanged(code, 0, a.length, both).with(-1, plain(swapped))]);
    } else if (op === O.select && !extra && commute(a, b, this.hasHandlers)) {
      const both = a.length + b.length;
      const negated = oppositeOf(code[code.length - 2]);
      if (!negated) return;
      this.choose(both + condition.length + 1, (code) => [exchanged(code, 0, a.length, both).with(-2, plain(negated))]);
    }
  }

  private chooseForm(): void {
    const { code } = this.output;
    const twin = code.length > 1 && twinOf(code[code.length - 2], code[code.length - 1]);
    if (twin) this.choose(2, () => [twin]);
  }

  /** Moves the last subtree, a statement, back past others. */
  private choosePlace(subtrees: Subtree[]): void {
    const statement = subtrees.pop() as Subtree;
    const distances: number[] = [];
    let passed = 0;
    for (let at = subtrees.length - 1; at >= 0 && distances.length < MAX_HOPS; at--) {
      if (
        passed + subtrees[at].length + statement.length > MAX_LENGTH ||
        !commute(subtrees[at], statement, this.hasHandlers)
      )
        break;
      passed += subtrees[at].length;
      distances.push(passed);
    }
    const variantsOf = (code: Instr[]): Instr[][] =>
      distances.map((distance) => exchanged(code, passed - distance, passed, code.length));
    const hops = passed > 0 ? this.choose(passed + statement.length, variantsOf) + 1 : 0;
    subtrees.splice(subtrees.length - hops, 0, statement);
  }

  /** The output ends with an `if` that has two arms. */
  private chooseArms(ifAt: number, elseAt: number): void {
    const negated = oppositeOf(this.output.code[ifAt - 1]);
    if (!negated) return;
    const start = ifAt - 1;
    this.choose(this.output.code.length - start, (code) => [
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
    const { output } = this;
    const start = output.code.length;
    const subtrees = new Subtrees(this.declarations);
    this.hasHandlers = code.some(({ op }) => op === O.try || op === O.tryTable);
    const open: { at: number; elseAt?: number }[] = [];
    for (const each of code) {
      const at = output.code.length;
      this.cursor++;
      output.push(each);
      const operands = subtrees.add(each);
      if (operands) this.chooseOperands(each, operands);
      this.chooseForm();
      if (subtrees.list.at(-1)?.hasValue === false) this.choosePlace(subtrees.list);
      if (each.op.opens) open.push({ at });
      else if (each.op === O.else) open[open.length - 1].elseAt = at;
      const closed = each.op === O.end || each.op === O.delegate ? open.pop() : undefined;
      if (closed?.elseAt !== undefined) this.chooseArms(closed.at, closed.elseAt);
    }
    return { locals, code: output.code.slice(start) };
  }
}

/** Before locals are chosen, `ignoresLocals` lets near-copies agree in all else. */
export function rearrange(
  bodies: readonly Body[],
  declarations: Declarations,
  weights: Weights,
  ignoresLocals = false,
): Body[] {
  const original: Instr[] = [];
  for (const { code } of bodies) for (const each of code) original.push(each);
  const rearranger = new Rearranger(original, declarations, weights, ignoresLocals);
  return bodies.map((body) => rearranger.next(body));
}
