/** What the comparison of two functions is told about their modules. All but `signatures` can be sent to a worker. */
import type { Declarations } from '../wasm/module.js';
import type { Space } from '../wasm/ops.js';
import type { SignatureChange } from './claims.js';

/** The module before a change, or after it. */
export interface Side {
  declarations: Declarations;
  /**
   * By index: the item's name, which is its index before the change, or a higher number if it is new. Items that are
   * one and the same share a name. In a space that is left out, the index is the name.
   */
  names: Partial<Record<Space, Int32Array>>;
  /** The initializers of the globals that never change, encoded one after another, and where each starts, or -1. */
  initializers: Uint8Array;
  initializerStarts: Int32Array;
}

/** What the checker has found out for itself about the module before the change. */
export interface Knowledge {
  importedTags: number;
  /** The imported functions whose type is not final, so that the host may give one of a subtype. */
  openImports: readonly number[];
  cannotThrow: Uint8Array;
  neverReturns: Uint8Array;
  /** Private globals that no code reads. */
  unreadGlobals: ReadonlySet<number>;
  /** Private globals whose writes are ignored, and whose every read before the change may give any value. */
  arbitraryGlobals: ReadonlySet<number>;
  /** The segments that no instruction reads, so that dropping them does nothing. */
  unreadSegments: Record<'data' | 'elem', ReadonlySet<number>>;
  /** The function in each slot of the tables that never change. Other slots are null. */
  constantTables: ReadonlyMap<number, ReadonlyMap<number, number>>;
}

export interface Change {
  before: Side;
  after: Side;
  known: Knowledge;
  /** By `pairKey` of the two functions' names. */
  signatures?: ReadonlyMap<string, SignatureChange>;
}

export const pairKey = (before: number, after: number): string => `${before} ${after}`;

export function nameOf({ names }: Pick<Side, 'names'>, space: Space, index: number): number {
  return names[space]?.[index] ?? index;
}
