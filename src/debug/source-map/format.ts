/** Source maps (ECMA-426). That of a module has one line, whose columns are offsets in the file. */
import type { FunctionSpan } from '../layout.js';
import type { Positions } from '../positions.js';

/** What the format has no field for. It stands under the key `x_wasmfold`. */
export interface Extension {
  buildId: string;
  functions: [index: number, offset: number, end: number, name?: string][];
  /** The offsets of the segments whose code was merged. */
  merged: number[];
  /** Each has the index of an earlier frame, or -1 if it is the outermost, and then the fields of a segment. */
  frames: [caller: number, source: number, line: number, column: number, name?: number][];
  /** The innermost frame of each segment of inlined code. */
  inlined: [offset: number, frame: number][];
}

/** All that a map says of its module. Maps from other tools have only positions. */
export interface ModuleMap {
  positions: Positions;
  buildId?: string;
  functions?: FunctionSpan[];
}
