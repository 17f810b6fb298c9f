/**
 * Merges functions that differ only in constants or callees. The constants become parameters, and a callee is chosen by
 * a number. Each function stays as a thunk, unless its callers can pass the values in fewer bytes.
 *
 *   (func $a … i32.const 4 …) (func $b … i32.const 8 …)   →   (func $a (call $ab (i32.const 4))) (func $b (call $ab (i32.const 8)))
 */
import { groupBy } from '../../support/collections.js';
import { encodeBody, instrSize } from '../../wasm/encode-code.js';
import { constInstr, type Instr, indexed, instr, plain, sameInstr, withFields } from '../../wasm/instr.js';
import { isNumberConstant, O } from '../../wasm/ops.js';
import { asMerged } from '../../wasm/origin.js';
import { I32, type ValType, VOID } from '../../wasm/types.js';
import { CallGraph, RETURN_CALL } from '../call-graph.js';
import { type Editor, rewriteCode } from '../editor.js';
import { hasTailCall, mapLocals } from '../stack-code.js';

const MAX_PARAMETERS = 24;
const CALL_BYTES = 3;
const FUNCTION_BYTES = 4;

/** One instruction of each function, for the positions where they differ alike. */
interface Column {
  values: Instr[];
  positions: number[];
}

const bytesOf = (code: readonly Instr[]): number => code.reduce((sum, each) => sum + instrSize(each), 0);
const reads = (count: number): Instr[] => Array.from({ length: count }, (_, param) => indexed(O.localGet, param));
const keyOf = (code: Instr[], locals: ValType[] = []): string =>
  Buffer.from(encodeBody({ locals, code })).toString('latin1');
const calleesIn = ({ values }: Column): number[] => [...new Set(values.map(({ index }) => index))];

function shapeOf(editor: Editor, id: number): string {
  const { functions } = editor.program;
  const { locals, code } = editor.body(id);
  const blank = (each: Instr): Instr => {
    if (isNumberConstant(each.op))
      return constInstr(each.op.signature?.results[0] as ValType, typeof each.constant === 'number' ? 0 : 0n);
    return each.op === O.call ? instr(O.call, functions[each.index]) : each;
  };
  return `${functions[id]} ${keyOf(code.map(blank), locals)}`;
}

function columnsOf(codes: readonly Instr[][]): Column[] {
  const differing = [...codes[0].keys()].filter((at) => codes.some((code) => !sameInstr(code[at], codes[0][at])));
  const valuesAt = (at: number): Instr[] => codes.map((code) => code[at]);
  const groups = groupBy(differing, (at) => keyOf(valuesAt(at)));
  return [...groups.values()].map((positions) => ({ values: valuesAt(positions[0]), positions }));
}

function argumentOf(column: Column, member: number): Instr {
  const value = column.values[member];
  return value.op === O.call ? constInstr(I32, calleesIn(column).indexOf(value.index)) : value;
}

/** Takes the callees' parameters and then the number of one of them, which it calls. */
function dispatcherCode(editor: Editor, callees: readonly number[]): Instr[] {
  const { params } = editor.signature(callees[0]);
  const callOf = (callee: number): Instr[] => [
    plain(O.end),
    ...reads(params.length),
    instr(O.call, callee),
    plain(O.return),
  ];
  const table = instr(O.brTable, callees.length - 1, 0, 0, 0, [...callees.keys()].slice(0, -1));
  const code = [...callees.map(() => instr(O.block, VOID)), indexed(O.localGet, params.length), table];
  return [...code, ...callees.flatMap(callOf).slice(0, -1), plain(O.end)];
}

function addShared(editor: Editor, model: number, columns: readonly Column[]): number {
  const { params, results } = editor.signature(model);
  const { locals, code } = editor.body(model);
  const replacements = new Map<number, Instr[]>();
  const added = columns.map((column, place): ValType => {
    const [first] = column.values;
    const read = indexed(O.localGet, params.length + place);
    if (first.op !== O.call) {
      for (const at of column.positions) replacements.set(at, [read]);
      return first.op.signature?.results[0] as ValType;
    }
    const callee = editor.signature(first.index);
    const type = editor.typeFor({ params: [...callee.params, I32], results: callee.results });
    const dispatcher = editor.addFunction(type, { locals: [], code: dispatcherCode(editor, calleesIn(column)) });
    for (const at of column.positions) replacements.set(at, [read, withFields(code[at], { index: dispatcher })]);
    return I32;
  });
  const shifted = mapLocals(code, (local) => (local < params.length ? local : local + added.length));
  const body = { locals, code: rewriteCode(shifted, (_, at) => replacements.get(at)).map(asMerged) };
  return editor.addFunction(editor.typeFor({ params: [...params, ...added], results }), body);
}

/** Adds to `direct` what takes the place of each call to a member that needs no thunk. */
function merge(editor: Editor, graph: CallGraph, members: number[], direct: Map<number, Instr[]>): boolean {
  const [model] = members;
  const { params } = editor.signature(model);
  const columns = columnsOf(members.map((id) => editor.body(id).code));
  if (columns.length === 0 || params.length + columns.length > MAX_PARAMETERS) return false;
  const plans = members.map((id, member) => {
    const args = columns.map((column) => argumentOf(column, member));
    const thunkBytes = FUNCTION_BYTES + 2 * params.length + bytesOf(args) + CALL_BYTES;
    const directBytes = graph.isPrivate(id) ? graph.sitesOf(id).length * bytesOf(args) : Infinity;
    return { id, args, isDirect: directBytes < thunkBytes, bytes: Math.min(thunkBytes, directBytes) };
  });
  let gain = plans.reduce((sum, { id, bytes }) => sum + FUNCTION_BYTES + bytesOf(editor.body(id).code) - bytes, 0);
  // The shared function may need a new type.
  gain -= 2 * FUNCTION_BYTES + bytesOf(editor.body(model).code) + params.length + columns.length;
  for (const column of columns.filter(({ values }) => values[0].op === O.call)) {
    gain -= 2 * FUNCTION_BYTES + bytesOf(dispatcherCode(editor, calleesIn(column))) + 2 * column.positions.length;
  }
  if (gain <= 0) return false;
  // A chain of tail calls must not gain a frame with each turn.
  const call = hasTailCall(editor.body(model)) ? RETURN_CALL : O.call;
  const shared = addShared(editor, model, columns);
  for (const { id, args, isDirect } of plans) {
    editor.setBody(id, { locals: [], code: [...reads(params.length), ...args, instr(call, shared), plain(O.end)] });
    editor.claims.signatures.push({ before: id, after: shared, params: [...params.keys(), ...args] });
    editor.claims.thunks.add(id);
    if (isDirect) direct.set(id, [...args, instr(call, shared)]);
  }
  return true;
}

/** It leaves functions unreachable. */
export function mergeSimilar(editor: Editor): boolean {
  const graph = new CallGraph(editor);
  const direct = new Map<number, Instr[]>();
  const groups = [
    ...groupBy(
      editor.functions().filter((id) => !editor.keepFrames.has(id)),
      (id) => shapeOf(editor, id),
    ).values(),
  ];
  const merged = groups.filter((members) => members.length > 1 && merge(editor, graph, members, direct));
  for (const id of direct.size > 0 ? editor.functions() : []) {
    editor.rewrite(id, (each) => {
      const code = each.op === O.call || each.op === RETURN_CALL ? direct.get(each.index) : undefined;
      return code?.with(-1, withFields(each, { index: code[code.length - 1].index }));
    });
  }
  return merged.length > 0;
}
