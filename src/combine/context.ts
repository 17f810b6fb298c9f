import type { Goal } from '../run/options.js';
import type { Feature } from '../wasm/types.js';

export interface CombineContext {
  features: ReadonlySet<Feature>;
  goal: Goal;
  fastMath: boolean;
  trapsNeverHappen: boolean;
  /** Counts each rule that fires, by name. */
  fired: Record<string, number>;
}
