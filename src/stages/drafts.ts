/** The module as each stage left it, and the choice of the one to hand out. */
import { checkOutput } from '../check/check-output.js';
import type { Measure } from '../compress.js';
import { InputError } from '../errors.js';
import type { StageName } from '../result.js';
import { encodeModule } from '../wasm/encode-module.js';
import type { Module } from '../wasm/module.js';
import { addFallback, type Context, recordFault, uses } from './context.js';

interface Draft {
  stage: StageName;
  module: Module;
  bytes: Uint8Array;
}

export class Drafts {
  private readonly drafts: Draft[] = [];

  /** `start` is what the output must be able to stand in for. */
  constructor(
    private readonly start: { module: Module; bytes: Uint8Array },
    private readonly context: Context,
  ) {}

  private get latest(): { module: Module; bytes: Uint8Array } {
    return this.drafts.at(-1) ?? this.start;
  }

  /** Runs a stage on the latest draft. If it fails, the run goes on without it. */
  async add(stage: StageName, run: (module: Module, context: Context) => Module | Promise<Module>): Promise<void> {
    const { settings, report } = this.context;
    try {
      const module = await run(this.latest.module, this.context);
      this.drafts.push({ stage, module, bytes: encodeModule(module) });
    } catch (error) {
      if (error instanceof InputError && stage === 'functions') throw error;
      recordFault(settings, report.fallbacks, stage, error);
    }
  }

  /** The latest draft that passes the check and is no larger than the start, or else the start. */
  async choose(measure: Measure): Promise<Uint8Array> {
    while (this.drafts.length > 0 && !(await this.accepts(this.drafts[this.drafts.length - 1], measure)))
      this.drafts.pop();
    const { report } = this.context;
    if (this.drafts.length === 0) report.interfaceCheck = 'the module is unchanged';
    let size = this.start.bytes.length;
    for (const { stage, bytes } of this.drafts) {
      const earlier = report.stages.find(({ name }) => name === stage);
      if (earlier) earlier.saved += size - bytes.length;
      else report.stages.push({ name: stage, saved: size - bytes.length });
      size = bytes.length;
    }
    return this.latest.bytes;
  }

  private async accepts({ stage, bytes }: Draft, measure: Measure): Promise<boolean> {
    const { settings, features, report } = this.context;
    const sizes = Promise.all([measure(bytes), measure(this.start.bytes)]);
    try {
      report.interfaceCheck = await checkOutput({ ...this.start, features }, bytes);
    } catch (error) {
      recordFault(settings, report.fallbacks, stage, error);
      return false;
    }
    const [after, before] = await sizes;
    const larger = (['raw', settings.goal] as const).find((goal) => after[goal] > before[goal]);
    if (!larger || !uses(settings, 'keep-smaller')) return true;
    addFallback(report.fallbacks, { stage, reason: `its result was larger than the input (${larger})`, count: 1 });
    return false;
  }
}
