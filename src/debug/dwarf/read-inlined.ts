/** The calls that the compiler inlined. A line table alone would blame `unwrap` for every panic in it. */
import type { CodeLayout, Span } from '../layout.js';
import { itemAt, MAX_CALLERS, type Place, type Row, splitAt } from '../positions.js';
import { Attribute, Tag } from './codes.js';
import { Form } from './cursor.js';
import type { SourceFinder } from './read-lines.js';
import { rangesOf } from './read-ranges.js';
import { type Entry, numberIn, type Unit } from './units.js';

/** What the code of one inlined call has in common. */
type Inlined = Pick<Row, 'name' | 'callers'>;

/** A definition refers to its abstract instance, and that to its declaration. */
const MAX_REFERENCES_TO_NAME = 4;

function nameFinder(units: readonly Unit[]): (entry: Entry, unit: Unit) => string | undefined {
  const names = new Map<number, string | undefined>();
  const nameOf = (entry: Entry, unit: Unit, depth = 0): string | undefined => {
    const own = unit.text(entry, Attribute.linkageName) ?? unit.text(entry, Attribute.name);
    const reference = entry.get(Attribute.abstractOrigin) ?? entry.get(Attribute.specification);
    if (own !== undefined || !reference || depth > MAX_REFERENCES_TO_NAME) return own;
    const offset = Number(reference.value) + (reference.form === Form.refAddr ? 0 : unit.offset);
    const holder = itemAt(units, offset) ?? unit;
    if (!names.has(offset)) names.set(offset, nameOf(holder.entryAt(offset), holder, depth + 1));
    return names.get(offset);
  };
  return nameOf;
}

/** Outer calls come before those inside them. */
function readCalls(units: readonly Unit[], sourceOf: SourceFinder, layout: CodeLayout): (Span & Inlined)[] {
  const { code } = layout;
  const nameOf = nameFinder(units);
  const calls: (Span & Inlined)[] = [];
  for (const unit of units) {
    // The state is undefined in a function that has no code, or whose code the linker dropped.
    unit.walk<Inlined | undefined>([Tag.subprogram, Tag.inlinedSubroutine], (tag, entry, outer) => {
      const spans = rangesOf(entry, unit)
        .map(([start, end]) => ({ offset: code.offset + start, end: code.offset + end }))
        .filter(({ offset, end }) => offset > code.offset && offset < end && end <= code.end);
      if (spans.length === 0) return undefined;
      if (tag === Tag.subprogram) return { name: itemAt(layout.functions, spans[0].end - 1)?.name };
      if (!outer) return undefined;
      const [line, column] = [numberIn(entry, Attribute.callLine), numberIn(entry, Attribute.callColumn)];
      const source =
        line > 0 ? sourceOf(numberIn(unit.root, Attribute.stmtList), numberIn(entry, Attribute.callFile)) : undefined;
      const site: Place[] = source === undefined ? [] : [{ source, line, column, name: outer.name }];
      const callers = [...site, ...(outer.callers ?? [])].slice(0, MAX_CALLERS);
      const inlined = { name: nameOf(entry, unit), callers: callers.length > 0 ? callers : undefined };
      for (const span of spans) calls.push({ offset: span.offset, end: span.end, ...inlined });
      return inlined;
    });
  }
  return calls;
}

/** The rows, each with the name and the callers of the innermost call that it lies in. */
export function withInlinedCalls(
  rows: Row[],
  units: readonly Unit[],
  sourceOf: SourceFinder,
  layout: CodeLayout,
): Row[] {
  const calls = readCalls(units, sourceOf, layout).sort((a, b) => a.offset - b.offset);
  const split = splitAt(
    rows,
    calls.flatMap(({ offset, end }) => [offset, end]),
  );
  const open: typeof calls = [];
  let next = 0;
  for (const row of split) {
    while (next < calls.length && calls[next].offset <= row.offset) open.push(calls[next++]);
    while (open.length > 0 && open[open.length - 1].end <= row.offset) open.pop();
    row.name = open.at(-1)?.name;
    row.callers = open.at(-1)?.callers;
  }
  return split;
}
