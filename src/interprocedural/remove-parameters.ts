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
import { Room } from './room.js';
import { argumentReads, mapLocals, readsAllArguments } from './stack-code.js';

/** By function: whether each of its parameters stays. */
type Kept = Map<number, boolean[]>;

const spareKey = (type: ValType, param: number): string => `${type} ${param}`;

/** Counts the locals that functions are to gain, so that none passes a host's limit. */
class NewLocals {
  private readonly room: Room;
  /** By function: a key for each of them. */
  private readonly gained = new Map<number, ReadonlySet<string>>();

  constructor(private readonly editor: Editor) {
    this.room = new Room(editor);
  }

  take(id: number, stays: readonly boolean[], callers: readonly number[]): boolean {
    const { params, results } = this.editor.signature(id);
    const firstUnused = stays.indexOf(false);
    const spares = params.flatMap((type, param) =>
      stays[param] && param > firstUnused ? [spareKey(type, param)] : [],
    );
    const planned = new Map<number, ReadonlySet<string>>();
    let allLocals = 0;
    const plan = (func: number, keys: readonly string[]): boolean => {
      const earlier = planned.get(func) ?? this.gained.get(func) ?? new Set();
      const all = keys.every((key) => earlier.has(key)) ? earlier : new Set([...earlier, ...keys]);
      planned.set(func, all);
      allLocals += all.size - earlier.size;
      return all === earlier || this.room.allowsMoreLocals(func, all.size);
    };
    const demoted = [...params.keys()].filter((param) => !stays[param]).map(String);
    if (!plan(id, demoted) || !callers.every((caller) => plan(caller, spares))) return false;
    if (!this.room.take({ allLocals }, [{ params: params.filter((_, param) => stays[param]), results }])) return false;
    for (const [func, keys] of planned) this.gained.set(func, keys);
    return true;
  }
}

/** The arguments above the first unused one wait in locals while it is dropped. */
function dropArguments(editor: Editor, caller: number, kept: Kept): void {
  const body = editor.body(caller);
  const locals = [...body.locals];
  const first = editor.signature(caller).params.length;
  const spares = new Map<string, number>();
  const spareFor = (type: ValType, param: number): number => {
    const local = spares.get(spareKey(type, param)) ?? first + locals.push(type) - 1;
    spares.set(spareKey(type, param), local);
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
  const locals = new NewLocals(editor);
  for (const id of graph.privateFunctions()) {
    if (readsAllArguments(editor, id)) continue;
    const stays = argumentReads(editor, id)?.map(({ reads }) => reads.length > 0);
    const callers = graph.sitesOf(id).map(({ caller }) => caller);
    if (stays?.includes(false) && locals.take(id, stays, callers)) kept.set(id, stays);
  }
  if (kept.size === 0) return false;
  const callers = new Set([...kept.keys()].flatMap((id) => graph.sitesOf(id).map(({ caller }) => caller)));
  for (const caller of callers) dropArguments(editor, caller, kept);
  for (const [id, stays] of kept) demoteParameters(editor, id, stays);
  renameParameters(editor, kept);
  return true;
}
