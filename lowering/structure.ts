/**
 * Writes the control-flow graph as nested `block`, `loop`, `if` and `try`. Every step knows which block comes next if
 * control falls off its end, and picks the form and the polarity of each branch that needs the fewest jumps.
 *
 *   branch c, A, M;  A: …; jump M   →   c; if; …; end
 */

import type { Budget } from '../src/ir/budget.js';
import { type Block, type Edge, type Func, type Handler, Ir } from '../src/ir/ir.js';
import type { Region } from '../src/ir/regions.js';
import { negationOf } from '../src/stack/negation.js';
import { Effect } from '../src/wasm/effects.js';
import { type Instr, instr, plain, withFields } from '../src/wasm/instr.js';
import { O, type Op } from '../src/wasm/ops.js';
import { withBranchHint } from '../src/wasm/origin.js';
import { type BlockType, I32, VOID } from '../src/wasm/types.js';
import { addDelegates } from './delegates.js';
import { Nesting } from './nesting.js';
import { type Label, type Piece, type Tree, tree } from './tree.js';
import type { BlockCode } from './trees.js';
import { addTryTables } from './try-tables.js';

/** What falling off the end of the current code leads to. Undefined where it must not fall off. */
type Next = Block | undefined;

function isFreeToNegate({ instr: { op } }: Tree): boolean {
  return negationOf(op).length < 2;
}

function negate(condition: Tree): Tree {
  const [op, test] = negationOf(condition.instr.op);
  if (test) return tree(plain(test), I32, [condition]);
  return op ? { ...condition, instr: withFields(condition.instr, { op }) } : condition.operands[0];
}

/** An `if` or `br_if` whose condition is true when the branch takes `edge`, with the hint that its edges hold. */
function hintedFor(edge: Edge, branch: Instr): Instr {
  return edge.from.succs.some(({ isLikely }) => isLikely) ? withBranchHint(branch, edge.isLikely) : branch;
}

class Structurer {
  private readonly pieces: Piece[] = [];
  private readonly nesting: Nesting;
  /** For a handler, this is its `try`, or the block that a `try_table` names. */
  private readonly forwardLabels = new Map<Block, Label>();
  /** The loops that are open. */
  private readonly loopLabels = new Map<Block, Label>();
  /** What is left to do, the next step last. */
  private readonly steps: (() => void)[] = [];

  constructor(
    private readonly func: Func,
    private readonly code: ReadonlyMap<Block, BlockCode>,
    budget: Budget,
  ) {
    this.nesting = new Nesting(func, (block) => this.codeOf(block).size, budget);
  }

  run(): Piece[] {
    this.writeTree(this.func.entry, undefined);
    for (let step = this.steps.pop(); step; step = this.steps.pop()) step();
    const pieces = this.pieces.filter((piece) => !('label' in piece) || piece.label.used);
    if (this.nesting.regions.all.length === 0) return pieces;
    const labelOf = (handler: Block): Label => this.forwardLabels.get(handler) as Label;
    return (this.func.handlerForm === 'try' ? addDelegates : addTryTables)(pieces, labelOf);
  }

  private codeOf(block: Block): BlockCode {
    return this.code.get(block) as BlockCode;
  }

  private later(...steps: (() => void)[]): void {
    this.steps.push(...steps.reverse());
  }

  private open(op: Op, region?: Region, type: BlockType = VOID): Label {
    const label = { used: op !== O.block };
    this.pieces.push({ kind: 'open', instr: instr(op, type), label, condition: undefined, region });
    return label;
  }

  private close(label: Label, stores: readonly Instr[] = []): void {
    this.pieces.push({ kind: 'close', label, stores });
  }

  private jump(what: Instr, targets: Label[], operand?: Tree, region?: Region): void {
    this.pieces.push({ kind: 'branch', instr: what, targets, operand, region });
  }

  /** Falling off the body of a `try`, or off any of its handlers, leads to `next`. */
  private openTry(region: Region, next: Next): Next {
    const label = this.open(O.try, region);
    this.later(() => this.close(label));
    for (const block of region.handlers.toReversed()) {
      const { tag } = block.handler as Handler;
      const divider = tag === undefined ? plain(O.catchAll) : instr(O.catch, tag);
      this.forwardLabels.set(block, label);
      this.later(
        () => this.pieces.push({ kind: 'divide', instr: divider, stores: this.codeOf(block).stores }),
        () => this.writeTree(block, next),
      );
    }
    return next;
  }

  /** The blocks that the clauses of a `try_table` name. Nothing falls into a handler. */
  private openHandlerBlocks(region: Region, next: Next): Next {
    const { handlers } = region;
    for (const block of handlers.toReversed()) {
      const label = this.open(O.block, block === handlers[0] ? region : undefined, block.handler?.blockType);
      label.used = true;
      this.forwardLabels.set(block, label);
      this.later(
        () => this.close(label, this.codeOf(block).stores),
        () => this.writeTree(block, block === handlers.at(-1) ? next : undefined),
      );
    }
    return undefined;
  }

  private openFollower(follower: Block, next: Next): Next {
    if (follower.handler) {
      const region = this.nesting.regions.of(follower);
      return this.func.handlerForm === 'try' ? this.openTry(region, next) : this.openHandlerBlocks(region, next);
    }
    const label = this.open(O.block);
    this.forwardLabels.set(follower, label);
    this.later(
      () => this.close(label),
      () => this.writeTree(follower, next),
    );
    return follower;
  }

  /** Opens a construct for each follower, and arranges for their code to come after what is written next. */
  private openFollowers(followers: readonly Block[], next: Next): Next {
    return followers.reduceRight((after: Next, follower) => this.openFollower(follower, after), next);
  }

  private writeTree(block: Block, afterTree: Next): void {
    const { inner, outer } = this.nesting.of(block);
    const afterLoop = this.openFollowers(outer, afterTree);
    if (this.nesting.loops.isHeader(block)) {
      const label = this.open(O.loop);
      this.loopLabels.set(block, label);
      this.later(() => this.close(label));
    }
    for (const statement of this.codeOf(block).statements) this.pieces.push({ kind: 'statement', tree: statement });
    this.writeTerminator(block, this.openFollowers(inner, afterLoop));
  }

  private writeTerminator(block: Block, next: Next): void {
    const { succs, terminator } = block;
    const { op, args } = terminator;
    const exit = this.codeOf(block).terminator;
    const region = op.effects & Effect.throws ? this.nesting.regions.around(block) : undefined;
    if (op === Ir.branch) this.writeBranch(block, next);
    else if (op === Ir.switch) {
      const targets = succs.map((edge) => this.use(edge));
      const { list, index } = exit.instr;
      const table = withFields(exit.instr, { op: O.brTable });
      this.jump(table, [...list.map((successor) => targets[successor]), targets[index]], exit.operands[0]);
    } else if (op === O.rethrow) {
      this.jump(exit.instr, [this.forwardLabels.get(args[0].block as Block) as Label], undefined, region);
    } else if (op !== Ir.jump) this.pieces.push({ kind: 'statement', tree: exit, region });
    if (op === Ir.jump || !op.ends) this.later(() => this.writeEdge(succs[0], next));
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
    else if (!this.fallsThrough(edge, next)) this.jump(plain(O.br), [this.use(edge)]);
  }

  /** The condition that is true when the branch takes `edge`. */
  private conditionFor(edge: Edge): Tree {
    const [condition] = this.codeOf(edge.from).terminator.operands;
    return edge === edge.from.succs[0] ? condition : negate(condition);
  }

  private writeBranchIf(taken: Edge, other: Edge, next: Next): void {
    this.jump(hintedFor(taken, plain(O.brIf)), [this.use(taken)], this.conditionFor(taken));
    this.later(() => this.writeEdge(other, next));
  }

  /** `if` the first edge, then the second: in an `else` or after the `end`. */
  private writeIf(first: Edge, second: Edge, next: Next, form: 'else' | 'after'): void {
    const label = { used: true };
    const opener = hintedFor(first, instr(O.if, VOID));
    this.pieces.push({ kind: 'open', instr: opener, label, condition: this.conditionFor(first), region: undefined });
    const close = (): void => this.close(label);
    const writeSecond = (): void => this.writeEdge(second, next);
    if (form === 'else') {
      this.later(
        () => this.writeEdge(first, next),
        () => this.pieces.push({ kind: 'divide', instr: plain(O.else), stores: [] }),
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
      // An `if` is no longer than `eqz; br_if`, and has no label for a compressor to spell out.
      const sparesTest = this.fallsThrough(out, next) && out === no && !isFreeToNegate(this.conditionFor(yes));
      if (startsRegion || sparesTest) this.writeIf(inline, out, next, 'after');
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
    const keepsOrder = yes.to.position <= no.to.position || !isFreeToNegate(this.conditionFor(yes));
    // The side that jumps to what comes next goes last, where it can fall through.
    const yesFirst = form === 'after' && yesJumps !== noJumps ? noJumps : keepsOrder;
    if (yesFirst) this.writeIf(yes, no, next, form);
    else this.writeIf(no, yes, next, form);
  }
}

/** The function's code. Control never falls off its end. */
export function structure(func: Func, code: ReadonlyMap<Block, BlockCode>, budget: Budget): Piece[] {
  return new Structurer(func, code, budget).run();
}
