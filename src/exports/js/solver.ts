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
  type JsObject,
  type Place,
  type Text,
  UNKNOWN,
  type Value,
  type Watcher,
} from './values.js';

const MAX_OBJECTS = 24;
const MAX_TEXTS = 96;
const MAX_NUMBERS = 8;
const MAX_TEXT_LENGTH = 200;

export class OutOfSteps extends Error {}

export abstract class Solver {
  /** The code on whose behalf the current step runs, and how many calls deep its function was copied. */
  place: Place = { script: { name: '', text: '' }, offset: 0 };
  depth = 0;
  #stepsLeft: number;
  #queue: Cell[] = [];
  #whenSettled: (() => void)[] = [];
  readonly #constants = new Map<Value, Cell>();
  readonly #texts = new Map<string, Text>();
  /** The value of `undefined` and `null`. */
  readonly nothing: Cell = Object.assign(new Cell(), { isConstant: true });
  readonly unknown: Cell = this.constant(UNKNOWN);

  constructor(steps: number) {
    this.#stepsLeft = steps;
  }

  protected abstract overflow(object: JsObject): void;

  step(): void {
    if (--this.#stepsLeft < 0) throw new OutOfSteps();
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
    if (cell.values.includes(given)) return;
    const value = this.#admitted(cell, given);
    if (value !== given && cell.values.includes(value)) return;
    cell.values.push(value);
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
        this.step();
        this.place = watcher.place;
        this.depth = watcher.depth;
        watcher.visit(cell.values[watcher.seen++]);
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
      if (value.isNumber) return cell.numberCount++ < MAX_NUMBERS ? value : ANY_NUMBER;
      return cell.textCount++ < MAX_TEXTS && !cell.values.includes(ANY_TEXT) ? value : ANY_TEXT;
    }
    if (value.kind !== 'object' || value.isBuiltIn) return value;
    // A function that has escaped is still followed, so that what the program passes to it does not escape too.
    if (value.escapedTo && !value.invoke) return UNKNOWN;
    if (cell.objectCount++ < MAX_OBJECTS) return value;
    this.overflow(value);
    return UNKNOWN;
  }
}
