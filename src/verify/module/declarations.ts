/** Confirms that what lies outside the bodies leads to the same functions, globals, tables, memories and tags as before. */
import type { Instr } from '../../wasm/instr.js';
import { firstBodyIndex } from '../../wasm/module.js';
import { O, type Space } from '../../wasm/ops.js';
import { valTypeKey } from '../../wasm/validate/type-identity.js';
import { type Change, nameOf, type Side } from '../change.js';
import { idleFunctions } from './idle-calls.js';
import { startOf, stopsBefore } from './instantiation.js';
import { type EditedModule, functionsIn, openTables, segmentsOf, usesOf } from './uses.js';

interface Slot {
  text: string;
  table: number;
  func: number | undefined;
}

class DeclarationShape {
  constructor(
    private readonly module: EditedModule,
    private readonly side: Side,
    /** Whether a global, by its name, is gone afterwards. */
    private readonly isGone: (name: number) => boolean,
  ) {}

  private name(space: Space | undefined, index: number): number {
    return space ? nameOf(this.side, space, index) : index;
  }

  /** A global that is a constant or is gone stands for its initializer. */
  private expression(code: number | readonly Instr[] = []): string {
    if (typeof code === 'number') return `${O.refFunc.id} ${this.name('func', code)} 0 0`;
    const words: string[] = [];
    for (const rest = code.toReversed(); rest.length > 0; ) {
      const { op, index, second, constant } = rest.pop() as Instr;
      const init = op === O.globalGet ? this.module.globals[index].init : undefined;
      const isConstant = init?.length === 2 && (init[0].op.effects === 0 || init[0].op === O.globalGet);
      if (init && (isConstant || this.isGone(this.name('global', index))))
        for (const each of init.toReversed()) rest.push(each);
      else if (op !== O.end)
        words.push(`${op.id} ${op === O.refNull ? 0 : this.name(op.space, index)} ${second} ${constant}`);
    }
    return words.join();
  }

  /** By place: what is there. */
  facts(): Map<string, string> {
    const { imports, exports, globals, tables, memories, tags, elements, removed } = this.module;
    const facts = new Map<string, string>();
    const typeName = (index: number): number => this.name('type', index);
    // The host may give a name another value each time that it is asked.
    const turns = new Map<string, number>();
    for (const { kind, index, module, name } of imports) {
      if (removed?.[kind].has(index)) continue;
      const source = JSON.stringify([module, name]);
      turns.set(source, (turns.get(source) ?? 0) + 1);
      facts.set(`where ${kind} ${this.name(kind, index)} comes from`, `${source} ${turns.get(source)}`);
    }
    for (const { kind, index, name } of exports)
      facts.set(`the export ${JSON.stringify(name)}`, `${kind} ${this.name(kind, index)}`);
    globals.forEach(({ type, init }, index) => {
      const name = this.name('global', index);
      if (!this.isGone(name)) facts.set(`global ${name}`, `${valTypeKey(type, typeName)} ${this.expression(init)}`);
    });
    for (const [index, { min, max, init }] of tables.entries())
      facts.set(`table ${this.name('table', index)}`, `${min} ${max} ${this.expression(init)}`);
    for (const [index, { min, max }] of memories.entries())
      facts.set(`memory ${this.name('memory', index)}`, `${min} ${max}`);
    for (const [index, type] of tags.entries()) facts.set(`tag ${this.name('tag', index)}`, `${typeName(type)}`);
    elements.forEach(({ mode, items }, index) => {
      if (mode === 'passive' && !removed?.elem.has(index))
        facts.set(`elem ${this.name('elem', index)}`, items.map((item) => this.expression(item)).join(';'));
    });
    return facts;
  }

  /** By place: the last item that a segment puts there before instantiation may next stop, for the tables that `isKept`. */
  slots(isKept: (table: number) => boolean): Map<string, Slot> {
    const slots = new Map<string, Slot>();
    const stops = stopsBefore(this.module);
    for (const [segment, { table, offset, items }] of segmentsOf(this.module).entries()) {
      if (!offset || !isKept(this.name('table', table))) continue;
      const start = startOf(this.module, offset);
      const base = start === undefined ? ` from ${this.expression(offset)}` : '';
      const when = stops[segment] > 0 ? `, after ${stops[segment]} segments that may trap` : '';
      items.forEach((item, at) => {
        slots.set(`slot ${(start ?? 0) + at}${base} of table ${this.name('table', table)}${when}`, {
          text: this.expression(item),
          table,
          func: functionsIn(item)[0],
        });
      });
    }
    return slots;
  }
}

export function onlyTraps(module: EditedModule, func: number | undefined): boolean {
  const body = module.bodies[(func ?? -1) - firstBodyIndex(module)];
  return body?.[0] === 0 && body[1] === O.unreachable.code && usesOf(body).thenStops;
}

/** The first thing that differs, if there is one. The contents of data segments are not looked at. */
export function changedDeclaration(
  before: EditedModule,
  after: EditedModule,
  change: Change,
  mayFillSlots = false,
): string | undefined {
  const keptOf = (space: 'global' | 'table', count: number): Set<number> =>
    new Set(
      Array.from({ length: count }, (_, index) =>
        after.removed?.[space].has(index) ? -1 : nameOf(change.after, space, index),
      ),
    );
  const [globals, tables] = [keptOf('global', after.globals.length), keptOf('table', after.tables.length)];
  const isGone = (name: number): boolean => !globals.has(name);
  const [earlier, later] = [
    new DeclarationShape(before, change.before, isGone),
    new DeclarationShape(after, change.after, isGone),
  ];
  const [facts, slots] = [earlier.facts(), earlier.slots((name) => tables.has(name))];
  for (const [place, fact] of later.facts()) if ((facts.get(place) ?? fact) !== fact) return place;
  const open = mayFillSlots ? openTables(after) : undefined;
  for (const [place, { text, table, func }] of later.slots((name) => tables.has(name))) {
    const isFiller = open && !open.has(table) && onlyTraps(after, func);
    if (slots.has(place) ? slots.get(place)?.text !== text : !isFiller) return place;
    slots.delete(place);
  }
  const [first, second] = [[change.before, before.start] as const, [change.after, after.start] as const].map(
    ([side, start]) => (start === undefined ? -1 : nameOf(side, 'func', start)),
  );
  // A new start function restores the data, and is outside the check.
  const isAlike =
    first === second ||
    second >= before.functions.length ||
    (second < 0 && idleFunctions(before).has(before.start ?? -1));
  return !isAlike ? 'the start function' : slots.keys().next().value;
}
