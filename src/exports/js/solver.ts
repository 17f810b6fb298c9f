/**
 * Propagates values between cells until nothing changes.
 *
 * A cell holds a bounded number of values, which keeps the work close to linear. An object that does not fit escapes,
 * and the unknown value takes its place. That loses precision and never a use, since all that escapes counts as used.
 */
import {
  ANY_NUMBER,
  ANY_TEXT,
  Cell,
  type ExportedFunction,
  type JsObject,
  type Place,
  SOME_EXPORT,
  type Text,
  UNKNOWN,
  type Value,
  type Watcher,
} from './values.js';

/** How many values a cell holds, and how much work an expression takes, before they are followed less closely. */
const FIRST_LIMITS = { objects: 24, texts: 96, stepsOfPlace: Infinity };
/** For what is left of a large program after the first steps. */
const LATER_LIMITS = { objects: 6, texts: 12, stepsOfPlace: 200 };
const FIRST_STEPS = 400_000;
const MAX_NUMBERS = 8;
const MAX_TEXT_LENGTH = 200;

export class OutOfSteps extends Error {}

export abstract class Solver {
  /** The code on whose behalf the current step runs, and how many calls deep its function was copied. */
  place: Place = { script: { name: '', text: '' }, offset: 0 };
  depth = 0;
  #steps = 0;
  readonly #maxSteps: number;
  #queue: Cell[] = [];
  #whenSettled: (() => void)[] = [];
  readonly #constants = new Map<Value, Cell>();
  readonly #texts = new Map<string, Text>();
  /** The value of `undefined` and `null`. */
  readonly nothing: Cell = Object.assign(new Cell(), { isConstant: true });
  readonly unknown: Cell = this.constant(UNKNOWN);

  constructor(steps: number) {
    this.#maxSteps = steps;
  }

  /** Makes up for a value that is no longer followed. */
  protected abstract overflow(value: JsObject | ExportedFunction): void;

  step(count = 1): void {
    this.#steps += count;
    if (this.#steps > this.#maxSteps) throw new OutOfSteps();
    this.place.steps = (this.place.steps ?? 0) + count;
  }

  /** In a large program, an expression that has taken much work is no longer followed closely. */
  get isCostly(): boolean {
    return (this.place.steps ?? 0) > this.#limits.stepsOfPlace;
  }

  get #limits(): typeof FIRST_LIMITS {
    return this.#steps < FIRST_STEPS ? FIRST_LIMITS : LATER_LIMITS;
  }

  text(text: string, { isExact = true, isNumber = false, depth = 0 } = {}): Text {
    if (text.length > MAX_TEXT_LENGTH) return this.text(text.slice(0, MAX_TEXT_LENGTH), { isExact: false, depth });
    if (text === '' && !isExact) return ANY_TEXT;
    const id = `${Number(isExact)}${Number(isNumber)}${depth}${text}`;
    const known = this.#texts.get(id) ?? { kind: 'text', text, isExact, isNumber, depth };
    this.#texts.set(id, known);
    return known;
  }

  constant(value: Value): Cell {
    let cell = this.#constants.get(value);
    if (!cell) {
      cell = new Cell();
      cell.values.push(value);
      cell.isConstant = true;
      this.#constants.set(value, cell);
    }
    return cell;
  }

  add(cell: Cell, given: Value): void {
    if ((given.kind === 'text' && cell.hasAnyText) || cell.values.includes(given)) return;
    const value = this.#admitted(cell, given);
    if (value !== given && cell.values.includes(value)) return;
    cell.values.push(value);
    cell.hasAnyText ||= value === ANY_TEXT;
    this.#enqueue(cell);
  }

  /** Calls `visit` once for each value that the cell has or will have. */
  watch(cell: Cell, visit: (value: Value) => void): void {
    if (cell.isConstant) {
      for (const value of cell.values) visit(value);
      return;
    }
    this.step();
    cell.watchers ??= [];
    cell.watchers.push({ visit, seen: 0, place: this.place, depth: this.depth });
    if (cell.values.length > 0) this.#enqueue(cell);
  }

  flow(from: Cell, to: Cell): void {
    if (from !== to) this.watch(from, (value) => this.add(to, value));
  }

  union(...cells: Cell[]): Cell {
    const all = new Cell();
    for (const cell of cells) this.flow(cell, all);
    return all;
  }

  /** `action`, made to run later on behalf of the current place. */
  fromHere<Args extends unknown[]>(action: (...args: Args) => void): (...args: Args) => void {
    const { place, depth } = this;
    return (...args) => {
      const outer = { place: this.place, depth: this.depth };
      Object.assign(this, { place, depth });
      action(...args);
      Object.assign(this, outer);
    };
  }

  /** For work that is linear in the program's size, and so need not make the current place costly. */
  uncharged(action: () => void): void {
    const { place } = this;
    this.place = { script: place.script, offset: place.offset };
    action();
    this.place = place;
  }

  /** Keeps a long chain of calls off the stack. */
  later(action: () => void): void {
    const trigger = new Cell();
    trigger.values.push(UNKNOWN);
    this.watch(trigger, action);
  }

  /** For a decision that rests on what a cell does not hold. */
  whenSettled(action: () => void): void {
    this.#whenSettled.push(this.fromHere(action));
  }

  solve(): void {
    while (this.#queue.length > 0 || this.#whenSettled.length > 0) {
      if (this.#queue.length === 0) for (const action of this.#whenSettled.splice(0)) action();
      for (const cell of this.#queue.splice(0)) this.#notify(cell);
    }
  }

  #notify(cell: Cell): void {
    cell.isQueued = false;
    for (const watcher of cell.watchers as Watcher[]) {
      while (watcher.seen < cell.values.length) {
        this.place = watcher.place;
        this.depth = watcher.depth;
        const value = cell.values[watcher.seen++];
        if (value.kind === 'text' && value !== ANY_TEXT && cell.hasAnyText) continue;
        this.step();
        watcher.visit(value);
      }
    }
  }

  #enqueue(cell: Cell): void {
    if (cell.isQueued || !cell.watchers) return;
    cell.isQueued = true;
    this.#queue.push(cell);
  }

  /** The value itself, or a wider one if the cell is full. */
  #admitted(cell: Cell, value: Value): Value {
    if (value.kind === 'text') {
      if (this.isCostly) return value.isNumber ? ANY_NUMBER : ANY_TEXT;
      if (value.isNumber) return cell.numberCount++ < MAX_NUMBERS ? value : ANY_NUMBER;
      return cell.textCount++ < this.#limits.texts ? value : ANY_TEXT;
    }
    if (value.kind === 'export' && this.isCostly) {
      this.overflow(value);
      return SOME_EXPORT;
    }
    if (value.kind !== 'object' || value.isBuiltIn) return value;
    // A function that has escaped is still followed, so that what the program passes to it does not escape too.
    if (value.escapedTo && !value.invoke) return UNKNOWN;
    if (!this.isCostly && cell.objectCount++ < this.#limits.objects) return value;
    this.overflow(value);
    return UNKNOWN;
  }
}
