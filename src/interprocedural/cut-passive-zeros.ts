/**
 * For raw size: cuts long runs of zeros out of a passive segment that is only ever copied by constant ranges. A fill of the
 * whole range comes first, so a copy that does not fit still traps before it writes anything.
 *
 *   (data "ab" 2,000 zeros "c") … (memory.init $at 0 2003)
 *     →   (data "abc") … (memory.fill $at 0 2003) (memory.init $at 0 2) (memory.init $at+2002 2 1)
 */
import { addressOf } from '../program/addresses.js';
import { namesDataSegment } from '../program/references.js';
import { append, groupBy } from '../support/collections.js';
import { encodeBody } from '../wasm/encode-code.js';
import { fitsInFunction } from '../wasm/host-limits.js';
import { type Body, constInstr, type Instr, indexed, instr, plain, withOrigin } from '../wasm/instr.js';
import { PAGE_BYTES } from '../wasm/module.js';
import { O, op } from '../wasm/ops.js';
import { I32, I64 } from '../wasm/types.js';
import { type Editor, rewriteCode } from './editor.js';
import { Room } from './room.js';
import { drops } from './stack-code.js';

const [MEMORY_INIT, MEMORY_FILL, DATA_DROP, I64_ADD] = ['memory.init', 'memory.fill', 'data.drop', 'i64.add'].map(op);
/** About what one more `memory.init` or `memory.fill` takes, with its operands. */
const WRITE_BYTES = 14;

/** A `memory.init` of the segment's bytes from `start` to `end`. */
interface Copy {
  func: number;
  at: number;
  start: number;
  end: number;
  /** Where they go, if that is a constant and they are sure to fit there. */
  address: number | undefined;
  isShared: boolean;
}

/** A stretch of the segment that is kept, and where it now starts. */
interface Piece {
  start: number;
  end: number;
  place: number;
}

interface Cut {
  pieces: Piece[];
  bytes: Uint8Array;
  mayBeDropped: boolean;
}

function copyAt(editor: Editor, func: number, at: number): Copy | undefined {
  const { code } = editor.body(func);
  const { op, index, second } = code[at];
  if (op !== MEMORY_INIT || at < 3) return undefined;
  const [address, start, length] = code.slice(at - 3, at).map(addressOf);
  if (start === undefined || !length || start + length > editor.program.data[index].bytes.length) return undefined;
  const { min, shared } = editor.program.memories[second];
  const fits = address !== undefined && address + length <= Math.min(Number(min) * PAGE_BYTES, Number.MAX_SAFE_INTEGER);
  // Another thread must not see zeros where they never were, so only the gaps are filled, and nothing may trap.
  if (shared && !fits) return undefined;
  return { func, at, start, end: start + length, address: fits ? address : undefined, isShared: shared };
}

/** Undefined if it does not pay. */
function cutOf(bytes: Uint8Array, copies: readonly Copy[], mayBeDropped: boolean): Cut | undefined {
  const bytesPerRun = copies.reduce((sum, { isShared }) => sum + (isShared ? 2 : 1) * WRITE_BYTES, 0);
  const pieces: Piece[] = [];
  let length = 0;
  for (let start = 0; start < bytes.length; start++) {
    if (bytes[start] === 0) continue;
    let end = start + 1;
    for (let at = end; at < bytes.length && at <= end + bytesPerRun; at++) if (bytes[at] !== 0) end = at + 1;
    pieces.push({ start, end, place: length });
    length += end - start;
    start = end;
  }
  if (bytes.length - length <= bytesPerRun * (pieces.length + 1 + Number(mayBeDropped))) return undefined;
  // An empty segment could not be told from a dropped one.
  const kept = new Uint8Array(Math.max(1, length));
  for (const { start, end, place } of pieces) kept.set(bytes.subarray(start, end), place);
  return { pieces, bytes: kept, mayBeDropped };
}

/** What takes the place of the `memory.init`. `local` is free to hold an address that is not known. */
function codeFor(editor: Editor, copy: Copy, { pieces, mayBeDropped }: Cut, local: number): Instr[] {
  const init = editor.body(copy.func).code[copy.at];
  const isWide = editor.program.memories[init.second].addressType === I64;
  const i32 = (value: number): Instr => constInstr(I32, value | 0);
  const sized = (value: number): Instr => (isWide ? constInstr(I64, BigInt(value)) : i32(value));
  const target = (start: number): Instr[] =>
    copy.address === undefined
      ? [indexed(O.localGet, local), sized(start - copy.start), plain(isWide ? I64_ADD : O.i32Add)]
      : [sized(copy.address + start - copy.start)];
  const fillInstr = withOrigin(instr(MEMORY_FILL, init.second), init.origin);
  const fill = (start: number, end: number): Instr[] =>
    start < end ? [...target(start), i32(0), sized(end - start), fillInstr] : [];

  const code = [...drops(2), copy.address === undefined ? indexed(O.localSet, local) : plain(O.drop)];
  // Copying nothing from offset 1 traps exactly if the segment has been dropped.
  if (mayBeDropped) code.push(sized(0), i32(1), i32(0), init);
  if (!copy.isShared) code.push(...fill(copy.start, copy.end));
  let written = copy.start;
  for (const piece of pieces) {
    const [start, end] = [Math.max(piece.start, copy.start), Math.min(piece.end, copy.end)];
    if (start >= end) continue;
    if (copy.isShared) code.push(...fill(written, start));
    code.push(...target(start), i32(piece.place + start - piece.start), i32(end - start), init);
    written = end;
  }
  return copy.isShared ? code.concat(fill(written, copy.end)) : code;
}

function bodyWith(editor: Editor, func: number, copies: readonly Copy[], cuts: ReadonlyMap<number, Cut>): Body {
  const body = editor.body(func);
  const locals = [...body.locals];
  const spares = new Map<number, number>();
  const replacements = new Map<number, Instr[]>();
  for (const copy of copies) {
    const { index, second } = body.code[copy.at];
    const { addressType } = editor.program.memories[second];
    if (copy.address === undefined && !spares.has(addressType))
      spares.set(addressType, editor.signature(func).params.length + locals.push(addressType) - 1);
    replacements.set(copy.at, codeFor(editor, copy, cuts.get(index) as Cut, spares.get(addressType) ?? -1));
  }
  return { locals, code: rewriteCode(body.code, (_, at) => replacements.get(at)) };
}

/** The passive segments that pay, and all copies from them. */
function findCuts(editor: Editor): { cuts: Map<number, Cut>; copies: Copy[] } {
  const { data } = editor.program;
  const reads = new Map<number, (Copy | undefined)[]>();
  const dropped = new Set<number>();
  for (const func of editor.functions()) {
    const body = editor.body(func);
    for (const at of editor.index(func).positions.filter((each) => namesDataSegment(body.code[each]))) {
      const { op, index, second } = body.code[at];
      if (op === DATA_DROP) dropped.add(index);
      else append(reads, op.space === 'data' ? index : second, copyAt(editor, func, at));
    }
  }
  const cuts = new Map<number, Cut>();
  for (const [id, copies] of reads) {
    const isEligible = data[id].mode === 'passive' && copies.every((copy) => copy !== undefined);
    const cut = isEligible ? cutOf(data[id].bytes, copies, dropped.has(id)) : undefined;
    if (cut) cuts.set(id, cut);
  }
  return { cuts, copies: [...cuts.keys()].flatMap((id) => reads.get(id) as Copy[]) };
}

export function cutPassiveZeros(editor: Editor): boolean {
  const { data, hasDataCount } = editor.program;
  if (!hasDataCount) return false;
  const { cuts, copies } = findCuts(editor);
  const bodies = [...groupBy(copies, ({ func }) => func)].map(
    ([func, own]) => [func, bodyWith(editor, func, own, cuts)] as const,
  );
  const room = new Room(editor);
  const keepsLimits = ([func, body]: (typeof bodies)[number]): boolean =>
    fitsInFunction(editor.allowance, encodeBody(body), editor.signature(func).params.length) &&
    room.take({ allLocals: body.locals.length - editor.body(func).locals.length });
  if (!bodies.every(keepsLimits)) return false;
  for (const [id, { bytes }] of cuts) data[id] = { ...data[id], bytes };
  for (const [func, body] of bodies) editor.setBody(func, body);
  return cuts.size > 0;
}
