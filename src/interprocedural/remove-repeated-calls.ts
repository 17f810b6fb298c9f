/**
 * Removes a call to a function that runs only once, where an earlier call is sure to have been made. Such a function
 * returns at once if its flag is set, and otherwise sets it before all else. The flag is a private global that nothing clears.
 *
 *   (func $setup (br_if 0 (global.get $done)) (global.set $done (i32.const 1)) …) … call $setup … call $setup   →   call $setup …
 */
import type { Instr } from '../wasm/instr.js';
import { O, type Op } from '../wasm/ops.js';
import { VOID } from '../wasm/types.js';
import type { Editor } from './editor.js';
import { globalUses } from './global-uses.js';
import { removeCalls } from './unused-calls.js';

const closes = (op: Op): boolean => op === O.end || op === O.delegate;
const startsArm = (op: Op): boolean => op === O.else || op === O.catch || op === O.catchAll;

/** Whether nothing but the ends of blocks follows the arm that `label` names, counted from the position `from`. */
function endsFunction(code: readonly Instr[], from: number, label: number): boolean {
  let at = from;
  for (let inner = label; inner > 0 || !(closes(code[at].op) || startsArm(code[at].op)); at++)
    inner += Number(code[at].op.opens) - Number(closes(code[at].op));
  return code.slice(at).every(({ op }) => op === O.end);
}

/** The global that a body starts by testing and setting. */
function flagOf(code: readonly Instr[]): number | undefined {
  const first = code.findIndex(({ op, index }) => op !== O.block || index !== VOID);
  if (code[first].op !== O.globalGet) return undefined;
  const flag = code[first].index;
  const continuesWith = (...test: Op[]): boolean =>
    [...test, O.i32Const, O.globalSet].every((op, at) => code[first + 1 + at]?.op === op) &&
    code[first + test.length + 2].index === flag;
  const isGuarded =
    continuesWith(O.if, O.return, O.end) ||
    (continuesWith(O.brIf) && endsFunction(code, first + 2, code[first + 1].index)) ||
    (continuesWith(O.i32Eqz, O.if) && endsFunction(code, first + 3, 0));
  return isGuarded ? flag : undefined;
}

/** By function that runs only once: its flag. */
function findFlags(editor: Editor): Map<number, number> {
  const flags = new Map<number, number>();
  for (const id of editor.functions()) {
    const flag = editor.signature(id).results.length === 0 ? flagOf(editor.body(id).code) : undefined;
    if (flag !== undefined) flags.set(id, flag);
  }
  if (flags.size === 0) return flags;
  const sets = ({ func, at }: { func: number; at: number }): boolean => {
    const { op, constant } = editor.body(func).code[at - 1];
    return op === O.i32Const && constant !== 0;
  };
  const staysSet = globalUses(editor).map(({ isPrivate, writes }) => isPrivate && writes.every(sets));
  return new Map([...flags].filter(([, flag]) => staysSet[flag]));
}

/** An instruction comes before all later ones in its arm on every path, so what it sets is known until the arm ends. */
function repeatedCalls(code: readonly Instr[], flags: ReadonlyMap<number, number>): number[] {
  const repeated: number[] = [];
  const known = new Set<number>();
  const setInArms: number[][] = [[]];
  code.forEach(({ op, index }, at) => {
    if (closes(op) || startsArm(op)) for (const flag of setInArms.pop() ?? []) known.delete(flag);
    if (op.opens || startsArm(op)) setInArms.push([]);
    const flag = op === O.call ? flags.get(index) : undefined;
    if (flag === undefined) return;
    if (known.has(flag)) repeated.push(at);
    else setInArms[setInArms.length - 1].push(flag);
    known.add(flag);
  });
  return repeated;
}

export function removeRepeatedCalls(editor: Editor): boolean {
  const flags = findFlags(editor);
  const { idleCalls } = editor.claims;
  for (const id of flags.size > 0 ? editor.functions() : []) {
    const positions = repeatedCalls(editor.body(id).code, flags);
    if (positions.length === 0) continue;
    removeCalls(editor, id, positions);
    idleCalls.set(id, positions);
  }
  return idleCalls.size > 0;
}
