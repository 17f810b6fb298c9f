/** What the flags that we do not own mean for our own stages. */
import type { InternalOptions, Level } from '../../run/options.js';

/** A flag that goes to wasm-opt. */
export interface ForeignFlag {
  flag: string;
  value: string | undefined;
}

/** These remove instructions that belong to no feature, so a fold would be free to bring them back. */
const LOWERS_CORE_INSTRUCTIONS = ['--remove-non-js-ops', '--alignment-lowering', '--avoid-reinterprets'];

/** The values given to any of these flags. A pass also takes its own as `--pass-arg=PASS@VALUE`. */
function valuesOf(foreign: readonly ForeignFlag[], ...flags: string[]): string[] {
  return foreign.flatMap(({ flag, value }) => {
    const [key, argument] = flag === '--pass-arg' || flag === '-pa' ? `--${value}`.split(/@(.*)/s) : [flag, value];
    return flags.includes(key) && argument ? [argument] : [];
  });
}

/** The level that a line spells out in numbers, as the last of Emscripten's does. */
export function levelInNumbers(foreign: readonly ForeignFlag[]): Level | undefined {
  const [speed, size] = [valuesOf(foreign, '--optimize-level', '-ol'), valuesOf(foreign, '--shrink-level', '-s')].map(
    (values) => Number(values.at(-1)),
  );
  return ([undefined, 'Os', 'Oz'] as const)[size] ?? ([undefined, 'O1', 'O2', 'O3', 'O4'] as const)[speed];
}

/** The flag, if there is one, after which functions must keep the instructions that wasm-opt gave them. */
export function flagAgainstFolds(foreign: readonly ForeignFlag[]): string | undefined {
  return foreign.find(({ flag }) => LOWERS_CORE_INSTRUCTIONS.includes(flag))?.flag;
}

export function bindingsOf(foreign: readonly ForeignFlag[]): InternalOptions {
  const has = (...flags: string[]): boolean => foreign.some(({ flag }) => flags.includes(flag));
  const segmentLimits = valuesOf(foreign, '--limit-segments').map(Number).filter(Number.isInteger);
  return {
    maxDataSegments: segmentLimits.length > 0 ? Math.min(...segmentLimits) : undefined,
    noInline: valuesOf(foreign, '--no-inline', '--no-full-inline'),
    zeroFilledMemory: has('--zero-filled-memory', '-uim'),
    lowMemoryUnused: has('--low-memory-unused', '-lmu'),
  };
}
