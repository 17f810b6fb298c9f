/** The size and diff reports, as `--json` prints them. Fields may be added, but never changed or taken away. */
import type { Goal } from '../run/options.js';
import type { Sizes } from '../run/result.js';

export interface SectionSize {
  name: string;
  /** Raw bytes, with the section's id and length. */
  bytes: number;
}

export interface FunctionSize {
  /** In a component, the number of the core module that holds the function. */
  module?: number;
  index: number;
  /** From the name section, demangled. */
  name?: string;
  export?: string;
  /** Raw bytes, with the length prefix. */
  bytes: number;
  /** Equal for functions whose code differs at most in indices and encoding. */
  shape: string;
  /** Nearly equal for functions that are alike. */
  sketch: string;
}

export interface FileSize {
  path: string;
  sizes: Sizes;
  /** They add up to `sizes.raw`. */
  sections: SectionSize[];
  /** With the code section's header, they add up to that section. */
  functions: FunctionSize[];
  warnings: string[];
}

export interface BudgetCheck {
  goal: Goal;
  limit: number;
  bytes: number;
  exceeded: boolean;
}

export interface SizeReport {
  kind: 'size';
  version: 1;
  total: Sizes;
  budget?: BudgetCheck;
  files: FileSize[];
}

/** Raw bytes before and after. A side on which the thing does not exist has 0. */
export interface Change {
  name: string;
  before: number;
  after: number;
}

export interface FunctionChange extends Change {
  status: 'added' | 'removed' | 'changed';
  /** Its earlier name, if both sides name it and they differ. */
  was?: string;
}

export interface FunctionGroup {
  count: number;
  before: number;
  after: number;
}

export interface FileDiff {
  /** Absent for a file that was added. */
  beforePath?: string;
  /** Absent for a file that was removed. */
  afterPath?: string;
  before: Sizes;
  after: Sizes;
  sections: Change[];
  /** The largest change comes first. */
  functions: FunctionChange[];
  /** Functions with the same code, whose size moved only because an index or a length is written differently. */
  renumbered: FunctionGroup;
  /** Functions that kept their size. */
  sameSize: FunctionGroup;
  warnings: string[];
}

export interface DiffReport {
  kind: 'diff';
  version: 1;
  before: Sizes;
  after: Sizes;
  budget?: BudgetCheck;
  files: FileDiff[];
}
