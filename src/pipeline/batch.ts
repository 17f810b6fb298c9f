/** A batch of functions is lifted and lowered in one task, and finished in another. This is what the two are given. */

import type { Settings } from '../options.js';
import type { StoredBody } from '../program/stored-body.js';
import type { Fallback } from '../result.js';
import type { PassLog } from '../support/driver.js';
import type { Change } from '../verify/change.js';
import type { SsaRecord } from '../verify/flow/ssa-record.js';
import type { Allowance } from '../wasm/host-limits.js';
import type { Declarations } from '../wasm/module.js';
import type { Feature } from '../wasm/types.js';

/** The same for all batches of a round. */
export interface Round {
  declarations: Declarations;
  features: ReadonlySet<Feature>;
  allowance: Allowance;
  settings: Settings;
  /** The module as the checker sees it, unless nothing is to be checked. */
  change: Change | undefined;
}

export interface BatchFunction extends StoredBody {
  index: number;
}

export interface Lowered {
  /** As Binaryen wrote it. */
  body: StoredBody;
  /** The optimized SSA, for the checker. */
  ssa: SsaRecord;
  /** How often each rule fired. */
  fired: Record<string, number>;
}

export interface LiftedBatch extends PassLog {
  functions: BatchFunction[];
  /** For each function: what came of it, or why it was not lifted. */
  attempts: (Lowered | { unlifted: string })[];
  fallbacks: Fallback[];
}
