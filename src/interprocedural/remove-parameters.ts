/**
 * Removes the parameters of a private function whose arguments it never reads. Callers still compute each argument,
 * and the function passes then take out those without effects.
 *
 *   (func $f (param $a i32) (param $b i32) (local.get $b))   →   (func $f (param $b i32) (local.get $b))
 */
import { type Instr, indexed, plain } from '../wasm/instr.js';
import { NameKind, withNames } from '../wasm/names.js';
import { O } from '../wasm/ops.js';
import type { ValType } from '../wasm/types.js';
import { CallGraph, isDirectCall } from './call-graph.js';
import { type Editor, rewriteCode } from './editor.js';
import { argumentReads, mapLocals } from './stack-code.js';

/** A caller may gain locals, and must stay within what engines take. */
const MAX_CALLER_LOCALS = 25_000;

/** By function: whether each of its parameters stays. */
type Kept = Map<number, boolean[]>;

/** The arguments above the first unused one wait in locals while it is dropped. */
function dropArguments(editor: Editor, caller: number, kept: Kept): void {
  const body = editor.body(caller);
  const locals = [...body.locals];
  const first = editor.signature(caller).params.length;
  const spares = new Map<string, number>();
  const spareFor = (type: ValType, param: number): number => {
    const local = spares.get(`${type} ${param}`) ?? first + locals.push(type) - 1;
    spares.set(`${type} ${param}`, local);
    return local;
  };
  const code = rewriteCode(body.code, (each) => {
    const stays = isDirectCall(each) ? kept.get(each.index) : undefined;
    if (!stays) return undefined;
    const { params } = editor.signature(each.index);
    const [takes, gives]: Instr[][] = [[], []];
    for (let param = stays.indexOf(false); param < params.length; param++) {
      takes.push(stays[param] ? indexed(O.localSet, spareFor(params[param], param)) : plain(O.drop));
      if (stays[param]) gives.push(indexed(O.localGet, spareFor(params[param], param)));
    }
    return [...takes.reverse(), ...gives, each];
  });
  editor.setBody(caller, { locals, code });
}

/** An unused parameter may still serve as a variable, so it becomes the first of the locals. */
function demoteParameters(editor: Editor, id: number, stays: readonly boolean[]): void {
  const { params, results } = editor.signature(id);
  const { locals, code } = editor.body(id);
  const order = [...params.keys()].sort((a, b) => Number(stays[b]) - Number(stays[a]));
  const places = new Map(order.map((param, place) => [param, place]));
  editor.program.functions[id] = editor.typeFor({ params: params.filter((_, param) => stays[param]), results });
  editor.claims.signatures.push({ before: id, after: id, params: order.filter((param) => stays[param]) });
  editor.setBody(id, {
    locals: [...params.filter((_, param) => !stays[param]), ...locals],
    code: mapLocals(code, (local) => places.get(local) ?? local),
  });
}

function renameParameters(editor: Editor, kept: Kept): void {
  editor.program = withNames(editor.program, ({ indirect }) => {
    const all = indirect.get(NameKind.local);
    for (const [id, stays] of kept) {
      const left = [...stays.keys()].filter((param) => stays[param]).map((param) => all?.get(id)?.get(param));
      const names = new Map(left.flatMap((name, param) => (name === undefined ? [] : [[param, name] as const])));
      if (names.size > 0) all?.set(id, names);
      else all?.delete(id);
    }
  });
}

export function removeParameters(editor: Editor): boolean {
  const graph = new CallGraph(editor);
  const kept: Kept = new Map();
  const hasRoom = (id: number): boolean => editor.body(id).locals.length < MAX_CALLER_LOCALS;
  for (const id of graph.privateFunctions()) {
    const stays = argumentReads(editor, id)?.map(({ reads }) => reads.length > 0);
    if (stays?.includes(false) && graph.sitesOf(id).every(({ caller }) => hasRoom(caller))) kept.set(id, stays);
  }
  if (kept.size === 0) return false;
  const callers = new Set([...kept.keys()].flatMap((id) => graph.sitesOf(id).map(({ caller }) => caller)));
  for (const caller of callers) dropArguments(editor, caller, kept);
  for (const [id, stays] of kept) demoteParameters(editor, id, stays);
  renameParameters(editor, kept);
  return true;
}
