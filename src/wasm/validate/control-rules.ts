/** Typing rules for blocks, branches, calls and exceptions. */
import type { Instr } from '../instr.js';
import { functionType } from '../module.js';
import { O, type Op } from '../ops.js';
import { blockSignature } from '../signature.js';
import { FUNCREF, Heap, I32, refType, type Signature, type ValType } from '../types.js';
import type { Checker, Rule } from './checker.js';
import { entryAt, invalid } from './invalid.js';

function enter(checker: Checker, { op, index }: Instr): void {
  if (index < 0) checker.types.definition(~index, 'func');
  else checker.types.checkValType(index);
  const signature = blockSignature(index, checker.module);
  if (op === O.if) checker.pop(I32);
  checker.popAll(signature.params);
  checker.open(op, signature, signature.params);
}

/** Closes the current part of a construct, which one of `openers` must have begun. */
function closePart(checker: Checker, ...openers: Op[]): Signature {
  if (!openers.includes(checker.frame.op)) invalid(`no ${openers[0].name} is open`);
  return checker.close().signature;
}

function payloadOf({ module }: Checker, tag: number): readonly ValType[] {
  return module.types[entryAt(module.tags, tag, 'tag')].params;
}

function call(checker: Checker, op: Op, { params, results }: Signature): void {
  checker.apply(params, results);
  if (op.ends && !checker.types.allMatch(results, checker.signature.results)) {
    invalid("a tail call's results are not the function's");
  }
}

export const CONTROL_RULES: Readonly<Record<string, Rule>> = {
  'block loop if try': enter,
  else(checker) {
    const signature = closePart(checker, O.if);
    checker.open(O.else, signature, signature.params);
  },
  end(checker) {
    const { op, signature } = checker.close();
    if (op === O.if && !checker.types.allMatch(signature.params, signature.results)) {
      invalid('an if with results has no else');
    }
    checker.pushAll(signature.results);
  },
  br: (checker, { index }) => checker.popAll(checker.labelTypes(index)),
  br_if(checker, { index }) {
    const types = checker.labelTypes(index);
    checker.pop(I32);
    checker.apply(types, types);
  },
  br_table(checker, { index, list }) {
    const types = checker.labelTypes(index);
    checker.pop(I32);
    for (const label of new Set(list)) {
      if (checker.labelTypes(label).length !== types.length) invalid('the labels take different numbers of values');
      checker.peekAll(checker.labelTypes(label));
    }
    checker.popAll(types);
  },
  return: (checker) => checker.popAll(checker.signature.results),

  'call return_call': (checker, { op, index }) => call(checker, op, functionType(checker.module, index)),
  'call_indirect return_call_indirect'(checker, { op, index, second }) {
    const { elementType, addressType } = checker.module.tables[second];
    checker.expect(elementType, FUNCREF);
    checker.pop(addressType);
    call(checker, op, checker.types.definition(index, 'func'));
  },
  'call_ref return_call_ref'(checker, { op, index }) {
    checker.pop(refType(index, true));
    call(checker, op, checker.types.definition(index, 'func'));
  },

  try_table(checker, instr) {
    for (let at = 0; at < instr.list.length; at += 3) {
      const [kind, tag, label] = instr.list.slice(at, at + 3);
      const payload = kind < 2 ? payloadOf(checker, tag) : [];
      const sent = kind % 2 === 1 ? [...payload, refType(Heap.exn, false)] : payload;
      if (!checker.types.allMatch(sent, checker.labelTypes(label))) invalid('a catch clause does not fit its label');
    }
    enter(checker, instr);
  },
  throw_ref: (checker) => checker.pop(refType(Heap.exn, true)),
  'catch catch_all'(checker, { op, index }) {
    checker.open(op, closePart(checker, O.try, O.catch), op === O.catch ? payloadOf(checker, index) : []);
  },
  delegate(checker, { index }) {
    const { results } = closePart(checker, O.try);
    checker.target(index);
    checker.pushAll(results);
  },
  rethrow(checker, { index }) {
    const { op } = checker.target(index);
    if (op !== O.catch && op !== O.catchAll) invalid(`label ${index} is not a catch`);
  },
};
