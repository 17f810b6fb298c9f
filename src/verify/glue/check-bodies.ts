/** Checks what the function passes made of one function. */
import type { Func } from '../../ir/ir.js';
import type { Settings } from '../../options.js';
import type { Change } from '../change.js';
import { type Form, FunctionCheck, formOfCode, formOfSsa, type ProofFailure } from '../check-function.js';
import { type SsaRecord, ssaOf } from '../flow/ssa-record.js';
import type { Check } from './coverage.js';
import { hintsFor } from './hints-for-checker.js';

/** Makes a function's SSA again. */
export interface Replay {
  lifted(): Func;
  afterEachPass(see: (func: Func) => void): void;
}

export class BodyCheck {
  private readonly check: FunctionCheck;

  constructor(
    private readonly change: Change,
    private readonly func: number,
    private readonly earlier: Uint8Array,
    private readonly settings: Settings,
  ) {
    this.check = new FunctionCheck(change, { before: func, after: func });
  }

  /** Unless it came `through` the SSA, `body` is what the stack passes made of the earlier one. */
  doubtOf(
    body: Uint8Array,
    through?: { ssa: SsaRecord; replay: Replay },
  ): (ProofFailure & { check: Check; func: number }) | undefined {
    if (Buffer.compare(body, this.earlier) === 0) return undefined;
    const source = through ? formOfSsa(ssaOf(through.ssa), this.change.before.declarations) : this.read(this.earlier);
    const lowering = this.check.compare(source, this.read(body), 'rewritten');
    const goesOn = through && this.settings.verify && !lowering?.isDifferent;
    const whole = goesOn ? this.upTo(source, through.replay) : undefined;
    const { func } = this;
    if (lowering && !whole?.isDifferent) return { ...lowering, check: 'lowering', func };
    return whole && { ...whole, check: 'whole', func };
  }

  private read(body: Uint8Array): Form {
    return formOfCode(body, this.func, this.change.before.declarations);
  }

  /** In one step if that works, and otherwise by halves of the passes. */
  private upTo(optimized: Form, replay: Replay): ProofFailure | undefined {
    const withHints = (func: Func): Form => formOfSsa(func, this.change.before.declarations, hintsFor(func));
    const forms = [withHints(replay.lifted())];
    const lifting = this.check.compare(this.read(this.earlier), forms[0], 'rewritten');
    if (lifting) return lifting;
    if (!this.check.whyNotShown(forms[0], optimized, 'optimized', true)) return undefined;
    replay.afterEachPass((func) => forms.push(withHints(func)));
    forms.push(optimized);
    const within = (from: number, to: number): ProofFailure | undefined => {
      const middle = (from + to) >> 1;
      return middle === from ? between(from, to) : (between(from, middle) ?? between(middle, to));
    };
    const between = (from: number, to: number): ProofFailure | undefined => {
      const isOneStep = to === from + 1;
      const reason = this.check.whyNotShown(forms[from], forms[to], 'optimized', !isOneStep);
      if (reason === undefined) return undefined;
      return isOneStep ? this.judge(forms[from], forms[to], reason) : within(from, to);
    };
    return within(0, forms.length - 1);
  }

  private judge(before: Form, after: Form, reason: string): ProofFailure {
    const { fastMath, trapsNeverHappen, lowMemoryUnused } = this.settings;
    const mayDiffer = fastMath || trapsNeverHappen || lowMemoryUnused;
    return mayDiffer
      ? { isDifferent: false, reason: `${reason}, which a flag may change` }
      : this.check.classify(before, after, reason);
  }
}
