/**
 * Keeps a long constant in a local where it is used again, and writes the rest in their shortest form outside loops.
 * It works on final local indices, since a read costs a byte more from the 129th local on.
 *
 *   i32.const 100000; call $f; i32.const 100000; i32.const 100000   →   i32.const 100000; tee 3; call $f; get 3; get 3
 */

import { instrSize } from '../../wasm/encode-code.js';
import { type Body, type Instr, instr } from '../../wasm/instr.js';
import { isNumberConstant, O } from '../../wasm/ops.js';
import type { Signature, ValType } from '../../wasm/types.js';
import { labelsOf } from '../edit/convert.js';
import { ONE_BYTE_INDICES, sortLocals } from '../locals/assign-locals.js';
import { codeSize, shortestForm } from './short-constants.js';

const DECLARATION_BYTES = 2;
/** Baseline compilers give each local a stack slot, so frames are not let grow without bound. */
const MOST_LOCALS = 512;

interface Use {
  at: number;
  /** How it is written if it does not come from a local. */
  form: Instr[];
}

interface Constant {
  type: ValType;
  shortest: Instr[];
  /** Each run is a use, and later ones that can only be reached through it. */
  runs: Use[][];
  /** Where the last run began, while every way to the place in hand leads through there. */
  since: number | undefined;
}

interface Construct {
  isLoop: boolean;
  /** Where the first way to its end sets out. */
  firstExit: number;
}

function findConstants(code: readonly Instr[]): Constant[] {
  const constants = new Map<string, Constant>();
  const running: Constant[] = [];
  const open: Construct[] = [{ isLoop: false, firstExit: 0 }];
  let loops = 0;
  const use = (each: Instr, at: number): void => {
    const key = `${each.op.id} ${each.constant}`;
    const type = each.op.signature?.results[0] as ValType;
    const constant = constants.get(key) ?? { type, shortest: shortestForm(each), runs: [], since: undefined };
    constants.set(key, constant);
    if (constant.since === undefined) {
      constant.since = at;
      constant.runs.push([]);
      running.push(constant);
    }
    constant.runs[constant.runs.length - 1].push({ at, form: loops > 0 ? [each] : constant.shortest });
  };
  code.forEach((each, at) => {
    const { op } = each;
    if (isNumberConstant(op) && instrSize(each) > 2) use(each, at);
    if (op === O.end || op === O.delegate || op === O.else || op === O.catch || op === O.catchAll) {
      const { isLoop, firstExit } = open[open.length - 1];
      if (isLoop) loops--;
      else while ((running.at(-1)?.since ?? 0) > firstExit) (running.pop() as Constant).since = undefined;
      if (op === O.end || op === O.delegate) open.pop();
      return;
    }
    for (const label of labelsOf(each) ?? []) {
      const construct = open[open.length - 1 - label];
      construct.firstExit = Math.min(construct.firstExit, at);
    }
    if (op.opens) open.push({ isLoop: op === O.loop, firstExit: op === O.block ? code.length : at });
    if (op === O.loop) loops++;
  });
  return [...constants.values()];
}

/** Bytes saved when `uses` read a local. */
function savedByReading(uses: readonly Use[], accessSize: number): number {
  return uses.reduce((saved, { form }) => saved + codeSize(form) - accessSize, 0);
}

const savedByRun = (run: readonly Use[], accessSize: number): number =>
  savedByReading(run.slice(1), accessSize) - accessSize;

/** The local is set either on entry, or by the first use of each run that repays it. */
function planFor({ runs, shortest }: Constant, accessSize: number): { saved: number; onEntry: boolean } {
  const onEntry = savedByReading(runs.flat(), accessSize) - codeSize(shortest) - accessSize;
  const byRuns = runs.reduce((saved, run) => saved + Math.max(0, savedByRun(run, accessSize)), 0);
  return { saved: Math.max(onEntry, byRuns), onEntry: onEntry > byRuns };
}

export function shareConstants(body: Body, { params }: Signature): Body {
  const ranked = findConstants(body.code).map((constant) => ({ constant, saved: planFor(constant, 2).saved }));
  const locals = [...body.locals];
  const declared = new Set(locals);
  const entry: Instr[] = [];
  const replacements = new Map<number, Instr[]>();
  for (const { constant } of ranked.sort((a, b) => b.saved - a.saved)) {
    const { type, runs, shortest } = constant;
    const local = params.length + locals.length;
    const accessSize = local < ONE_BYTE_INDICES ? 2 : 3;
    const { saved, onEntry } = planFor(constant, accessSize);
    for (const { at, form } of runs.flat()) replacements.set(at, form);
    if (saved <= (declared.has(type) ? 0 : DECLARATION_BYTES) || local >= MOST_LOCALS) continue;
    locals.push(type);
    declared.add(type);
    if (onEntry) entry.push(...shortest, instr(O.localSet, local));
    for (const run of runs) {
      if (!onEntry && savedByRun(run, accessSize) <= 0) continue;
      for (const { at } of run) replacements.set(at, [instr(O.localGet, local)]);
      if (!onEntry) replacements.set(run[0].at, [...run[0].form, instr(O.localTee, local)]);
    }
  }
  const code = entry;
  for (const [at, each] of body.code.entries()) code.push(...(replacements.get(at) ?? [each]));
  return sortLocals({ locals, code }, params.length);
}
