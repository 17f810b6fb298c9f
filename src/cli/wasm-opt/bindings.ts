/** What the flags that we do not own mean for our own stages. */
import type { InlineLimits, InternalOptions, Level, Part } from '../../options.js';
import { PASS_ARGUMENT_KEYS, type Role, WASM_OPT_OPTIONS } from './option-table.js';
import { counterpartsOf, PART_OF_PACKING } from './skipped-passes.js';

/** A flag that goes to wasm-opt, as it was spelled. */
export interface ForeignFlag {
  flag: string;
  value: string | undefined;
}

/** In the long spelling, with `--pass-arg=KEY@VALUE` as `--KEY=VALUE`. */
function spelledOut({ flag, value }: ForeignFlag): ForeignFlag {
  const name = WASM_OPT_OPTIONS.get(flag)?.name ?? flag;
  if (name !== '--pass-arg') return { flag: name, value };
  const [key, argument] = `${value}`.split(/@(.*)/s);
  return { flag: `--${key}`, value: argument };
}

/** The values given to any of these options. */
function valuesOf(foreign: readonly ForeignFlag[], ...names: string[]): string[] {
  return foreign.map(spelledOut).flatMap(({ flag, value }) => (names.includes(flag) && value ? [value] : []));
}

export function flagWithRole(foreign: readonly ForeignFlag[], role: Role): string | undefined {
  return foreign.find(({ flag }) => WASM_OPT_OPTIONS.get(flag)?.role === role)?.flag;
}

/** The level that a line spells out in numbers, as the last of Emscripten's does. */
export function levelInNumbers(foreign: readonly ForeignFlag[]): Level | undefined {
  const [speed, size] = ['--optimize-level', '--shrink-level'].map((name) => Number(valuesOf(foreign, name).at(-1)));
  return ([undefined, 'Os', 'Oz'] as const)[size] ?? ([undefined, 'O1', 'O2', 'O3', 'O4'] as const)[speed];
}

function inlineLimitsOf(foreign: readonly ForeignFlag[]): InlineLimits {
  const limit = (name: string): number | undefined => {
    const text = valuesOf(foreign, name).at(-1);
    // wasm-opt reads it with `atoi` into an unsigned number, so -1 is no limit at all.
    return text === undefined ? undefined : Number.parseInt(text, 10) >>> 0;
  };
  return {
    always: limit('--always-inline-max-function-size'),
    oneCaller: limit('--one-caller-inline-max-function-size'),
    flexible: limit('--flexible-inline-max-function-size'),
    combinedBytes: limit('--inline-max-combined-binary-size'),
  };
}

/** The parts of our work that could undo what a flag asks for. */
function partsLeftOut(foreign: readonly ForeignFlag[]): { part: Part; warning: string }[] {
  const lowering = flagWithRole(foreign, 'binds-folds');
  const skipped = valuesOf(foreign, '--skip-pass').find((pass) => PART_OF_PACKING.includes(pass));
  const ordering = flagWithRole(foreign, 'binds-order') ?? (skipped && `--skip-pass=${skipped}`);
  return [
    ...(lowering ? [{ part: 'ssa' as const, warning: `left out the folds, which could undo ${lowering}` }] : []),
    ...(ordering ? [{ part: 'pack' as const, warning: `left out packing, which would not heed ${ordering}` }] : []),
  ];
}

export function bindingsOf(foreign: readonly ForeignFlag[]): InternalOptions {
  const has = (name: string): boolean => foreign.some(({ flag }) => WASM_OPT_OPTIONS.get(flag)?.name === name);
  const segmentLimits = valuesOf(foreign, '--limit-segments').map(Number).filter(Number.isInteger);
  return {
    maxDataSegments: segmentLimits.length > 0 ? Math.min(...segmentLimits) : undefined,
    noInline: valuesOf(foreign, '--no-inline', '--no-full-inline'),
    inlineLimits: inlineLimitsOf(foreign),
    skipPasses: counterpartsOf(valuesOf(foreign, '--skip-pass')),
    without: partsLeftOut(foreign).map(({ part }) => part),
    zeroFilledMemory: has('--zero-filled-memory'),
    lowMemoryUnused: has('--low-memory-unused'),
    keepModuleName: has('--emit-module-names'),
  };
}

/** Tells of the work that the flags cost, and of the options that only another release of wasm-opt has. */
export function warningsOf(foreign: readonly ForeignFlag[]): string[] {
  const unknown = foreign
    .map((each) => spelledOut(each).flag)
    .filter((flag) => !WASM_OPT_OPTIONS.has(flag) && !PASS_ARGUMENT_KEYS.has(flag.slice(2)));
  return [
    ...partsLeftOut(foreign).map(({ warning }) => warning),
    ...[...new Set(unknown)].map(
      (flag) => `wasmfold does not know ${flag.replace(/^--/, '')}, so only wasm-opt heeds it`,
    ),
  ];
}
