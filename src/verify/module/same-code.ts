/** The quick way to compare two bodies: they have the same instructions, apart from indices and constant globals. */
import { type Body, type Instr, sameInstr } from '../../wasm/instr.js';
import type { Module } from '../../wasm/module.js';
import { O } from '../../wasm/ops.js';
import { nameOf } from '../change.js';
import type { Sides } from './declarations.js';

/** What an immutable global is initialized with stands for a read of it, if that is one instruction and no allocation. */
function resolved({ globals }: Module, each: Instr): Instr {
  let value = each;
  while (value.op === O.globalGet) {
    const { mutable, init } = globals[value.index];
    if (mutable || init?.length !== 2 || (init[0].op.effects !== 0 && init[0].op !== O.globalGet)) break;
    [value] = init;
  }
  return value;
}

/** For two modules that differ only by a module pass, so that all but functions keep their indices. */
export function isSameCode(before: Module, after: Module, sides: Sides, ours: Body, theirs: Body): boolean {
  if (ours.code.length !== theirs.code.length || ours.locals.length !== theirs.locals.length) return false;
  const isAlike = (first: Instr, at: number): boolean => {
    const second = theirs.code[at];
    if (first === second) return true;
    const [a, b] = [resolved(before, first), resolved(after, second)];
    if (a.op !== b.op || a.op.space !== 'func') return sameInstr(a, b);
    return nameOf(sides.before, 'func', a.index) === nameOf(sides.after, 'func', b.index);
  };
  return ours.locals.every((type, at) => type === theirs.locals[at]) && ours.code.every(isAlike);
}
