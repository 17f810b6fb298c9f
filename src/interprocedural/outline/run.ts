/** A run of instructions that grows at its end, and the function that could take its place. */
import { mix } from '../../support/hash.js';
import { type Body, type Instr, indexed, plain, sameInstr } from '../../wasm/instr.js';
import { O } from '../../wasm/ops.js';
import type { Signature, ValType } from '../../wasm/types.js';
import type { ScannedBody } from './scanned-body.js';

const MAX_WEBS = 24;

export interface Site {
  scanned: ScannedBody;
  start: number;
}

export class Run {
  readonly scanned: ScannedBody;
  readonly start: number;
  end: number;
  bytes = 0;
  /** Equal for runs that differ only in which locals they use. */
  hash = 0;
  /** The types of the operands that it takes from the code before it, last first. */
  private readonly inputs: ValType[] = [];
  /** In order of appearance. The sets that follow have a bit for each. */
  private readonly webs: number[] = [];
  private written = 0;
  /** Those whose value from before the run may be read or kept. They are parameters, and the others locals. */
  private passed = 0;
  private depth = 0;
  /** How many values it has left on the stack, outside its constructs. */
  private outputs = 0;
  /** The height of the stack beneath those. */
  private floor: number;

  constructor(readonly site: Site) {
    const { scanned, start } = site;
    this.scanned = scanned;
    this.start = start;
    this.end = start;
    this.floor = start > 0 ? scanned.heights[start - 1] : 0;
  }

  /** Takes in the next instruction. False if no run from this start can have it. */
  grow(): boolean {
    const { scanned, end: at } = this;
    const { op, index } = scanned.code[at];
    const closes = op === O.end || op === O.else;
    const leaves = op.space === 'label' ? index >= this.depth : (closes || op.ends) && this.depth === 0;
    if (scanned.barred[at] || leaves || (op.space === 'local' && !this.access(at))) return false;
    for (const type of this.depth === 0 ? scanned.taken[at] : []) {
      if (this.outputs-- > 0) continue;
      this.outputs = 0;
      this.floor--;
      this.inputs.push(type);
      this.hash = mix(this.hash, type);
    }
    this.depth += op.opens ? 1 : op === O.end ? -1 : 0;
    if (this.depth === 0) this.outputs = scanned.heights[at] - this.floor;
    this.hash = mix(this.hash, scanned.hashes[at]);
    this.bytes += scanned.sizes[at];
    this.end++;
    return true;
  }

  private access(at: number): boolean {
    const { code, webAt } = this.scanned;
    const isWrite = code[at].op !== O.localGet;
    let place = this.webs.indexOf(webAt[at]);
    if (place < 0) {
      place = this.webs.push(webAt[at]) - 1;
      if (!isWrite || this.depth > 0) this.passed |= 1 << place;
    }
    if (isWrite) this.written |= 1 << place;
    this.hash = mix(this.hash, place);
    return place < MAX_WEBS;
  }

  /** The place of the written web that other code may read, and that the function must give back. */
  get ending(): number | 'no web' | 'unfit' {
    const { webFirsts, webLasts, hasHandlers } = this.scanned;
    if (this.depth > 0 || this.outputs > 1) return 'unfit';
    let ending: number | 'no web' = 'no web';
    for (let place = 0; this.written >>> place !== 0; place++) {
      const web = this.webs[place];
      const isOwn = !(this.passed & (1 << place)) && webFirsts[web] >= this.start && webLasts[web] < this.end;
      if (isOwn || !(this.written & (1 << place))) continue;
      // A handler would see the write that came before a throw.
      if (ending !== 'no web' || this.outputs > 0 || hasHandlers) return 'unfit';
      ending = place;
    }
    return ending;
  }

  get inputCount(): number {
    return this.inputs.length;
  }

  /** The webs that a call must pass, after the operands that are on the stack. */
  get passedWebs(): number[] {
    return this.webs.filter((_, place) => this.passed & (1 << place));
  }

  /** What stands in its place, around `call`. */
  replacement(call: Instr): Instr[] {
    const { code, webAt } = this.scanned;
    const { ending } = this;
    const localOf = (web: number): number => code[webAt.indexOf(web, this.start)].index;
    const store = typeof ending === 'number' ? [indexed(O.localSet, localOf(this.webs[ending]))] : [];
    return [...this.passedWebs.map((web) => indexed(O.localGet, localOf(web))), call, ...store];
  }

  asFunction(): { signature: Signature; body: Body } {
    const { code, webAt, webTypes, topAfter } = this.scanned;
    const { passedWebs, inputs, ending } = this;
    const given = typeof ending === 'number' ? [this.webs[ending]] : [];
    const ownWebs = this.webs.filter((web) => !passedWebs.includes(web));
    const order = [...passedWebs, ...ownWebs];
    const moved = code.slice(this.start, this.end).map((each, at) => {
      return each.op.space === 'local' ? indexed(each.op, inputs.length + order.indexOf(webAt[this.start + at])) : each;
    });
    return {
      signature: {
        params: [...inputs.toReversed(), ...passedWebs.map((web) => webTypes[web])],
        results: this.outputs > 0 ? [topAfter[this.end - 1]] : given.map((web) => webTypes[web]),
      },
      body: {
        locals: ownWebs.map((web) => webTypes[web]),
        code: [
          ...inputs.map((_, param) => indexed(O.localGet, param)),
          ...moved,
          ...given.map((web) => indexed(O.localGet, inputs.length + order.indexOf(web))),
          plain(O.end),
        ],
      },
    };
  }
}

export function runAt(site: Site, length: number): Run {
  const run = new Run(site);
  for (let count = 0; count < length; count++) run.grow();
  return run;
}

export function sameFunction(a: ReturnType<Run['asFunction']>, b: ReturnType<Run['asFunction']>): boolean {
  const typesOf = ({ signature, body }: typeof a): string => `${signature.params}>${signature.results}|${body.locals}`;
  const [first, second] = [a.body.code, b.body.code];
  return (
    typesOf(a) === typesOf(b) &&
    first.length === second.length &&
    first.every((each, at) => sameInstr(each, second[at]))
  );
}
