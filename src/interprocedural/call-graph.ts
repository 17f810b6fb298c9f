/** Who calls whom, and which functions can be called in some other way. */
import type { Instr } from '../wasm/instr.js';
import { O } from '../wasm/ops.js';
import type { BodyIndex } from './body-index.js';
import type { Editor } from './editor.js';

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
  /** By function, as it was when the graph was made. */
  private readonly bodies: (BodyIndex | undefined)[];
  private sites: (CallSite[] | undefined)[] | undefined;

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
    this.bodies = new Array(editor.program.functions.length);
    for (const caller of editor.functions()) {
      const index = editor.index(caller);
      this.bodies[caller] = index;
      scan(index.others);
      if (index.others.some(isIndirectCall)) this.callsIndirectly.add(caller);
    }
  }

  private findSites(): (CallSite[] | undefined)[] {
    const sites = new Array<CallSite[] | undefined>(this.bodies.length);
    this.bodies.forEach((index, caller) => {
      index?.callees.forEach((callee, call) => {
        sites[callee] ??= [];
        sites[callee].push({ caller, at: index.calls[call] });
      });
    });
    return sites;
  }

  sitesOf(callee: number): readonly CallSite[] {
    this.sites ??= this.findSites();
    return this.sites[callee] ?? [];
  }

  /** One entry for each call. */
  calleesOf(caller: number): readonly number[] {
    return this.bodies[caller]?.callees ?? [];
  }

  /** Whether it has a body and all its calls are in sight, so that its signature is ours to change. */
  isPrivate(id: number): boolean {
    return this.editor.hasBody(id) && !this.addressTaken.has(id) && id !== this.editor.program.start;
  }

  /** The private functions that something calls. */
  privateFunctions(): number[] {
    return this.editor.functions().filter((id) => this.isPrivate(id) && this.sitesOf(id).length > 0);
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
