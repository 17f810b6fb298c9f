/**
 * Removes the functions, globals, tables, memories, tags and segments that nothing leads to from the exports, the start
 * function and what instantiating does. A function in a private table that no `call_indirect` of its type can call
 * keeps its slot, and loses its code.
 *
 *   (func $main (export "main") …) (func $unused (call $helper)) (func $helper)   →   (func $main (export "main") …)
 */

import { dataFits, elementsFit, settledElementCount } from '../program/instantiation.js';
import { bySpace, type Program } from '../program/program.js';
import { functionOfItem, namesDataSegment, redirectCode } from '../program/references.js';
import { append, groupBy } from '../support/collections.js';
import type { Instr } from '../wasm/instr.js';
import { type ElementSegment, ITEM_SPACES, type ItemSpace } from '../wasm/module.js';
import { O } from '../wasm/ops.js';
import { Heap, refType } from '../wasm/types.js';
import { type Editor, TRAPPING_BODY } from './editor.js';
import { isTrapping } from './stack-code.js';
import { callsThroughTable, sharedWithHost, tableReadBy } from './tables.js';

/** A table's functions wait, by their type, for a call that they fit. */
interface TableState {
  /** Whether the host, or an instruction other than a call, can get at its entries. */
  isOpen: boolean;
  /** Both go by the identities of types. A function waits under its own type and under each of its supertypes. */
  calledTypes: Set<number>;
  waiting: Map<number, number[]>;
}

class Reachability {
  readonly live = bySpace(() => new Set<number>());
  /** The functions that must exist only because a table holds them. */
  readonly held = new Set<number>();
  /** The functions that live bodies name in a `ref.func`. */
  readonly referenced = new Set<number>();
  /** Code finds a declared segment empty only if it comes before this one. */
  readonly settledElements: number;
  private readonly work: [ItemSpace, number][] = [];
  private readonly tables: TableState[];
  private readonly segments = { table: new Map<number, number[]>(), memory: new Map<number, number[]>() };
  private readonly program: Program;

  constructor(private readonly editor: Editor) {
    this.program = editor.program;
    this.settledElements = settledElementCount(this.program);
    this.tables = this.program.tables.map(() => ({ isOpen: false, calledTypes: new Set(), waiting: new Map() }));
    const { exports, start } = this.program;
    for (const table of sharedWithHost(this.program, 'table')) this.tables[table].isOpen = true;
    for (const { kind, index } of exports) this.reach(kind, index);
    if (start !== undefined) this.reach('func', start);
    this.reachActiveSegments();
    do {
      for (let next = this.work.pop(); next; next = this.work.pop()) this.visit(...next);
      this.reachEarlierNamesakes();
    } while (this.work.length > 0);
  }

  /** The host is asked once for each import, and may give a name another value each time. So a live one keeps its turn. */
  private reachEarlierNamesakes(): void {
    for (const namesakes of groupBy(this.program.imports, ({ module, name }) =>
      JSON.stringify([module, name]),
    ).values()) {
      const last = namesakes.findLastIndex(({ kind, index }) => this.live[kind].has(index));
      for (const { kind, index } of namesakes.slice(0, last + 1)) this.reach(kind, index);
    }
  }

  /** A segment counts if the host can see what it writes, or if it may not fit and so trap. */
  private reachActiveSegments(): void {
    const { elements, data, removed } = this.program;
    const sharedMemories = sharedWithHost(this.program, 'memory');
    elements.forEach(({ table, offset, items }, id) => {
      if (!offset || removed.elem.has(id)) return;
      const isSeen = items.length > 0 && this.tables[table].isOpen;
      if (isSeen || !elementsFit(this.program, id)) this.reach('elem', id);
      else if (items.length > 0) append(this.segments.table, table, id);
    });
    data.forEach(({ memory, offset, bytes }, id) => {
      if (!offset || removed.data.has(id)) return;
      const isSeen = bytes.length > 0 && sharedMemories.has(memory);
      if (isSeen || !dataFits(this.program, id)) this.reach('data', id);
      else if (bytes.length > 0) append(this.segments.memory, memory, id);
    });
  }

  private readonly reach = (space: ItemSpace, id: number): number => {
    const live = this.live[space];
    if (live.has(id)) return id;
    this.work.push([space, id]);
    live.add(id);
    return id;
  };

  private scan(code: Instr[] = []): void {
    redirectCode(code, this.reach);
  }

  private visit(space: ItemSpace, id: number): void {
    const { globals, tables, data } = this.program;
    if (space === 'func') this.visitFunction(id);
    else if (space === 'global') this.scan(globals[id].init);
    else if (space === 'elem') this.visitElements(id);
    else if (space === 'memory') for (const segment of this.segments.memory.get(id) ?? []) this.reach('data', segment);
    else if (space === 'table') {
      this.scan(tables[id].init);
      for (const segment of this.segments.table.get(id) ?? []) this.reach('elem', segment);
    } else if (space === 'data' && data[id].offset) {
      this.scan(data[id].offset);
      this.reach('memory', data[id].memory);
    }
  }

  private visitFunction(id: number): void {
    if (!this.editor.hasBody(id)) return;
    const body = this.editor.body(id);
    const { callees, globalAccesses, others } = this.editor.index(id);
    for (const callee of callees) this.reach('func', callee);
    for (const at of globalAccesses) this.reach('global', body.code[at].index);
    this.scan(others);
    for (const each of others) {
      const readTable = each.op.space === 'table' ? tableReadBy(each) : undefined;
      if (readTable !== undefined) this.open(this.tables[readTable]);
      else if (each.op === O.refFunc) this.referenced.add(each.index);
      else if (callsThroughTable(each)) this.callThrough(this.tables[each.second], each.index);
    }
  }

  private visitElements(id: number): void {
    const { mode, table, offset, items } = this.program.elements[id];
    if (mode === 'declared' && id < this.settledElements) return;
    this.scan(offset);
    if (offset) this.reach('table', table);
    for (const item of items) {
      const func = functionOfItem(item);
      if (func === undefined) this.scan(item as Instr[]);
      else if (offset && this.editor.hasBody(func)) this.hold(this.tables[table], func);
      else this.reach('func', func);
    }
  }

  private identityOf(type: number): number {
    return this.editor.typeIdentities()[type];
  }

  private hold({ isOpen, calledTypes, waiting }: TableState, func: number): void {
    const { functions, types } = this.program;
    this.held.add(func);
    for (let type: number | undefined = functions[func]; type !== undefined; type = types[type].supertypes[0]) {
      if (isOpen || calledTypes.has(this.identityOf(type))) this.reach('func', func);
      else append(waiting, this.identityOf(type), func);
    }
  }

  private callThrough({ calledTypes, waiting }: TableState, type: number): void {
    const called = this.identityOf(type);
    calledTypes.add(called);
    for (const func of waiting.get(called) ?? []) this.reach('func', func);
    waiting.delete(called);
  }

  private open(table: TableState): void {
    table.isOpen = true;
    for (const functions of table.waiting.values()) for (const func of functions) this.reach('func', func);
    table.waiting.clear();
  }
}

/** A segment that lets bodies take references to these functions. */
export function declarationOf(functions: ReadonlySet<number>): ElementSegment {
  const items = [...functions].sort((a, b) => a - b);
  return {
    mode: 'declared',
    table: 0,
    offset: undefined,
    type: refType(Heap.func, false),
    items,
    usesExpressions: false,
  };
}

/** A body may take a reference only to a function that is named outside the bodies. One segment names those that lack it. */
function redeclare({ program }: Editor, { live, referenced, settledElements }: Reachability): void {
  const undeclared = new Set(referenced);
  const declare = (code: readonly Instr[] = []): void => {
    for (const { op, index } of code) if (op === O.refFunc) undeclared.delete(index);
  };
  for (const { kind, index } of program.exports) if (kind === 'func') undeclared.delete(index);
  for (const id of live.global) declare(program.globals[id].init);
  for (const id of live.table) declare(program.tables[id].init);
  const { elements, removed } = program;
  for (const id of live.elem) {
    for (const item of elements[id].mode === 'declared' ? [] : elements[id].items) {
      if (typeof item === 'number') undeclared.delete(item);
      else declare(item);
    }
    if (elements[id].mode === 'declared' && id < settledElements) elements[id] = { ...elements[id], items: [] };
  }
  if (undeclared.size === 0) return;
  const spare = elements.findIndex(
    ({ mode }, id) => mode === 'declared' && !live.elem.has(id) && !removed.elem.has(id),
  );
  const id = spare >= 0 ? spare : elements.length;
  elements[id] = declarationOf(undeclared);
  live.elem.add(id);
}

export function removeUnreachable(editor: Editor): boolean {
  const reachability = new Reachability(editor);
  const { live, held } = reachability;
  redeclare(editor, reachability);
  let changed = false;
  for (const id of held) {
    if (live.func.has(id)) continue;
    live.func.add(id);
    if (isTrapping(editor.body(id))) continue;
    editor.setBodyQuietly(id, TRAPPING_BODY);
    changed = true;
  }
  for (const [space, field] of Object.entries(ITEM_SPACES) as [ItemSpace, (typeof ITEM_SPACES)[ItemSpace]][]) {
    const dead = [...editor.program[field].keys()].filter((id) => !live[space].has(id));
    changed = editor.remove(space, dead) || changed;
  }
  editor.program.hasDataCount &&= editor.functions().some((id) => editor.index(id).others.some(namesDataSegment));
  return changed;
}
