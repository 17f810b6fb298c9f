/**
 * Runs lists of named passes, on any unit: a module, a function's SSA, or its stack code. It is the one place that
 * times a pass (`--timings`), prints after it (`--print-after`), skips it (`--skip-pass`) and verifies its result.
 *
 *   driver.run([{ name: 'combine', run: combine }], func, { print: printFunc, verify: assertValid })
 */

import type { Settings } from '../options.js';
import type { Report } from '../result.js';
import { messageOf } from './errors.js';

export interface Pass<Unit> {
  name: string;
  /** Says whether it changed anything. */
  run(unit: Unit): boolean;
}

/** A pass that waits for workers or for a compressor. */
export interface AsyncPass<Unit> {
  name: string;
  run(unit: Unit): boolean | Promise<boolean>;
}

/** How to look at one kind of unit. */
export interface Inspector<Unit> {
  print(unit: Unit): string;
  /** Throws unless the unit is well formed. */
  verify?(unit: Unit): void;
  onChange?(): void;
}

/** What a driver has seen. It is plain data, so that a worker can send it back. */
export type PassLog = Pick<Report, 'timings' | 'dumps'>;

export function mergeLog(log: PassLog, { timings = {}, dumps = [] }: PassLog): void {
  for (const [name, time] of Object.entries(timings)) {
    log.timings ??= {};
    log.timings[name] = (log.timings[name] ?? 0) + time;
  }
  for (const dump of dumps) {
    log.dumps ??= [];
    log.dumps.push(dump);
  }
}

export class Driver {
  constructor(
    private readonly settings: Pick<Settings, 'timings' | 'printAfter' | 'skipPasses' | 'fallbacks'>,
    private readonly log: PassLog = {},
  ) {}

  /** Times a step that is no pass, such as lifting. */
  time<Result>(name: string, step: () => Result): Result {
    if (!this.settings.timings) return step();
    const start = performance.now();
    try {
      return step();
    } finally {
      this.addTime(name, start);
    }
  }

  private addTime(name: string, start: number): void {
    if (this.settings.timings) mergeLog(this.log, { timings: { [name]: performance.now() - start } });
  }

  /** Runs each pass once. Says whether any changed the unit. */
  run<Unit>(passes: readonly Pass<Unit>[], unit: Unit, inspector: Inspector<Unit>): boolean {
    let changed = false;
    for (const pass of passes) changed = this.runPass(pass, unit, inspector) || changed;
    return changed;
  }

  /** Runs each pass once, and waits for it before the next. */
  async runAsync<Unit>(passes: readonly AsyncPass<Unit>[], unit: Unit, inspector: Inspector<Unit>): Promise<void> {
    for (const { name, run } of passes.filter(({ name }) => !this.settings.skipPasses.includes(name))) {
      const start = performance.now();
      const changed = await run(unit);
      this.addTime(name, start);
      if (changed) this.inspect(name, unit, inspector);
    }
  }

  /** Goes round the passes until none has anything left to do, or `maxRounds` times. */
  repeat<Unit>(passes: readonly Pass<Unit>[], unit: Unit, inspector: Inspector<Unit>, maxRounds: number): boolean {
    let changed = false;
    for (let step = 0, idle = 0; idle < passes.length && step < maxRounds * passes.length; step++) {
      idle = this.runPass(passes[step % passes.length], unit, inspector) ? 0 : idle + 1;
      changed ||= idle === 0;
    }
    return changed;
  }

  private runPass<Unit>(pass: Pass<Unit>, unit: Unit, inspector: Inspector<Unit>): boolean {
    const { name } = pass;
    if (this.settings.skipPasses.includes(name) || !this.time(name, () => pass.run(unit))) return false;
    this.inspect(name, unit, inspector);
    return true;
  }

  private inspect<Unit>(name: string, unit: Unit, inspector: Inspector<Unit>): void {
    const { printAfter, fallbacks } = this.settings;
    if (printAfter.includes(name)) mergeLog(this.log, { dumps: [{ pass: name, text: inspector.print(unit) }] });
    try {
      if (!fallbacks) inspector.verify?.(unit);
    } catch (cause) {
      throw new Error(`after ${name}: ${messageOf(cause)}`, { cause });
    }
    inspector.onChange?.();
  }
}
