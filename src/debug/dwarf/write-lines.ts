/** Writes `.debug_line`. */
import type { CodeLayout } from '../layout.js';
import { type Positions, pathOf } from '../positions.js';
import { ExtendedOp, LineOp } from './codes.js';
import { ADDRESS_SIZE, DwarfWriter, VERSION } from './writer.js';

const LINE_BASE = -5;
const LINE_RANGE = 14;
const OPERAND_COUNTS = [0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1];
const FIRST_SPECIAL = OPERAND_COUNTS.length + 1;

function writeLineHeader(header: DwarfWriter, positions: Positions): void {
  // Addresses step by one byte, an instruction is one operation, and rows are statements.
  header.list(1, 1, 1, LINE_BASE, LINE_RANGE, FIRST_SPECIAL, ...OPERAND_COUNTS);
  // There are no folders, since each path is whole.
  header.byte(0);
  for (const source of positions.sources.keys()) {
    header.text(pathOf(positions, source));
    header.list(0, 0, 0);
  }
  header.byte(0);
}

function writeStep(unit: DwarfWriter, bytes: number, lines: number): void {
  const isNear = lines >= LINE_BASE && lines < LINE_BASE + LINE_RANGE;
  if (!isNear) {
    unit.byte(LineOp.advanceLine);
    unit.s32(lines);
  }
  const opcode = FIRST_SPECIAL + (isNear ? lines : 0) - LINE_BASE;
  const fits = opcode + LINE_RANGE * bytes <= 0xff;
  if (!fits) {
    unit.byte(LineOp.advancePc);
    unit.u32(bytes);
  }
  unit.byte(fits ? opcode + LINE_RANGE * bytes : opcode);
}

/** One sequence for each function, as compilers write them. Code without a position has line 0. */
function writeLines(unit: DwarfWriter, positions: Positions, { code, functions }: CodeLayout): void {
  unit.list(...VERSION);
  unit.measured((header) => writeLineHeader(header, positions));
  const { rows } = positions;
  const change = (opcode: number, from: number, to: number): void => {
    if (from === to) return;
    unit.byte(opcode);
    unit.u32(to);
  };
  let next = 0;
  for (const { offset: start, end } of functions) {
    unit.list(LineOp.extended, 1 + ADDRESS_SIZE, ExtendedOp.setAddress);
    unit.fixed32(start - code.offset);
    let last = { offset: start, source: 0, line: 1, column: 0 };
    for (; next < rows.length && rows[next].offset < end; next++) {
      const { offset, source = last.source, line, column } = rows[next];
      change(LineOp.setFile, last.source + 1, source + 1);
      change(LineOp.setColumn, last.column, column);
      writeStep(unit, offset - last.offset, line - last.line);
      last = { offset, source, line, column };
    }
    change(LineOp.advancePc, 0, end - last.offset);
    unit.list(LineOp.extended, 1, ExtendedOp.endSequence);
  }
}

/** Every function must start with a row, and there must be a source. */
export function writeLineTable(positions: Positions, layout: CodeLayout): Uint8Array {
  return new DwarfWriter().measured((unit) => writeLines(unit, positions, layout)).finish();
}
