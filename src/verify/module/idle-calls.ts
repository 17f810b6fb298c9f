/** Finds the calls that do nothing: those of a function without effects, and second calls of one that runs only once. */
import { append } from '../../support/collections.js';
import { type Body, type Instr, plain } from '../../wasm/instr.js';
import { firstBodyIndex, functionType } from '../../wasm/module.js';
import { O, type Op } from '../../wasm/ops.js';
import { VOID } from '../../wasm/types.js';
import { bodiesOf, bodyOf, codeOf, type EditedModule, sharedWithHost, usesOf } from './uses.js';

const closes = (op: Op): boolean => op === O.end || op === O.delegate;

/** The functions that have no effect and always return. One joins them after its callees, so none of them recurses. */
export function idleFunctions(module: EditedModule): Set<number> {
  const idle = new Set<number>();
  const waiting = new Map<number, { func: number; callees: Set<number> }[]>();
  bodiesOf(module)
    .map(usesOf)
    .forEach(({ isBusy, callees }, at) => {
      if (isBusy) return;
      const caller = { func: firstBodyIndex(module) + at, callees: new Set(callees) };
      if (callees.size === 0) idle.add(caller.func);
      for (const callee of callees) append(waiting, callee, caller);
    });
  for (const callee of idle) {
    for (const { func, callees } of waiting.get(callee) ?? [])
      if (callees.delete(callee) && callees.size === 0) idle.add(func);
  }
  return idle;
}

/** The position of the `end` that a branch from `from` goes to, or of an `else` before it if that is wanted. */
function exitOf(code: readonly Instr[], from: number, label: number, stopsAtElse = false): number {
  for (let at = from + 1, depth = label; ; at++) {
    const { op } = code[at];
    if (depth === 0 && (closes(op) || (stopsAtElse && op === O.else))) return at;
    depth += Number(op.opens) - Number(closes(op));
  }
}

/** Runs a body as far as it depends on nothing but whether the flag is zero, and says what it comes to. */
function firstDeed(code: readonly Instr[], flag: number, isSet: boolean): 'returns' | 'writes the flag' | undefined {
  let top: boolean | undefined;
  for (let at = 0; at < code.length; at++) {
    const { op, index, constant } = code[at];
    const operand = top;
    top = undefined;
    if (op.opens && index !== VOID) return undefined;
    if (operand !== undefined) {
      if (op === O.globalSet) return index === flag ? 'writes the flag' : undefined;
      if (op === O.i32Eqz) top = !operand;
      else if (op === O.if) at = operand ? at : exitOf(code, at, 0, true);
      else if (op === O.brIf) at = operand ? exitOf(code, at, index) : at;
      else return undefined;
    } else if (op === O.i32Const) top = constant !== 0;
    else if (op === O.globalGet && index === flag) top = isSet;
    else if (op === O.return) break;
    else if (op !== O.block && op !== O.end) return undefined;
  }
  return 'returns';
}

/** The private globals that are only ever given a constant other than zero. */
function neverCleared(module: EditedModule): Set<number> {
  const shared = sharedWithHost(module, 'global');
  const found = new Set([...module.globals.keys()].filter((global) => !shared.has(global)));
  for (const [at, body] of bodiesOf(module).entries()) {
    if (![...usesOf(body).writtenGlobals].some((global) => found.has(global))) continue;
    codeOf(module, firstBodyIndex(module) + at).code.forEach(({ op, index }, at, code) => {
      if (op === O.globalSet && !(code[at - 1].op === O.i32Const && code[at - 1].constant !== 0)) found.delete(index);
    });
  }
  return found;
}

export class IdleCalls {
  private readonly idle: Set<number>;
  private readonly latches: Set<number>;
  private readonly flags = new Map<number, number | undefined>();

  constructor(private readonly module: EditedModule) {
    this.idle = idleFunctions(module);
    this.latches = neverCleared(module);
  }

  /** A global that stays set once the function has been called, and that makes each later call return at once. */
  private flagOf(func: number): number | undefined {
    const body = bodyOf(this.module, func);
    if (!body || this.flags.has(func)) return this.flags.get(func);
    const [flag] = usesOf(body).readGlobals;
    const code = this.latches.has(flag) ? codeOf(this.module, func).code : undefined;
    const runsOnce =
      code && firstDeed(code, flag, true) === 'returns' && firstDeed(code, flag, false) === 'writes the flag';
    this.flags.set(func, runsOnce ? flag : undefined);
    return this.flags.get(func);
  }

  /** The body without those of the claimed calls that are shown to do nothing, and whose results are dropped. */
  without({ locals, code }: Body, claimed: readonly number[]): Body {
    const positions = new Set(claimed);
    const kept: Instr[] = [];
    /** By flag: the position at which the arm ends that holds a call which has set it. */
    const setUntil = new Map<number, number>();
    const armEnds = endsOfArms(code);
    for (let at = 0; at < code.length; at++) {
      const each = code[at];
      const flag = each.op === O.call ? this.flagOf(each.index) : undefined;
      const isRepeat = flag !== undefined && at < (setUntil.get(flag) ?? 0);
      if (flag !== undefined && !isRepeat) setUntil.set(flag, armEnds[at]);
      const isIdle = positions.has(at) && each.op === O.call && (isRepeat || this.idle.has(each.index));
      const signature = isIdle ? functionType(this.module, each.index) : undefined;
      if (signature?.results.every((_, result) => code[at + 1 + result].op === O.drop)) {
        for (const _ of signature.params) kept.push(plain(O.drop));
        at += signature.results.length;
      } else kept.push(each);
    }
    return { locals, code: kept };
  }
}

/** By position: where the innermost arm around it ends. No branch leads into the middle of an arm from before it. */
function endsOfArms(code: readonly Instr[]): Int32Array {
  const ends = new Int32Array(code.length);
  const open: number[] = [];
  for (let at = code.length - 1; at >= 0; at--) {
    const { op } = code[at];
    const startsArm = op === O.else || op === O.catch || op === O.catchAll;
    if (op.opens || startsArm) open.pop();
    if (closes(op) || startsArm) open.push(at);
    ends[at] = open[open.length - 1];
  }
  return ends;
}
