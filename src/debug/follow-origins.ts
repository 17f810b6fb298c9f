/** Turns positions by offset in the input into positions by offset in the output. */
import type { Program } from '../program/program.js';
import { readInstr, readLocals } from '../wasm/decode-code.js';
import { Effect } from '../wasm/effects.js';
import { firstBodyIndex } from '../wasm/module.js';
import { O } from '../wasm/ops.js';
import { Reader } from '../wasm/reader.js';
import type { CodeLayout } from './layout.js';
import { gapAt, itemAt, MAX_CALLERS, type Positions, placesOf, type Row } from './positions.js';

/** A stack trace points only at instructions with these effects. */
const MAY_FAIL = Effect.traps | Effect.throws;

function isSamePlace(a: Omit<Row, 'offset'>, b: Omit<Row, 'offset'>): boolean {
  return a.source === b.source && a.line === b.line && a.column === b.column && a.name === b.name;
}

function saysTheSame(a: Row, b: Row): boolean {
  const [these = [], those = []] = [a.callers, b.callers];
  if (!isSamePlace(a, b) || a.merged !== b.merged || a.callsInside !== b.callsInside) return false;
  return these.length === those.length && these.every((caller, at) => isSamePlace(caller, those[at]));
}

/** Inlined code without a position of its own has that of its call. */
function rowOf(origin: number, offset: number, { inlined }: Program, input: Positions): Row {
  if (origin === 0) return gapAt(offset);
  const resolved = inlined.resolve(origin);
  const found = resolved.offsets.map((each) => itemAt(input.rows, each));
  const merged = resolved.merged || found.some((row) => row?.merged);
  const [own = gapAt(offset), ...calls] = found.filter((row) => row?.source !== undefined);
  const { source, line, column, name } = own;
  const callers = calls.length === 0 ? own.callers : [own, ...calls].flatMap(placesOf).slice(1, 1 + MAX_CALLERS);
  return { offset, source, line, column, name, merged, callers, callsInside: false };
}

/** `layout` is that of the encoded `program`. Each function starts with a row. */
export function followOrigins(program: Program, layout: CodeLayout, input: Positions): Positions {
  const rows: Row[] = [];
  layout.functions.forEach(({ offset: start }, at) => {
    const origins = program.origins[at];
    const reader = new Reader(program.bodies[at]);
    readLocals(reader);
    let last: Row | undefined;
    for (let count = 0; !reader.done; count++) {
      const origin = typeof origins === 'number' ? origins + reader.at : origins[count];
      // A stack overflow points at the start of the function, so the first row reaches back to it.
      const offset = last ? start + reader.at : start;
      const { op, index } = readInstr(reader);
      // What cannot fail and has no position may as well go under the row before it.
      const mayFail = (op.effects & MAY_FAIL) !== 0;
      if (origin === 0 && !mayFail) continue;
      const row = rowOf(origin, offset, program, input);
      if (row.source === undefined && !mayFail) continue;
      if (row.callers && op === O.call && index >= firstBodyIndex(program)) row.callsInside = true;
      if (last && saysTheSame(last, row)) continue;
      rows.push(row);
      last = row;
    }
    if (!last) rows.push(gapAt(start));
  });
  return { ...input, rows };
}
