/** What a module pass says that it did. The checker believes none of it: a false claim only makes the check fail. */
import type { Instr } from '../wasm/instr.js';

/** Calls of one function have become calls of another, or of the same one with another signature. */
export interface SignatureChange {
  before: number;
  after: number;
  /** For each parameter afterwards: the earlier parameter that it stands for, or a constant. Default: the same. */
  params?: readonly (number | Instr)[];
  /** By earlier parameter: the constant that every such call passes. */
  constants?: ReadonlyMap<number, Instr>;
  /** Why the results are gone: no caller uses them, or they are always this constant. */
  result?: 'unused' | Instr;
}

/** By position in the earlier body: the calls that were inlined, each with those that had been inlined into its callee. */
export type InlinedCalls = ReadonlyMap<number, InlinedCalls | undefined>;

export class Claims {
  readonly signatures: SignatureChange[] = [];
  /** By caller. */
  readonly inlined = new Map<number, InlinedCalls>();
  /** By function that is gone: the one that stands in for it. */
  readonly merged = new Map<number, number>();
  /** The functions that now only call the one that has their code. */
  readonly thunks = new Set<number>();
  /** By caller: the positions in its earlier body of the calls that went because they do nothing. */
  readonly idleCalls = new Map<number, readonly number[]>();
  /** The globals whose values decide nothing that can be seen. */
  readonly unobservedGlobals = new Set<number>();
  /** By function: why its change is outside the check. It then counts as not decided. */
  readonly unchecked = new Map<number, string>();
  /** Whether empty slots of tables now hold a function that traps, which changes only the kind of the trap. */
  fillsEmptySlots = false;
}
