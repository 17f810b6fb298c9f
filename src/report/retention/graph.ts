/** What refers to what in a module. A function's node is its index; globals, tables and segments come after. */

import { functionOfItem } from '../../program/references.js';
import { append, groupBy } from '../../support/collections.js';
import { decodeBody } from '../../wasm/decode-code.js';
import type { Instr } from '../../wasm/instr.js';
import { firstBodyIndex, type Module } from '../../wasm/module.js';
import { O } from '../../wasm/ops.js';
import { refType } from '../../wasm/types.js';
import { TypeSystem } from '../../wasm/validate/type-system.js';

export type Root = { kind: 'export'; name: string } | { kind: 'start' } | { kind: 'table'; index: number };

export class ReferenceGraph {
  /** By node: those that it refers to. */
  readonly edges: Set<number>[];
  /** The nodes that the host can reach, each with the ways in which it can. */
  readonly roots = new Map<number, Root[]>();
  /** The node of each table, which refers to all that it holds at the start. */
  readonly tables: number[];
  /** The node of each global. */
  readonly globals: number[];
  /** For each table and type that a `call_indirect` names, a node that refers to the entries which it could call. */
  readonly indirectCalls = new Map<string, number>();
  private readonly elements: number[];
  private readonly entriesByType: Map<number, number[]>[];
  private readonly types: TypeSystem;

  /** The module must be valid. */
  constructor(private readonly module: Module) {
    this.types = new TypeSystem(module.types);
    this.edges = module.functions.map(() => new Set());
    this.globals = module.globals.map(() => this.addNode());
    this.tables = module.tables.map(() => this.addNode());
    this.elements = module.elements.map(() => this.addNode());
    this.addDeclarations();
    this.entriesByType = this.tables.map((node) => groupBy(this.edges[node], (entry) => module.functions[entry]));
    for (const [at, body] of module.bodies.entries()) this.addCode(firstBodyIndex(module) + at, decodeBody(body).code);
    this.addRoots();
  }

  private addNode(): number {
    return this.edges.push(new Set()) - 1;
  }

  private addDeclarations(): void {
    const { globals, tables, elements } = this.module;
    for (const [index, { init }] of globals.entries()) this.addCode(this.globals[index], init);
    for (const [index, { init }] of tables.entries()) this.addCode(this.tables[index], init);
    for (const [index, { mode, table, items }] of elements.entries()) {
      if (mode === 'declared') continue;
      const holder = mode === 'active' ? this.tables[table] : this.elements[index];
      for (const item of items) {
        const func = functionOfItem(item);
        if (func === undefined) this.addCode(holder, item as Instr[]);
        else this.edges[holder].add(func);
      }
    }
  }

  private addCode(from: number, code: readonly Instr[] = []): void {
    const targets = this.edges[from];
    for (const { op, index, second } of code) {
      if (op.space === 'func') targets.add(index);
      else if (op.space === 'global') targets.add(this.globals[index]);
      else if (op.space === 'elem') targets.add(this.elements[index]);
      else if (op.secondSpace === 'elem') targets.add(this.elements[second]);
      else if (op === O.tableGet) targets.add(this.tables[index]);
      else if (op === O.tableCopy) targets.add(this.tables[second]);
      else if (op.secondSpace === 'table') targets.add(this.indirectCall(second, index));
    }
  }

  private indirectCall(table: number, called: number): number {
    const key = `${table} ${called}`;
    const known = this.indirectCalls.get(key);
    if (known !== undefined) return known;
    const node = this.addNode();
    this.indirectCalls.set(key, node);
    for (const [type, entries] of this.entriesByType[table]) {
      // An entry that is read from a global has no type here, and may have any.
      const fits = type === undefined || this.types.matches(refType(type, false), refType(called, false));
      for (const entry of fits ? entries : []) this.edges[node].add(entry);
    }
    return node;
  }

  private addRoots(): void {
    const { exports, imports, start } = this.module;
    for (const { kind, index, name } of exports) {
      if (kind === 'func' || kind === 'global') {
        append(this.roots, kind === 'func' ? index : this.globals[index], { kind: 'export', name });
      }
    }
    if (start !== undefined) append(this.roots, start, { kind: 'start' });
    for (const { kind, index } of [...imports, ...exports]) {
      if (kind === 'table') this.roots.set(this.tables[index], [{ kind: 'table', index }]);
    }
  }
}
