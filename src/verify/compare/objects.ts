/**
 * A new object is private to its side, which may move its allocation, fold writes into it or leave it out. When both
 * sides hand out objects that are alike, the two become one symbol.
 */
import type { Prover } from '../prove/prover.js';
import { Undecided } from '../steps.js';
import { type Allocation, K, type Term } from '../terms/term.js';
import type { Terms } from '../terms/terms.js';
import type { Cursor } from './machine.js';

const MAX_DEPTH = 500;

const kindOf = ({ allocation }: Term): string =>
  `${allocation?.maker.op.id} ${allocation?.name} ${allocation?.fields.length}`;

/** A cursor's values, followed by the fields of the private objects that they lead to. */
export class Slots {
  readonly values: readonly Term[];
  readonly objects: Term[] = [];
  /** The same for two cursors whose private objects are of the same kinds and in the same slots. */
  readonly shape: string = '';

  constructor(private readonly cursor: Cursor) {
    this.values = cursor.values;
    if (cursor.objects.size === 0) return;
    const values = [...cursor.values];
    const places = new Map<Term, number>();
    for (const [at, value] of values.entries()) {
      if (value.kind !== K.private) continue;
      if (!places.has(value)) {
        places.set(value, this.objects.push(value));
        for (const field of cursor.objects.get(value) as readonly Term[]) values.push(field);
      }
      this.shape += `${at}:${places.get(value)}:${kindOf(value)};`;
    }
    this.values = values;
  }

  /** The cursor with other values in its slots. */
  with(values: readonly Term[]): Cursor {
    const { cursor } = this;
    const { block, checks, movedAt } = cursor;
    if (cursor.objects.size === 0) return { block, values, checks, objects: cursor.objects, movedAt };
    let next = cursor.values.length;
    const objects = new Map<Term, readonly Term[]>();
    for (const object of this.objects) {
      const { length } = (object.allocation as Allocation).fields;
      objects.set(object, values.slice(next, next + length));
      next += length;
    }
    return { ...cursor, values: values.slice(0, cursor.values.length), objects };
  }
}

export class Escape {
  private readonly symbols = new Map<Term, Term>();

  constructor(
    private readonly terms: Terms,
    private readonly prover: Prover,
    private readonly left: Cursor,
    private readonly right: Cursor,
    private readonly heap: Term,
  ) {}

  readonly resolve = (term: Term): Term => (term.kind === K.private && this.symbols.get(term)) || term;

  /** Whether a value of the left side and one of the right look the same from outside. */
  match(ours: Term, theirs: Term, effort?: number, depth = 0): boolean {
    const [a, b] = [this.resolve(ours), this.resolve(theirs)];
    if (a.kind !== K.private && b.kind !== K.private) return this.prover.equal(a, b, effort);
    if (a.kind !== b.kind || kindOf(a) !== kindOf(b)) return false;
    if (depth > MAX_DEPTH) throw new Undecided('new objects are nested too deeply');
    const symbol = this.terms.unique(K.symbol, a.type);
    symbol.allocation = a.allocation;
    this.symbols.set(a, symbol).set(b, symbol);
    const [fields, others] = [this.left.objects.get(a), this.right.objects.get(b)] as (readonly Term[])[];
    this.terms.steps.spend(1 + fields.length / 4);
    if (!fields.every((field, at) => this.match(field, others[at], effort, depth + 1))) return false;
    symbol.allocation = { ...(a.allocation as Allocation), fields: fields.map(this.resolve), heap: this.heap };
    return true;
  }

  /** Gives up the privacy of every object that has a twin on the other side, by origin and then the oldest first. */
  matchTwins(effort: number): void {
    const [ours, theirs] = [this.left, this.right].map((cursor) =>
      new Slots(cursor).objects.sort((a, b) => a.id - b.id),
    );
    const originOf = ({ allocation }: Term): number | undefined => allocation?.maker.origin;
    for (const isAnyOrigin of [false, true]) {
      for (const a of ours)
        for (const b of theirs) if (isAnyOrigin || originOf(a) === originOf(b)) this.tryMatch(a, b, effort);
    }
  }

  private tryMatch(a: Term, b: Term, effort: number): void {
    const { symbols } = this;
    const { size } = symbols;
    this.terms.steps.spend(1 / 2);
    if (symbols.has(a) || symbols.has(b) || this.match(a, b, effort)) return;
    for (const object of [...symbols.keys()].slice(size)) symbols.delete(object);
  }

  /** The cursor without the objects that have been matched or cannot be reached. */
  after(cursor: Cursor): Cursor {
    if (cursor.objects.size === 0) return cursor;
    const slots = new Slots(cursor);
    if (this.symbols.size === 0 && slots.objects.length === cursor.objects.size) return cursor;
    this.terms.steps.spend(slots.values.length / 4);
    const resolved = slots.with(slots.values.map(this.resolve));
    return { ...resolved, objects: new Map([...resolved.objects].filter(([object]) => !this.symbols.has(object))) };
  }
}
