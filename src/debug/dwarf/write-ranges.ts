/** Writes `.debug_info`: one unit, with a range for each function and for each call that was inlined into it. */
import type { CodeLayout, Span } from '../layout.js';
import { type Place, type Positions, placesOf, type Row } from '../positions.js';
import { Attribute, Tag } from './codes.js';
import { Form } from './cursor.js';
import { ADDRESS_SIZE, DwarfWriter, VERSION } from './writer.js';

/** The code after that of a function or a call is for one that has inlined calls in it. */
const Entry = { unit: 1, inlinedFunction: 2, function: 3, inlinedCall: 5 } as const;
const NAME = [Attribute.name, Form.string];
const RANGE = [Attribute.lowPc, Form.addr, Attribute.highPc, Form.data4];
const UNIT = [...NAME, ...RANGE, Attribute.producer, Form.string, Attribute.stmtList, Form.secOffset];
const CALLEE = [Attribute.abstractOrigin, Form.ref4];
const CALL = [Attribute.callFile, Form.udata, Attribute.callLine, Form.udata, Attribute.callColumn, Form.udata];
const WAS_INLINED = 1;
const LENGTH_BYTES = 4;

/** Each has its code, its tag, whether it has children, and its attributes. */
export const ABBREVIATIONS = Uint8Array.of(
  ...[Entry.unit, Tag.compileUnit, 1, ...UNIT, 0, 0],
  ...[Entry.inlinedFunction, Tag.subprogram, 0, ...NAME, Attribute.inline, Form.udata, 0, 0],
  ...[0, 1].flatMap((children) => [
    ...[Entry.function + children, Tag.subprogram, children, ...NAME, ...RANGE, 0, 0],
    ...[Entry.inlinedCall + children, Tag.inlinedSubroutine, children, ...CALLEE, ...RANGE, ...CALL, 0, 0],
  ]),
  0,
);

interface Range extends Span {
  calls: InlinedCall[];
}

interface InlinedCall extends Range {
  callee: string;
  site: Place;
}

/** Nests the runs of rows that share a caller. */
function inlinedCallsIn(rows: readonly Row[], end: number): InlinedCall[] {
  const root: Range = { offset: 0, end, calls: [] };
  rows.forEach((row, at) => {
    const places = placesOf(row);
    let outer = root;
    for (let depth = places.length - 1; depth > 0; depth--) {
      const [site, callee] = [places[depth], places[depth - 1].name ?? ''];
      const last = outer.calls.at(-1);
      if (last?.end !== row.offset || last.site !== site || last.callee !== callee) {
        outer.calls.push({ offset: row.offset, end, calls: [], callee, site });
      }
      outer = outer.calls.at(-1) as InlinedCall;
      outer.end = rows[at + 1]?.offset ?? end;
    }
  });
  return root.calls;
}

function writeUnit(unit: DwarfWriter, { rows }: Positions, { code, functions }: CodeLayout): void {
  const writeRange = ({ offset, end }: Span): void => {
    unit.fixed32(offset - code.offset);
    unit.fixed32(end - offset);
  };
  unit.list(...VERSION, 0, 0, 0, 0, ADDRESS_SIZE, Entry.unit);
  unit.text('module');
  writeRange({ offset: functions[0].offset, end: code.end });
  unit.text('wasmfold');
  unit.fixed32(0);

  const callees = new Map<string, number>();
  for (const { name = '' } of rows.flatMap((row) => (row.callers ? placesOf(row).slice(0, -1) : []))) {
    if (callees.has(name)) continue;
    callees.set(name, LENGTH_BYTES + unit.length);
    unit.byte(Entry.inlinedFunction);
    unit.text(name);
    unit.byte(WAS_INLINED);
  }
  // The depth is bounded by the number of callers that a row keeps.
  const writeCalls = (calls: readonly InlinedCall[]): void => {
    for (const call of calls) {
      unit.byte(Entry.inlinedCall + Math.sign(call.calls.length));
      unit.fixed32(callees.get(call.callee) as number);
      writeRange(call);
      for (const value of [call.site.source + 1, call.site.line, call.site.column]) unit.u32(value);
      writeCalls(call.calls);
    }
    if (calls.length > 0) unit.byte(0);
  };
  let next = 0;
  for (const span of functions) {
    const first = next;
    while (next < rows.length && rows[next].offset < span.end) next++;
    const calls = inlinedCallsIn(rows.slice(first, next), span.end);
    unit.byte(Entry.function + Math.sign(calls.length));
    unit.text(span.name ?? `wasm-function[${span.index}]`);
    writeRange(span);
    writeCalls(calls);
  }
  unit.byte(0);
}

/** There must be a function. */
export function writeRanges(positions: Positions, layout: CodeLayout): Uint8Array {
  return new DwarfWriter().measured((unit) => writeUnit(unit, positions, layout)).finish();
}
