/**
 * Writes the control-flow graph as nested `block`, `loop` and `if`. Every step knows which block comes next if control
 * falls off its end, and picks the form and the polarity of each branch that needs the fewest jumps.
 *
 *   branch c, A, M;  A: …; jump M   →   c; if; …; end
 */
import { type Block, type Edge, type Func, Ir } from '../src/ir/ir.js';
import { type Instr, instr, plain, withFields } from '../src/wasm/instr.js';
import { O, type Op } from '../src/wasm/ops.js';
import { VOID } from '../src/wasm/types.js';
import { Nesting } from './nesting.js';
import type { BlockCode } from './trees.js';

/** What falling off the end of the current code leads to. Undefined where it must not fall off. */
type Next = Block | undefined;

interface Label {
  used: boolean;
  depth: number;
}

/** Output whose labels are not numbered yet, since a `block` that nothing branches to is left out. */
type Piece =
  { code: readonly Instr[] } | { opens: Op; label: Label } | { closes: Label } | { branch: Instr; to: Label[] };

function isFreeToNegate(condition: readonly Instr[]): boolean {
  const { op } = condition[condition.length - 1];
  return op === O.i32Eqz || op.negated !== undefined;
}

function negate(condition: readonly Instr[]): Instr[] {
  const { op } = condition[condition.length - 1];
  if (op === O.i32Eqz) return condition.slice(0, -1);
  return op.negated ? condition.with(-1, plain(op.negated)) : [...condition, plain(O.i32Eqz)];
}

class Structurer {
  private readonly pieces: Piece[] = [];
  private readonly nesting: Nesting;
  private readonly forwardLabels = new Map<Block, Label>();
  /** The loops that are open. */
  private readonly loopLabels = new Map<Block, Label>();
  /** What is left to do, the next step last. */
  private readonly steps: (() => void)[] = [];

  constructor(
    private readonly func: Func,
    private readonly code: ReadonlyMap<Block, BlockCode>,
  ) {
    this.nesting = new Nesting(
      func,
      (block) => this.codeOf(block).statements.length + this.codeOf(block).operands.length + 1,
    );
  }

  run(): Piece[] {
    this.writeTree(this.func.entry, undefined);
    for (let step = this.steps.pop(); step; step = this.steps.pop()) step();
    return this.pieces;
  }

  private codeOf(block: Block): BlockCode {
    return this.code.get(block) as BlockCode;
  }

  private later(...steps: (() => void)[]): void {
    this.steps.push(...steps.reverse());
  }

  private open(op: Op): Label {
    const label = { used: op !== O.block, depth: 0 };
    this.pieces.push({ opens: op, label });
    return label;
  }

  /** Opens a `block` for each follower, and arranges for their code to come after what is written next. */
  private openFollowers(followers: readonly Block[], next: Next): Next {
    for (let at = followers.length - 1; at >= 0; at--) {
      const label = this.open(O.block);
      this.forwardLabels.set(followers[at], label);
      this.later(
        () => this.pieces.push({ closes: label }),
        () => this.writeTree(followers[at], followers[at + 1] ?? next),
      );
    }
    return followers[0] ?? next;
  }

  private writeTree(block: Block, afterTree: Next): void {
    const { inner, outer } = this.nesting.of(block);
    const afterLoop = this.openFollowers(outer, afterTree);
    if (this.nesting.loops.isHeader(block)) {
      const label = this.open(O.loop);
      this.loopLabels.set(block, label);
      this.later(() => this.pieces.push({ closes: label }));
    }
    const { statements, operands } = this.codeOf(block);
    const { terminator, succs } = block;
    this.pieces.push({ code: statements });
    const next = this.openFollowers(inner, afterLoop);
    if (terminator.op === Ir.jump) this.later(() => this.writeEdge(succs[0], next));
    else if (terminator.op === Ir.branch) this.writeBranch(block, next);
    else if (terminator.op === Ir.switch) {
      const to = succs.map((edge) => this.use(edge));
      this.pieces.push({ code: operands }, { branch: withFields(terminator.instr, { op: O.brTable }), to });
    } else this.pieces.push({ code: operands }, { code: [terminator.instr] });
  }

  private isInline({ to }: Edge): boolean {
    return !this.nesting.of(to).labelled && !this.loopLabels.has(to);
  }

  private fallsThrough({ to }: Edge, next: Next): boolean {
    return to === next && !this.loopLabels.has(to);
  }

  private use({ to }: Edge): Label {
    const label = (this.loopLabels.get(to) ?? this.forwardLabels.get(to)) as Label;
    label.used = true;
    return label;
  }

  private writeEdge(edge: Edge, next: Next): void {
    if (this.isInline(edge)) this.writeTree(edge.to, next);
    else if (!this.fallsThrough(edge, next)) this.pieces.push({ branch: plain(O.br), to: [this.use(edge)] });
  }

  /** Writes the condition so that it is true when the branch takes `edge`. */
  private writeCondition(edge: Edge): void {
    const { operands } = this.codeOf(edge.from);
    this.pieces.push({ code: edge === edge.from.succs[0] ? operands : negate(operands) });
  }

  private writeBranchIf(taken: Edge, other: Edge, next: Next): void {
    this.writeCondition(taken);
    this.pieces.push({ branch: plain(O.brIf), to: [this.use(taken)] });
    this.later(() => this.writeEdge(other, next));
  }

  /** `if` the first edge, then the second: in an `else` or after the `end`. */
  private writeIf(first: Edge, second: Edge, next: Next, form: 'else' | 'after'): void {
    this.writeCondition(first);
    const label = this.open(O.if);
    const close = (): unknown => this.pieces.push({ closes: label });
    const writeSecond = (): void => this.writeEdge(second, next);
    if (form === 'else') {
      this.later(
        () => this.writeEdge(first, next),
        () => this.pieces.push({ code: [plain(O.else)] }),
        writeSecond,
        close,
      );
    } else {
      this.later(() => this.writeEdge(first, this.fallsThrough(second, next) ? next : undefined), close, writeSecond);
    }
  }

  private writeBranch(block: Block, next: Next): void {
    const [yes, no] = block.succs;
    if (this.isInline(yes) && this.isInline(no)) {
      this.writeFork(yes, no, next);
    } else if (this.isInline(yes) || this.isInline(no)) {
      const [inline, out] = this.isInline(yes) ? [yes, no] : [no, yes];
      // The first way out to what comes next is an `if`, which may then need no `block` around it.
      const startsRegion =
        this.fallsThrough(out, next) && !this.forwardLabels.get(out.to)?.used && this.isFirstWay(out);
      if (startsRegion) this.writeIf(inline, out, next, 'after');
      else this.writeBranchIf(out, inline, next);
    } else if (this.fallsThrough(yes, next)) this.writeBranchIf(no, yes, next);
    else this.writeBranchIf(yes, no, next);
  }

  private isFirstWay({ from, to }: Edge): boolean {
    return to.preds.length === 1 || this.nesting.of(from).inner[0] === to;
  }

  /** Both sides are written here. */
  private writeFork(yes: Edge, no: Edge, next: Next): void {
    const { nesting } = this;
    const forward = next && !this.loopLabels.has(next) ? next : undefined;
    const [yesJumps, noJumps] = [yes, no].map(({ to }) => forward !== undefined && nesting.jumpsTo(to, forward));
    // With an `else`, the `if` can serve as the label of the block where its two sides meet.
    const sidesMeet =
      forward !== undefined &&
      nesting.of(yes.from).inner[0] === forward &&
      [yes, no].every(({ to }) => nesting.reaches(to, forward));
    const form = (yesJumps && noJumps) || sidesMeet ? 'else' : 'after';
    const keepsOrder = yes.to.position <= no.to.position || !isFreeToNegate(this.codeOf(yes.from).operands);
    // The side that jumps to what comes next goes last, where it can fall through.
    const yesFirst = form === 'after' && yesJumps !== noJumps ? noJumps : keepsOrder;
    if (yesFirst) this.writeIf(yes, no, next, form);
    else this.writeIf(no, yes, next, form);
  }
}

function numberLabels(pieces: readonly Piece[]): Instr[] {
  const code: Instr[] = [];
  let depth = 0;
  for (const piece of pieces) {
    if ('code' in piece) {
      for (const each of piece.code) code.push(each);
    } else if ('branch' in piece) {
      const { op, index, list } = piece.branch;
      const distance = (target: number): number => depth - piece.to[target].depth;
      code.push(instr(op, distance(index), 0, 0, 0, list.map(distance)));
    } else if ('opens' in piece) {
      if (!piece.label.used) continue;
      piece.label.depth = ++depth;
      code.push(instr(piece.opens, VOID));
    } else if (piece.closes.used) {
      depth--;
      code.push(plain(O.end));
    }
  }
  return code;
}

/** The function's code, without a final `end`. Control never falls off it. */
export function structure(func: Func, code: ReadonlyMap<Block, BlockCode>): Instr[] {
  return numberLabels(new Structurer(func, code).run());
}
