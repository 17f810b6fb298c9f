/** Who calls whom, and which functions can be called in some other way. */
import { append } from '../support/collections.js';
import type { Instr } from '../wasm/instr.js';
import { O } from '../wasm/ops.js';
import type { Editor } from './editor.js';
import { referencesIn } from './outside-references.js';

export function isDirectCall({ op }: Instr): boolean {
  return op.isCall && op.space === 'func';
}

/** Through a table or a reference. */
export function isIndirectCall({ op }: Instr): boolean {
  return op.isCall && op.space === 'type';
}

export function isTailCall({ op }: Instr): boolean {
  return op.isCall && op.ends;
}

export interface CallSite {
  caller: number;
  /** The position in the caller's code. */
  at: number;
}

export class CallGraph {
  /** The functions that are exported, or that a table or a reference may hold. */
  readonly addressTaken = new Set<number>();
  readonly callsIndirectly = new Set<number>();
  private readonly sites = new Map<number, CallSite[]>();
  private readonly callees = new Map<number, number[]>();

  constructor(private readonly editor: Editor) {
    const { exports, globals, tables, elements, removed } = editor.program;
    const scan = (code: readonly Instr[] = []): void => {
      for (const { op, index } of code) if (op === O.refFunc) this.addressTaken.add(index);
    };
    for (const { kind, index } of exports) if (kind === 'func') this.addressTaken.add(index);
    for (const [id, { init }] of globals.entries()) if (!removed.global.has(id)) scan(init);
    for (const [id, { init }] of tables.entries()) if (!removed.table.has(id)) scan(init);
    for (const [id, { mode, items }] of elements.entries()) {
      for (const item of mode === 'declared' || removed.elem.has(id) ? [] : items) {
        if (typeof item === 'number') this.addressTaken.add(item);
        else scan(item);
      }
    }
    for (const caller of editor.functions()) this.addCallsOf(caller);
  }

  private addCallsOf(caller: number): void {
    const body = this.editor.body(caller);
    const { code } = body;
    for (const at of referencesIn(body)) {
      const { op, index } = code[at];
      if (op === O.refFunc) {
        this.addressTaken.add(index);
      } else if (op.space === 'func') {
        append(this.sites, index, { caller, at });
        append(this.callees, caller, index);
      } else if (isIndirectCall(code[at])) {
        this.callsIndirectly.add(caller);
      }
    }
  }

  sitesOf(callee: number): readonly CallSite[] {
    return this.sites.get(callee) ?? [];
  }

  /** One entry for each call. */
  calleesOf(caller: number): readonly number[] {
    return this.callees.get(caller) ?? [];
  }

  /** Whether it has a body and all its calls are in sight, so that its signature is ours to change. */
  isPrivate(id: number): boolean {
    return this.editor.hasBody(id) && !this.addressTaken.has(id) && id !== this.editor.program.start;
  }

  /** The private functions that something calls. */
  privateFunctions(): number[] {
    return this.editor.functions().filter((id) => this.isPrivate(id) && this.sites.has(id));
  }
}

/** Tarjan's strongly connected components, each after all those that it leads to. */
export function stronglyConnected(
  roots: readonly number[],
  successorsOf: (node: number) => readonly number[],
): number[][] {
  const components: number[][] = [];
  /** The place of each node on `open`, or infinity once its component is done. */
  const places = new Map<number, number>();
  const open: number[] = [];
  const path: { place: number; lowest: number; successors: readonly number[]; next: number }[] = [];
  const enter = (node: number): void => {
    places.set(node, open.length);
    path.push({ place: open.length, lowest: open.length, successors: successorsOf(node), next: 0 });
    open.push(node);
  };
  for (const root of roots) {
    if (!places.has(root)) enter(root);
    for (let top = path.at(-1); top; top = path.at(-1)) {
      if (top.next < top.successors.length) {
        const successor = top.successors[top.next++];
        const place = places.get(successor);
        if (place === undefined) enter(successor);
        else top.lowest = Math.min(top.lowest, place);
        continue;
      }
      path.pop();
      if (top.lowest < top.place) {
        const parent = path[path.length - 1];
        parent.lowest = Math.min(parent.lowest, top.lowest);
        continue;
      }
      const component = open.splice(top.place);
      for (const node of component) places.set(node, Infinity);
      components.push(component);
    }
  }
  return components;
}
