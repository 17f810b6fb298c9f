import type { Goal } from '../options.js';
import type { Feature, ValType } from '../wasm/types.js';

export interface CombineContext {
  features: ReadonlySet<Feature>;
  goal: Goal;
  /** Leaves out the rules that save bytes and cost time. */
  forSpeed?: boolean;
  /** The module does not use these, so a host that refuses them may be its target. */
  barredTypes?: readonly ValType[];
  fastMath: boolean;
  trapsNeverHappen: boolean;
  /** Counts each rule that fires, by name. */
  fired: Record<string, number>;
}
