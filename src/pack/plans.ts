/** How much work each effort spends on the code. */
import type { Effort } from '../options.js';
import type { Search } from './locals/choose-locals.js';

export type Step = Search | 'rearrange' | 'rearrange ignoring locals';

export interface Plan {
  /** Functions agree best within one shard, and a module of several shards can use several cores. */
  shardBytes: number;
  steps: readonly Step[];
  /** Whether the real compressor chooses among the results of the searches, or the last one stands. */
  judged: boolean;
}

const FIRST: Search = { blank: true, greedyRounds: 2, phases: 3, moveRounds: 1, horizon: 16 };
const LAST: Search = { ...FIRST, blank: false, greedyRounds: 0, moveRounds: 2 };
const THOROUGH: Search = { blank: false, greedyRounds: 2, phases: 4, moveRounds: 2, horizon: 24 };
const THOROUGH_ROUND: Step[] = ['rearrange', THOROUGH, 'rearrange', { ...THOROUGH, greedyRounds: 0 }];

export const PLANS: Readonly<Record<Effort, Plan>> = {
  fast: { shardBytes: 128_000, steps: [{ ...FIRST, greedyRounds: 1, phases: 1, horizon: 8 }], judged: false },
  normal: { shardBytes: 400_000, steps: ['rearrange ignoring locals', FIRST, 'rearrange', LAST], judged: false },
  max: {
    shardBytes: 2_000_000,
    steps: [
      'rearrange ignoring locals',
      { ...THOROUGH, blank: true, greedyRounds: 4 },
      ...THOROUGH_ROUND,
      ...THOROUGH_ROUND,
      ...THOROUGH_ROUND,
    ],
    judged: true,
  },
};

/** The choices within functions do not change raw size. */
export const RAW_PLAN: Plan = { ...PLANS.fast, steps: [] };
