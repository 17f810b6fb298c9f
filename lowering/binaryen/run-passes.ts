/** Runs the Binaryen passes that the user named, on a whole module. */
import type { Level, Settings } from '../../src/run/options.js';
import type { Feature } from '../../src/wasm/types.js';
import { featureFlags, loadBinaryen, readBinary, withModule } from './load.js';

/** Optimize and shrink levels, as wasm-opt sets them. */
const LEVELS: Readonly<Record<Level, [number, number]>> = {
  O: [2, 1],
  O1: [1, 0],
  O2: [2, 0],
  O3: [3, 0],
  O4: [4, 0],
  Os: [2, 1],
  Oz: [2, 2],
};

export interface PassJob {
  bytes: Uint8Array;
  features: Feature[];
  settings: Pick<Settings, 'firstPasses' | 'level' | 'passArguments' | 'fastMath' | 'trapsNeverHappen'>;
}

export async function runPasses({ bytes, features, settings }: PassJob): Promise<Uint8Array> {
  const binaryen = await loadBinaryen();
  // Binaryen's settings are global, so all of them are set here, with no `await` before they are used.
  const [optimizeLevel, shrinkLevel] = LEVELS[settings.level];
  binaryen.setOptimizeLevel(optimizeLevel);
  binaryen.setShrinkLevel(shrinkLevel);
  binaryen.setFastMath(settings.fastMath);
  binaryen.setTrapsNeverHappen(settings.trapsNeverHappen);
  binaryen.setDebugInfo(true);
  binaryen.setGenerateStackIR(true);
  // Its stack optimizer loses count of the values at a `delegate`.
  binaryen.setOptimizeStackIR(!features.includes('legacy-exceptions'));
  binaryen.clearPassArguments();
  for (const [name, value] of Object.entries(settings.passArguments)) binaryen.setPassArgument(name, value);
  return withModule(
    () => readBinary(binaryen, bytes, featureFlags(binaryen, features)),
    (module) => {
      module.runPasses(settings.firstPasses);
      return module.emitBinary();
    },
  );
}
