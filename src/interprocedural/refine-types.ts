/**
 * Gives private functions the most exact reference types that their values have, where that lets
 * a cast or a null check go.
 *
 *   (func $f (param anyref) (ref.cast (ref $A) (local.get 0)))   →   (func $f (param (ref $A)) …), if all calls pass an $A
 */
import { targetOf } from '../wasm/gc.js';
import { type Instr, indexed } from '../wasm/instr.js';
import { O } from '../wasm/ops.js';
import { heapOf, isNullable, isRef, refType, type ValType } from '../wasm/types.js';
import { UNKNOWN, UNKNOWN_HEAP } from '../wasm/validate/type-system.js';
import { CallGraph } from './call-graph.js';
import type { Editor } from './editor.js';
import { type Operand, operandsAt, operandsIn } from './operands.js';
import { Room } from './room.js';
import { argumentReads, mapLocals } from './stack-code.js';

/** The most exact type that all the operands have, and at worst `declared`. */
function commonType({ types, program }: Editor, operands: readonly Operand[], declared: ValType): ValType {
  const found = operands.map(({ type }) => type).filter((type) => type !== UNKNOWN && heapOf(type) !== UNKNOWN_HEAP);
  if (!isRef(declared) || found.length === 0) return declared;
  const nullable = found.some(isNullable);
  const fitsAll = (heap: number): boolean => found.every((type) => types.matches(type, refType(heap, nullable)));
  let heap: number | undefined = found.map(heapOf).find((each) => each >= 0);
  while (heap !== undefined && !fitsAll(heap)) heap = program.types[heap].supertypes[0];
  const common = refType(heap ?? heapOf(declared), nullable);
  return types.matches(common, declared) ? common : declared;
}

const NULL_CHECKS = [O.refAsNonNull, O.refIsNull, O.brOnNull, O.brOnNonNull];

/** Whether `check` is a cast, a test or a null check that a value of type `exact` passes, but not every `declared`. */
function settles({ types }: Editor, check: Instr, exact: ValType, declared: ValType): boolean {
  const { op, list } = check;
  let wanted = list[1];
  if (NULL_CHECKS.includes(op)) wanted = refType(heapOf(declared), false);
  else if (op.family === 'ref.cast' || op.family === 'ref.test') wanted = targetOf(check);
  else if (op.immediate !== 'cast') return false;
  return types.matches(exact, wanted) && !types.matches(declared, wanted);
}

function refinedParams(editor: Editor, graph: CallGraph, id: number): ValType[] {
  const { params } = editor.signature(id);
  if (!params.some(isRef)) return [...params];
  const { code } = editor.body(id);
  const calls = graph.sitesOf(id).map(({ caller, at }) => operandsAt(editor, caller, at));
  return params.map((declared, param) => {
    const passed = calls.map((operands) => operands[param]);
    const exact = commonType(editor, passed, declared);
    const reads = exact === declared ? [] : (argumentReads(editor, id)?.[param].reads ?? []);
    return reads.some((at) => settles(editor, code[at + 1], exact, declared)) ? exact : declared;
  });
}

function refinedResults(editor: Editor, graph: CallGraph, id: number): ValType[] {
  const { results } = editor.signature(id);
  const returned = results.length === 1 && isRef(results[0]) ? operandsIn(editor, id).returned : undefined;
  if (!returned) return [...results];
  const exact = commonType(editor, returned.flat(), results[0]);
  const pays = graph
    .sitesOf(id)
    .some(({ caller, at }) => settles(editor, editor.body(caller).code[at + 1], exact, results[0]));
  return [pays ? exact : results[0]];
}

/** The body may write other values to a parameter, so each that changes is copied to a local of its old type. */
function retype(editor: Editor, id: number, params: ValType[], results: ValType[]): void {
  const old = editor.signature(id).params;
  const body = editor.body(id);
  const locals = [...body.locals];
  const copies = new Map<number, number>();
  for (const [param, type] of old.entries())
    if (type !== params[param]) copies.set(param, old.length + locals.push(type) - 1);
  const prologue = [...copies].flatMap(([param, copy]) => [indexed(O.localGet, param), indexed(O.localSet, copy)]);
  editor.program.functions[id] = editor.typeFor({ params, results });
  editor.setBody(id, { locals, code: prologue.concat(mapLocals(body.code, (local) => copies.get(local) ?? local)) });
}

export function refineSignatures(editor: Editor): boolean {
  if (!editor.hasTypedReferences) return false;
  const graph = new CallGraph(editor);
  const room = new Room(editor);
  const changes = graph.privateFunctions().flatMap((id) => {
    const [params, results] = [refinedParams(editor, graph, id), refinedResults(editor, graph, id)];
    const old = editor.signature(id);
    const hasNewResults = `${results}` !== `${old.results}`;
    const isNew = hasNewResults || `${params}` !== `${old.params}`;
    if (!isNew || !editor.mayDeclare({ params, results })) return [];
    const copies = params.filter((type, param) => type !== old.params[param]).length;
    return room.allowsMoreLocals(id, copies) && room.take({ allLocals: copies }, [{ params, results }])
      ? [{ id, params, results, hasNewResults }]
      : [];
  });
  for (const { id, params, results, hasNewResults } of changes) {
    retype(editor, id, params, results);
    // A fresh body makes the caller's operands be traced again.
    for (const { caller } of hasNewResults ? graph.sitesOf(id) : []) editor.setBody(caller, { ...editor.body(caller) });
  }
  return changes.length > 0;
}
