/** Where code and declarations refer to functions, tables, memories, globals, tags and segments. */
import { type Instr, withFields } from '../wasm/instr.js';
import type { ElementSegment, ItemSpace, Module } from '../wasm/module.js';
import { O, type Space } from '../wasm/ops.js';

export type Redirect = (space: ItemSpace, id: number) => number;

export function namesDataSegment({ op }: Instr): boolean {
  return op.space === 'data' || op.secondSpace === 'data';
}

function follow(space: Space | undefined, index: number, redirect: Redirect): number {
  return space === undefined || space === 'local' || space === 'label' || space === 'type'
    ? index
    : redirect(space, index);
}

function redirectClauses(each: Instr, redirect: Redirect): Instr {
  const isTag = (at: number): boolean => at % 3 === 1 && each.list[at - 1] < 2;
  const list = each.list.map((item, at) => (isTag(at) ? redirect('tag', item) : item));
  return list.every((item, at) => item === each.list[at]) ? each : withFields(each, { list });
}

/** Calls `redirect` on each of the instruction's references. Gives the same object if none changes. */
export function redirectInstr(each: Instr, redirect: Redirect): Instr {
  const { op } = each;
  if (op === O.tryTable) return redirectClauses(each, redirect);
  const index = follow(op.space, each.index, redirect);
  const second = follow(op.secondSpace, each.second, redirect);
  return index === each.index && second === each.second ? each : withFields(each, { index, second });
}

/** Gives the same array if nothing changes. */
export function redirectCode(code: Instr[], redirect: Redirect): Instr[] {
  let result = code;
  for (let at = 0; at < code.length; at++) {
    const each = redirectInstr(code[at], redirect);
    if (each === code[at]) continue;
    if (result === code) result = [...code];
    result[at] = each;
  }
  return result;
}

/** Every constant expression of the module. A segment's plain function indices are no expressions. */
export function mapExpressions<Whole extends Module>(module: Whole, map: (code: Instr[]) => Instr[]): Whole {
  return {
    ...module,
    tables: module.tables.map((table) => ({ ...table, init: table.init && map(table.init) })),
    globals: module.globals.map((global) => ({ ...global, init: global.init && map(global.init) })),
    elements: module.elements.map((segment) => ({
      ...segment,
      offset: segment.offset && map(segment.offset),
      items: segment.usesExpressions ? (segment.items as Instr[][]).map((item) => map(item)) : segment.items,
    })),
    data: module.data.map((segment) => ({ ...segment, offset: segment.offset && map(segment.offset) })),
  };
}

/** Redirects all references outside the bodies. */
export function redirectDeclarations<Whole extends Module>(module: Whole, redirect: Redirect): Whole {
  const mapped = mapExpressions(module, (code) => redirectCode(code, redirect));
  return {
    ...mapped,
    exports: module.exports.map((each) => ({ ...each, index: redirect(each.kind, each.index) })),
    start: module.start === undefined ? undefined : redirect('func', module.start),
    elements: mapped.elements.map((segment) => ({
      ...segment,
      table: segment.offset ? redirect('table', segment.table) : 0,
      items: segment.usesExpressions ? segment.items : (segment.items as number[]).map((id) => redirect('func', id)),
    })),
    data: mapped.data.map((each) => ({ ...each, memory: each.offset ? redirect('memory', each.memory) : 0 })),
  };
}

/** The function that an item of an element segment names, if it plainly names one. */
export function functionOfItem(item: ElementSegment['items'][number]): number | undefined {
  if (typeof item === 'number') return item;
  return item.length === 2 && item[0].op === O.refFunc ? item[0].index : undefined;
}
