import { type DebugRequest, type Progress, type Settings, uses } from '../options.js';
import type { Report } from '../result.js';
import type { Pool } from '../runtime/pool.js';
import type { Measure } from '../support/compress.js';
import type { Coverage } from '../verify/glue/coverage.js';
import type { Allowance } from '../wasm/host-limits.js';
import type { Feature } from '../wasm/types.js';

/** What all stages of one run share. */
export interface Run {
  settings: Settings;
  debug: DebugRequest;
  pool: Pool;
  report: Report;
  measure: Measure;
  onProgress(progress: Progress): void;
}

export interface Step extends Run {
  /** How far the current stage is, from 0 to 1. */
  progress(fraction: number): void;
}

/** What every stage is given. */
export interface Context extends Step {
  /** The proposals that the input uses, and so the only ones that the output may use. */
  features: ReadonlySet<Feature>;
  /** The limits of hosts that the input keeps, and so the output must. */
  allowance: Allowance;
  coverage: Coverage;
  /** Reports work that the stage gave up. */
  fallBack(reason: string, count: number): void;
}

/** Starts a stage that takes the run's progress from `from` to `to`. */
export function during(run: Run, stage: string, from: number, to: number): Step {
  const progress = (fraction: number): void => run.onProgress({ stage, fraction: from + fraction * (to - from) });
  progress(0);
  return { ...run, progress };
}

/** The stage that optimizing as a whole goes by: the module passes, unless they are left out. */
export function optimizingStage(settings: Settings): 'module' | 'functions' {
  return uses(settings, 'module') ? 'module' : 'functions';
}
