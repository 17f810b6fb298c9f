/** Typing rules for locals, globals, memories, tables and lanes, where they need more than the op's signature. */
import type { Instr } from '../instr.js';
import { O } from '../ops.js';
import { signatureOf } from '../signature.js';
import { I32, isRef, type Signature } from '../types.js';
import type { Checker, Rule } from './checker.js';
import { entryAt, invalid } from './invalid.js';
import { UNKNOWN } from './type-system.js';

const VECTOR_BYTES = 16;

export function applySignature(checker: Checker, instr: Instr): void {
  const { params, results } = signatureOf(instr, checker.module) as Signature;
  checker.apply(params, results);
}

function checkLane(lane: number, count: number): void {
  if (lane >= count) invalid(`unknown lane ${lane}`);
}

export function laneRule(checker: Checker, instr: Instr): void {
  checkLane(instr.lane, instr.op.shape?.lanes ?? 0);
  applySignature(checker, instr);
}

export function accessRule(checker: Checker, instr: Instr): void {
  const { op, index, second, constant, lane } = instr;
  const natural = 31 - Math.clz32(op.width);
  if (second > natural) invalid('the alignment is larger than the access');
  if (second < natural && op.feature === 'threads') invalid('an atomic access is not aligned');
  if (constant > 0xffff_ffff && checker.module.memories[index].addressType === I32) invalid('the offset is too large');
  checkLane(lane, VECTOR_BYTES / op.width);
  applySignature(checker, instr);
}

export const VALUE_RULES: Readonly<Record<string, Rule>> = {
  drop: (checker) => checker.popAny(),
  select(checker) {
    checker.pop(I32);
    const second = checker.popAny();
    const type = second === UNKNOWN ? checker.popAny() : second;
    if (isRef(type)) invalid('a select of references needs a type');
    if (second !== UNKNOWN) checker.pop(type);
    checker.push(type);
  },
  select_typed(checker, instr) {
    if (instr.list.length !== 1) invalid('a select must have one type');
    checker.types.checkValType(instr.list[0]);
    applySignature(checker, instr);
  },
  'local.get'(checker, { index }) {
    checker.push(entryAt(checker.locals, index, 'local'));
    if (checker.isUnset(index)) invalid(`local ${index} is read before it is set`);
  },
  'local.set local.tee'(checker, { op, index }) {
    const type = entryAt(checker.locals, index, 'local');
    checker.pop(type);
    checker.markSet(index);
    if (op === O.localTee) checker.push(type);
  },
  'global.set'(checker, { index }) {
    const { type, mutable } = checker.module.globals[index];
    if (!mutable) invalid(`global ${index} is immutable`);
    checker.pop(type);
  },
  'table.copy'(checker, instr) {
    const { tables } = checker.module;
    checker.expect(tables[instr.second].elementType, tables[instr.index].elementType);
    applySignature(checker, instr);
  },
  'table.init'(checker, instr) {
    const { tables, elements } = checker.module;
    checker.expect(elements[instr.index].type, tables[instr.second].elementType);
    applySignature(checker, instr);
  },
  'i8x16.shuffle'(checker, instr) {
    for (let lanes = BigInt(instr.constant); lanes > 0n; lanes >>= 8n) {
      checkLane(Number(lanes & 0xffn), 2 * VECTOR_BYTES);
    }
    applySignature(checker, instr);
  },
};
