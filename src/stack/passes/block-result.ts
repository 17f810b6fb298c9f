/** Makes the exits of a construct carry the value of one local on the stack. `results.ts` decides where. */
import { append } from '../../support/collections.js';
import { instr, plain } from '../../wasm/instr.js';
import { isNumberConstant, O } from '../../wasm/ops.js';
import { isNullable } from '../../wasm/types.js';
import type { Code } from '../edit/code.js';
import { openEarlier } from '../edit/hoist.js';
import type { Liveness } from '../edit/is-live.js';
import type { Node, Scope } from '../edit/node.js';
import { findDominator, operandStart, REACH, sequenceEnd, someNode } from '../edit/walk.js';
import { keepValue } from './keep-on-stack.js';

/** How many constructs, each the last item of the one around it, may get a result together. */
const NESTING = 6;
/**
 * A value that is pushed before a `br_if` and dropped after it breaks up code that would otherwise repeat, as Asyncify's
 * test after each call does. In bytes, beside the `drop`'s own.
 */
const COMPRESSED_DROP_COST = 2;

export function canTakeResult(scope: Scope): boolean {
  if (!scope.isVoid) return false;
  if (!scope.isLoop) for (const branch of scope.branches) if (branch.op === O.brTable) return false;
  return true;
}

/** The branches to its end, and the `else` and `end` that an arm runs into. */
export function exitsOf(scope: Scope): Node[] {
  const exits = scope.isLoop ? [] : [...scope.branches];
  for (const closer of [scope.otherwise, scope.end]) if (closer && !closer.prev.op.ends) exits.push(closer);
  return exits.sort((a, b) => a.position - b.position);
}

export class BlockResult {
  /** The stores whose value now also goes by the stack, with the `drop` of each that feeds a `br_if`. */
  private readonly stores = new Map<Node, Node | undefined>();
  private readonly drops = new Set<Node>();
  /** By store of a constant: the exits' own copies of that constant. */
  private readonly copies = new Map<Node, Node[]>();

  constructor(
    private readonly code: Code,
    private readonly local: number,
    private readonly liveness: Liveness,
  ) {}

  private isWritten(first: Node, stop: Node): boolean {
    return someNode(first, stop, (node) => node.writes(this.local));
  }

  /** Leaves on top at `point` what a store or an earlier exit has taken off the stack. Gives that store or `drop`. */
  private uncover(point: Node): Node | undefined {
    const { code, local } = this;
    const blocks: Node[] = [];
    let item = point;
    for (let above = 0, steps = REACH; steps > 0; steps--) {
      const before = item.before;
      if (!before) {
        item = item.prev;
        if (item.op !== O.block || item === code.root.open || item.pops > 0 || above > 0) return undefined;
        blocks.unshift(item);
        continue;
      }
      item = before;
      const isSource = this.drops.has(item) || (item.op === O.localSet && item.writes(local));
      if (isSource && above === 0) break;
      above -= item.pushes;
      if (above < 0 || steps === 1 || this.isWritten(item, item.after)) return undefined;
      above += item.pops;
    }
    if (blocks.length > 0) {
      const start = item.op === O.localSet && operandStart(item);
      if (!start) return undefined;
      openEarlier(code, blocks, start);
    }
    if (item.op === O.localSet) return code.replace(item, instr(O.localTee, local));
    code.remove(item);
    return item;
  }

  /**
   * Pushes the local's value before `point`: as the constant that it holds, if that lets a store go. False if it is
   * non-nullable and may not have been set.
   */
  private push(point: Node): boolean {
    const writes = (node: Node): boolean => node.writes(this.local);
    const store = findDominator(point, REACH, writes, writes);
    if (!store && this.local >= this.code.paramCount && !isNullable(this.code.locals[this.local].type)) return false;
    const constant = store?.op === O.localSet && isNumberConstant(store.prev.op) ? store.prev : undefined;
    const pushed = this.code.insert(constant?.instr ?? instr(O.localGet, this.local), point);
    if (store && constant) append(this.copies, store, pushed);
    return true;
  }

  /** Puts the value where `exit` takes it from. A `br_if` leaves it behind, so a `drop` follows. */
  private supply(exit: Node, nesting: number): boolean {
    const { code } = this;
    const point = exit.op === O.brIf ? operandStart(exit) : exit;
    if (!point || this.isWritten(point, exit)) return false;
    const source = this.uncover(point);
    const inner = exit.closes ? exit.before?.scope : undefined;
    if (!source && inner && nesting > 0 && canTakeResult(inner) && this.isWritten(inner.open, exit)) {
      return this.carry(inner, nesting - 1);
    }
    if (!source && !this.push(point)) return false;
    const drop = exit.op === O.brIf ? code.insert(plain(O.drop), exit.next) : undefined;
    if (drop) this.drops.add(drop);
    if (source?.op === O.localTee) this.stores.set(source, drop);
    return true;
  }

  /** Gives `scope` a result, and each of its exits the value. False if one of them cannot have it. */
  carry(scope: Scope, nesting = NESTING): boolean {
    const exits = exitsOf(scope);
    this.code.retype(scope, this.code.locals[this.local].type);
    if (!exits.every((exit) => this.supply(exit, nesting))) return false;
    if (scope.open.op === O.if && !scope.otherwise) {
      // A compressor pays more for the new arm than it gains.
      if (this.code.target.goal !== 'raw') return false;
      this.code.addElse(scope, scope.end);
      return this.push(scope.end);
    }
    return true;
  }

  /** Stores the result, unless it can stay on the stack. */
  receive({ end }: Scope): void {
    const set = this.code.insert(instr(O.localSet, this.local), end.next);
    this.tidy();
    keepValue(this.code, set, this.liveness);
  }

  /** Removes the stores that nothing reads any more. */
  private tidy(): void {
    const { code, local, liveness } = this;
    for (const [store, copies] of this.copies) {
      if (store.removed || liveness.isLive(local, store.next)) {
        for (const copy of copies) code.replace(copy, instr(O.localGet, local));
      } else {
        code.remove(store.prev);
        code.remove(store);
      }
    }
    for (const [tee, drop] of this.stores) {
      if (!liveness.isLive(local, tee.next)) {
        code.remove(tee);
      } else if (drop && !drop.removed && !someNode(tee.next, drop.prev, (node) => this.mayRead(node))) {
        code.remove(tee);
        code.replace(drop, instr(O.localSet, local));
      }
    }
  }

  private mayRead(node: Node): boolean {
    return this.code.hasHandlers || node.reads(this.local) || node.targets.length > 0;
  }

  /** What the new `drop`s cost beyond their bytes. One is free if the sequence never falls out of its end. */
  costOfDrops(): number {
    const drops = [...this.drops].filter(({ removed }) => !removed);
    const free = drops.filter((drop) => sequenceEnd(drop)?.prev.op.ends).length;
    return (this.code.target.goal === 'raw' ? 0 : COMPRESSED_DROP_COST * drops.length) - free;
  }
}
