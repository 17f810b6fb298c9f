/**
 * For speed: copies a function for the calls that pass it a constant table index or function reference, where that
 * argument ends up as the target of an indirect call. In the copy, the call can then be made direct.
 *
 *   (call $sort (local.get $list) (i32.const 3))   →   (call $sort_3 (local.get $list)), which calls $compare directly
 */
import { append } from '../support/collections.js';
import { encodeBody } from '../wasm/encode-code.js';
import { type Instr, withFields } from '../wasm/instr.js';
import { NameKind, withNames } from '../wasm/names.js';
import { O } from '../wasm/ops.js';
import { CallGraph, isDirectCall, isIndirectCall } from './call-graph.js';
import { type Editor, rewriteCode } from './editor.js';
import { operandsAt, operandsIn } from './operands.js';
import { Room } from './room.js';
import { argumentReads } from './stack-code.js';
import { callsThroughTable, constantTables } from './tables.js';

/** All copies of one round together may have this share of the module's instructions, or the least budget if that is more. */
const BUDGET_SHARE = 0.05;
const LEAST_BUDGET = 4000;

/** By function: the parameters whose arguments are called, there or further down. */
function calledParameters(editor: Editor): Map<number, Set<number>> {
  const tables = constantTables(editor);
  const passers = new Map<string, [number, number][]>();
  const work: [number, number][] = [];
  for (const id of editor.functions()) {
    const { code } = editor.body(id);
    const parameterAt = new Map(unchangedReads(editor, id).flatMap((reads, param) => reads.map((at) => [at, param])));
    for (const [at, operands] of parameterAt.size > 0 ? operandsIn(editor, id).taken : []) {
      const call = code[at];
      const canBeDirect = isIndirectCall(call) && (!callsThroughTable(call) || tables.has(call.second));
      operands.forEach(({ from }, place) => {
        const param = parameterAt.get(from);
        if (param === undefined) return;
        if (isDirectCall(call)) append(passers, `${call.index} ${place}`, [id, param]);
        else if (canBeDirect && place === operands.length - 1) work.push([id, param]);
      });
    }
  }
  const called = new Map<number, Set<number>>();
  for (const [id, param] of work) {
    const params = called.get(id) ?? new Set();
    if (params.has(param)) continue;
    called.set(id, params.add(param));
    for (const passer of passers.get(`${id} ${param}`) ?? []) work.push(passer);
  }
  return called;
}

/** By parameter: the reads that can see nothing but its argument. */
function unchangedReads(editor: Editor, id: number): number[][] {
  return argumentReads(editor, id)?.map(({ reads, isOverwritten }) => (isOverwritten ? [] : reads)) ?? [];
}

function copyNames(editor: Editor, originals: ReadonlyMap<number, number>): void {
  editor.program = withNames(editor.program, ({ direct, indirect }) => {
    const copyIn = <Name>(names: Map<number, Name> | undefined): void => {
      for (const [copy, original] of originals) {
        const name = names?.get(original);
        if (name !== undefined) names?.set(copy, name);
      }
    };
    copyIn(direct.get(NameKind.func));
    copyIn(indirect.get(NameKind.local));
  });
}

export function specialize(editor: Editor): boolean {
  if (new CallGraph(editor).callsIndirectly.size === 0) return false;
  const called = calledParameters(editor);
  const work = editor.functions();
  const bodies = new Map(work.map((id) => [id, { body: editor.body(id), reads: unchangedReads(editor, id) }]));
  let budget = Math.max(LEAST_BUDGET, BUDGET_SHARE * work.reduce((sum, id) => sum + editor.body(id).code.length, 0));
  const room = new Room(editor);
  const copies = new Map<string, number>();
  const originals = new Map<number, number>();

  const copyFor = (callee: number, constants: [param: number, value: Instr][]): number | undefined => {
    const key = `${callee} ${constants.map(([param, value]) => `${param}=${encodeBody({ locals: [], code: [value] })}`)}`;
    const original = bodies.get(callee);
    if (editor.keepFrames.has(callee)) return undefined;
    if (!original || copies.has(key) || original.body.code.length > budget) return copies.get(key);
    const { body, reads } = original;
    const allParameters = editor.signature(callee).params.length;
    if (!room.take({ functions: 1, allParameters, allLocals: body.locals.length })) return undefined;
    budget -= body.code.length;
    const values = new Map(constants.flatMap(([param, value]) => reads[param].map((at) => [at, [value]])));
    const code = rewriteCode(body.code, (_, at) => values.get(at));
    const copy = editor.addFunction(editor.program.functions[callee], { ...body, code });
    copies.set(key, copy);
    originals.set(copy, callee);
    editor.claims.signatures.push({ before: callee, after: copy, constants: new Map(constants) });
    editor.copied.push([copy, callee]);
    work.push(copy);
    return copy;
  };
  for (const caller of work) {
    editor.rewrite(caller, (each, at) => {
      const params = isDirectCall(each) ? called.get(each.index) : undefined;
      const constants = [...(params ?? [])].flatMap((param): [number, Instr][] => {
        const { constant } = operandsAt(editor, caller, at)[param];
        return constant && constant.op !== O.refNull ? [[param, constant]] : [];
      });
      const copy = constants.length > 0 ? copyFor(each.index, constants) : undefined;
      return copy === undefined ? undefined : [withFields(each, { index: copy })];
    });
  }
  if (originals.size > 0) copyNames(editor, originals);
  return originals.size > 0;
}
