/** Written by `npm run fit`. */
import type { Weights } from './weights.js';

export const FITTED_WEIGHTS: Readonly<Record<'brotli' | 'gzip', Weights>> = {
  brotli: {
    windowBits: 18,
    nearBits: 4,
    contextShare: 0.7,
    holeBits: 4,
    windows: [
      { bits: 13, reach: 14, worth: 1.1, chance: 0.45 },
      { bits: 21, reach: 26, worth: 1.1, chance: 0.45 },
      { bits: 30, reach: 36, worth: 1.1, chance: 0.75 },
      { bits: 46, reach: 40, worth: 0.8, chance: 0.75 },
    ],
    frequencies: [0.15, 0.4, 0.4],
    otherBytes: 0,
    neighbourRegret: 0.6,
    runReaches: [22, 32, 40],
    literals: 0.4,
  },
  gzip: {
    windowBits: 15,
    nearBits: 4,
    contextShare: 0.1,
    holeBits: 4,
    windows: [
      { bits: 13, reach: 19, worth: 1.1, chance: 0.45 },
      { bits: 21, reach: 35, worth: 1.1, chance: 0.45 },
      { bits: 30, reach: 48, worth: 1.1, chance: 0.75 },
      { bits: 46, reach: 54, worth: 0.8, chance: 0.75 },
    ],
    frequencies: [0.15, 0.4, 0.4],
    otherBytes: 0.3,
    neighbourRegret: 0.6,
    runReaches: [22, 32, 40],
    literals: 0.4,
  },
};
