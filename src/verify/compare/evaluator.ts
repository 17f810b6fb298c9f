/** What the meaning of an instruction may ask of the machine that runs it. */
import type { Side } from '../change.js';
import type { Facts } from '../prove/facts.js';
import type { Term } from '../terms/term.js';
import type { Terms } from '../terms/terms.js';

/** The states of the memories, the globals and the heap. Effects are matched one by one, so both sides share them. */
export type World = readonly [memory: Term, globals: Term, heap: Term];

/** What the machines of both sides share. */
export interface Environment {
  facts: Facts;
  globals: {
    read(machine: Evaluator, index: number): Term;
    absorbsWrite(machine: Evaluator, index: number, value: Term): boolean;
  };
}

export interface Evaluator {
  readonly terms: Terms;
  readonly side: Side;
  readonly setting: Environment;
  readonly world: World;
  /** The side traps unless the condition holds. */
  readonly require: (condition: Term) => void;
  fieldsOf(object: Term): readonly Term[];
  setFields(object: Term, fields: readonly Term[]): Term;
  turnAt(place: Term): number;
}
