/** Runs Binaryen's own passes on a whole module. */
import type { Level, Settings } from '../../src/options.js';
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
  settings: Pick<Settings, 'level' | 'passArguments' | 'fastMath' | 'trapsNeverHappen'>;
  /** Passes for the whole module. */
  passes?: string[];
  /** The size, in Binaryen's nodes, up to which a function with one caller is inlined. By default, any size. */
  oneCallerLimit?: number;
  /** Functions that get the level's function passes, less the skipped ones. */
  functions?: { index: number; skipped: string[] }[];
}

export async function runPasses(job: PassJob): Promise<Uint8Array> {
  const { bytes, features, settings, passes = [], oneCallerLimit = -1, functions = [] } = job;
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
  binaryen.setOneCallerInlineMaxSize(oneCallerLimit);
  return withModule(
    () => readBinary(binaryen, bytes, featureFlags(binaryen, features)),
    (module) => {
      binaryen.clearPassesToSkip();
      module.runPasses(passes);
      for (const { index, skipped } of functions) {
        binaryen.clearPassesToSkip();
        for (const pass of skipped) binaryen.addPassToSkip(pass);
        module.optimizeFunction(module.getFunctionByIndex(index));
      }
      return module.emitBinary();
    },
  );
}
