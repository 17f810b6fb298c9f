/** Source maps (ECMA-426). That of a module has one line, whose columns are offsets in the file. */
import type { FunctionSpan } from '../layout.js';
import type { Positions } from '../positions.js';

/** What the format has no field for. It stands under the key `x_wasmfold`. */
export interface Extension {
  buildId: string;
  functions: [index: number, offset: number, end: number, name?: string][];
  /** The offsets of the segments whose code was merged. */
  merged: number[];
  /** As in a segment. */
  places: [source: number, line: number, column: number, name?: number][];
  /** For each segment of inlined code: its offset, and then its frames as indices into `places`, innermost first. */
  inlined: [offset: number, ...places: number[]][];
}

/** All that a map says of its module. Maps from other tools have only positions. */
export interface ModuleMap {
  positions: Positions;
  buildId?: string;
  functions?: FunctionSpan[];
}
