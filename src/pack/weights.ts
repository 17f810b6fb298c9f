/** What packing believes of a compressor. `npm run fit` fits these to the real one again, and writes `fitted-weights.ts`. */

/** For windows of one size, in `locals/patterns.ts`. */
export interface WindowWeights {
  /** A window runs until it would take this many bits to spell out. */
  bits: number;
  /** For `copyValues`, and what scales those. */
  reach: number;
  worth: number;
  /** How likely a web without an index is to get the one that a copy needs. */
  chance: number;
}

export interface Weights {
  /** Copies from further back than this many bits are worth nothing. */
  windowBits: number;
  /** Distances shorter than this many bits all cost about the same. */
  nearBits: number;
  /** How far a byte's code depends on the byte before it. */
  contextShare: number;
  /** What a local index is taken to cost before it is chosen. */
  holeBits: number;
  windows: WindowWeights[];
  /** For `get`, `set` and `tee`: how much the frequency of an index counts. */
  frequencies: number[];
  /** How much the other bytes of the code count towards that, since without contexts they share one code. */
  otherBytes: number;
  /** How much of its loss counts against taking the index that an unset neighbour wants. */
  neighbourRegret: number;
  /** For rearranging: the reach of each size of run, and how much the bits of literals count. */
  runReaches: number[];
  literals: number;
}
