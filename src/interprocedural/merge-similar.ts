/**
 * Merges functions that differ only in constants or callees. Both become parameters: a callee is passed as a typed
 * reference, or else as a number for a function that dispatches on it. Each function stays as a thunk, unless its callers
 * can pass the values in fewer bytes.
 *
 *   (func $a … i32.const 4 …) (func $b … i32.const 8 …)   →   (func $a (call $ab (i32.const 4))) (func $b (call $ab (i32.const 8)))
 */

import { groupBy } from '../support/collections.js';
import { encodeBody, instrSize } from '../wasm/encode-code.js';
import { constInstr, type Instr, indexed, instr, plain, sameInstr, withFields } from '../wasm/instr.js';
import { isNumberConstant, O } from '../wasm/ops.js';
import { codeStandingFor } from '../wasm/origin.js';
import { I32, refType, type Signature, type ValType, VOID } from '../wasm/types.js';
import { CALL_BYTES, FUNCTION_BYTES } from './byte-costs.js';
import { CallGraph, isDirectCall } from './call-graph.js';
import { type Editor, rewriteCode } from './editor.js';
import { declarationOf } from './remove-unreachable.js';
import { Room } from './room.js';
import { mapLocals } from './stack-code.js';

const MAX_PARAMETERS = 24;
/** What a segment takes to declare a reference to one function. */
const DECLARATION_BYTES = 2;

/** One instruction of each function, for the positions where they differ alike. */
interface Column {
  values: Instr[];
  positions: number[];
  /** How the shared function gets the value. */
  passedAs: 'constant' | 'reference' | 'number';
  type: ValType;
  /** For calls: each callee, with its number. */
  callees: Map<number, number>;
}

interface Merging {
  editor: Editor;
  graph: CallGraph;
  room: Room;
  /** What takes the place of each call to a function that needs no thunk. */
  direct: Map<number, Instr[]>;
  /** The functions that are now passed as references. */
  referenced: Set<number>;
}

const bytesOf = (code: readonly Instr[]): number => code.reduce((sum, each) => sum + instrSize(each), 0);
const reads = (count: number): Instr[] => Array.from({ length: count }, (_, param) => indexed(O.localGet, param));
const keyOf = (code: Instr[], locals: ValType[] = []): string =>
  Buffer.from(encodeBody({ locals, code })).toString('latin1');

function shapeOf(editor: Editor, id: number): string {
  const { functions } = editor.program;
  const { locals, code } = editor.body(id);
  // A dispatcher costs a second call each time, which only `--outline` accepts where there are no typed references.
  const calleesMayDiffer = editor.hasTypedReferences || editor.settings.outline;
  const blank = (each: Instr): Instr => {
    if (isNumberConstant(each.op))
      return constInstr(each.op.signature?.results[0] as ValType, typeof each.constant === 'number' ? 0 : 0n);
    return each.op === O.call && calleesMayDiffer ? instr(O.call, functions[each.index]) : each;
  };
  return `${functions[id]} ${keyOf(code.map(blank), locals)}`;
}

function columnsOf(editor: Editor, codes: readonly Instr[][]): Column[] {
  const differing = [...codes[0].keys()].filter((at) => codes.some((code) => !sameInstr(code[at], codes[0][at])));
  const valuesAt = (at: number): Instr[] => codes.map((code) => code[at]);
  const groups = groupBy(differing, (at) => keyOf(valuesAt(at)));
  return [...groups.values()].map((positions): Column => {
    const values = valuesAt(positions[0]);
    const [{ op, index }] = values;
    const distinct = op === O.call ? [...new Set(values.map((each) => each.index))] : [];
    const column = { values, positions, callees: new Map(distinct.map((callee, number) => [callee, number])) };
    if (op !== O.call) return { ...column, passedAs: 'constant', type: op.signature?.results[0] as ValType };
    const type = refType(editor.program.functions[index], false);
    return editor.hasTypedReferences && editor.mayDeclare({ params: [type], results: [] })
      ? { ...column, passedAs: 'reference', type }
      : { ...column, passedAs: 'number', type: I32 };
  });
}

function argumentOf(column: Column, member: number): Instr {
  const value = column.values[member];
  if (column.passedAs === 'reference') return instr(O.refFunc, value.index);
  return column.passedAs === 'number' ? constInstr(I32, column.callees.get(value.index) as number) : value;
}

/** Takes the callees' parameters and then the number of one of them, which it calls. */
function dispatcherCode(editor: Editor, column: Column): Instr[] {
  const callees = [...column.callees.keys()];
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

function dispatcherSignature(editor: Editor, { values }: Column): Signature {
  const { params, results } = editor.signature(values[0].index);
  return { params: [...params, I32], results };
}

function sharedSignature(editor: Editor, model: number, columns: readonly Column[]): Signature {
  const { params, results } = editor.signature(model);
  return { params: [...params, ...columns.map(({ type }) => type)], results };
}

/** What follows the read of a column's parameter, to make the call that stood there. */
function callFor(editor: Editor, column: Column): Partial<Instr> | undefined {
  if (column.passedAs === 'constant') return undefined;
  if (column.passedAs === 'reference')
    return { op: O.callRef, index: editor.program.functions[column.values[0].index] };
  const type = editor.typeFor(dispatcherSignature(editor, column));
  return { index: editor.addFunction(type, { locals: [], code: dispatcherCode(editor, column) }) };
}

function addShared(editor: Editor, members: readonly number[], columns: readonly Column[]): number {
  const [model] = members;
  const { params } = editor.signature(model);
  const { locals } = editor.body(model);
  const code = codeStandingFor(members.map((id) => editor.body(id).code));
  const replacements = new Map<number, Instr[]>();
  columns.forEach((column, place) => {
    const [read, call] = [indexed(O.localGet, params.length + place), callFor(editor, column)];
    for (const at of column.positions) replacements.set(at, call ? [read, withFields(code[at], call)] : [read]);
  });
  const shifted = mapLocals(code, (local) => (local < params.length ? local : local + columns.length));
  const body = { locals, code: rewriteCode(shifted, (_, at) => replacements.get(at)) };
  return editor.addFunction(editor.typeFor(sharedSignature(editor, model, columns)), body);
}

/** The bytes that a column adds besides its arguments. */
function costOf(editor: Editor, column: Column): number {
  const { passedAs, positions, callees } = column;
  if (passedAs === 'constant') return 0;
  const once =
    passedAs === 'reference'
      ? DECLARATION_BYTES * callees.size
      : 2 * FUNCTION_BYTES + bytesOf(dispatcherCode(editor, column));
  return once + 2 * positions.length;
}

const referencedIn = (columns: readonly Column[]): number[] =>
  columns.flatMap(({ passedAs, callees }) => (passedAs === 'reference' ? [...callees.keys()] : []));

function takeRoom({ editor, room }: Merging, model: number, columns: readonly Column[]): boolean {
  const dispatched = columns.filter(({ passedAs }) => passedAs === 'number');
  const fitsDispatcher = (column: Column): boolean =>
    column.callees.size <= Math.min(editor.allowance.blocks, editor.allowance.tableTargets) &&
    room.takeFunction(dispatcherSignature(editor, column));
  const elementEntries = referencedIn(columns).length;
  return (
    dispatched.every(fitsDispatcher) &&
    room.take({ elementEntries, elementSegments: Number(elementEntries > 0) }) &&
    room.takeFunction(sharedSignature(editor, model, columns), editor.body(model).locals.length)
  );
}

function merge(merging: Merging, members: number[]): boolean {
  const { editor, graph, direct, referenced } = merging;
  const [model] = members;
  const { params } = editor.signature(model);
  const columns = columnsOf(
    editor,
    members.map((id) => editor.body(id).code),
  );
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
  for (const column of columns) gain -= costOf(editor, column);
  if (gain <= 0 || !takeRoom(merging, model, columns)) return false;
  for (const callee of referencedIn(columns)) referenced.add(callee);
  // A chain of tail calls must not gain a frame with each turn.
  const call = editor.index(model).hasTailCall ? O.returnCall : O.call;
  const shared = addShared(editor, members, columns);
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
  const [direct, referenced] = [new Map<number, Instr[]>(), new Set<number>()];
  const merging = { editor, graph: new CallGraph(editor), room: new Room(editor), direct, referenced };
  const candidates = editor.functions().filter((id) => !editor.keepFrames.has(id));
  const sizeOf = (id: number): string => `${editor.program.functions[id]} ${editor.body(id).code.length}`;
  const alike = groupBy(candidates, sizeOf);
  const groups = groupBy(
    candidates.filter((id) => alike.get(sizeOf(id))?.length !== 1),
    (id) => shapeOf(editor, id),
  );
  const merged = [...groups.values()].filter((members) => members.length > 1 && merge(merging, members));
  if (referenced.size > 0) editor.program.elements.push(declarationOf(referenced));
  for (const id of direct.size > 0 ? editor.functions() : []) {
    editor.rewrite(id, (each) => {
      const code = isDirectCall(each) ? direct.get(each.index) : undefined;
      return code?.with(-1, withFields(each, { index: code[code.length - 1].index }));
    });
  }
  return merged.length > 0;
}
